"""A line of Obsidian's or Logseq's Markdown as its reader sees it."""

import re

from cen_core.exchange.formats.properties import is_a_fact

PROPERTY = r"\s*(?:- )?([\w.-]{1,40}):: ++(.*)"

_UNSEEN = "|".join(
    (
        r"!\[\[[^\[\]]{1,300}\]\]|\{\{(?:embed|query|renderer) .{0,400}?\}\}|\(\([0-9a-f-]{36}\)\)",  # An embed.
        r"!\[[^\[\]]{0,300}\]\([^()]{0,500}\)(?:\{:[^{}]{0,80}\})?",  # A picture.
        r"%%.{0,1000}?%%|<!--.{0,1000}?-->",  # A comment.
        r" \^[\w-]{1,20}$",  # A block's id.
        r"^\s*@[\w~./-]+\.md$",  # What a CLAUDE.md includes.
        r"(?<=> )\[![\w-]{1,20}\][+-]? ?",  # The sort of a callout.
    )
)
_LINK = (
    r"#?\[\[(?:[^\[\]|]{1,300}\|)?([^\[\]|#]{1,300})(?:#[^\[\]]{0,200})?\]\]|\[([^\[\]]{1,300})\]\([^():]{1,300}\.md\)"
)
_BOOKKEEPING = r"\s*(?::LOGBOOK:|:END:|CLOCK: \[.*)"


def shown(line: str) -> str | None:
    """Return the line with links as their words, or None if it only serves the app."""
    if (found := re.fullmatch(PROPERTY, line)) and not is_a_fact(found[1].lower()):
        return None
    if re.fullmatch(_BOOKKEEPING, line):
        return None
    # Between backticks, and in a shell's `[[ test ]]`, brackets are what they seem.
    parts = re.split(r"(`[^`]*`|\[\[ [^\[\]]* \]\])", line.replace(":: ", ": ", 1) if found else line)
    parts[::2] = (re.sub(_LINK, lambda link: link[1] or link[2], re.sub(_UNSEEN, "", each)) for each in parts[::2])
    text = "".join(parts).rstrip()
    return None if line.strip() and re.fullmatch(r"\s*(?:[-*+>](?: \[[ x]\])?)?", text) else text
