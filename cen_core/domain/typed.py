"""What a person typed into a coding agent, out of all that its host sends in their name."""

import re

_TAGS = (
    "command-(?:name|message|args)|local-command-(?:stdout|stderr|caveat)|bash-(?:input|stdout|stderr)|ide_[a-z_]+"
    "|system-reminder|task-notification|user-prompt-submit-hook|persisted-output|(?:cross-session|teammate)-message"
    "|environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|hook_(?:context|prompt)"
)
_NOT_TYPED = (
    rf"(?s)<({_TAGS}|channel(?= source=)|skill(?=>\s*<name>))(?: [^<>]{{0,400}})?>.*?(?:</\1>|\Z)"
    r"|\[Request interrupted by user[^\]\n]{0,40}\]|\A# AGENTS\.md instructions.*"
)


def typed(message: str) -> str:
    """Return the message without the host's notices, other agents' words and slash commands."""
    return re.sub(_NOT_TYPED, "", message).strip()


def command_arguments(message: str) -> str:
    """Return what was typed after a slash command, unless that is a mere option such as a model's name."""
    arguments = message.partition("<command-args>")[2].partition("</command-args>")[0].strip()
    return "" if arguments.isascii() and " " not in arguments else arguments
