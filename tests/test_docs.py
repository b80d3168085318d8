"""The manual against the code."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from cen_core import Settings
from cen_server.cli import build
from cen_tools.toolbox import TOOLS

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("training/*/README.md")]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def commands(command, path=()):
    if path and not command.hidden and (command.params or not hasattr(command, "commands")):
        yield " ".join(path), [each.opts[0] for each in command.params if each.param_type_name == "option"]
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


def test_every_command_and_flag_is_listed():
    rows = re.findall(r"^\| `([a-z ]+)`[A-Z ]*\|([^|]*)\|", read("docs/command.md"), re.MULTILINE)
    listed = {name: re.findall(r"--[\w-]+", flags) for name, flags in rows}
    assert listed == dict(commands(typer.main.get_command(build())))


def test_every_tool_and_argument_is_listed():
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)` \|([^|]*)\|", read("docs/tools.md"), re.MULTILINE)
    listed = {name: (method, re.findall(r"\w+", arguments)) for name, method, arguments in rows}
    assert listed == {tool.name: (tool.method, list(tool.arguments)) for tool in TOOLS}


def test_every_setting_is_in_the_commented_file_with_its_default():
    shown = tomllib.loads("\n".join(re.findall(r"^# (\w+ = .*)", read("config/config.toml"), re.MULTILINE)))
    assert {*shown, "home"} == set(Settings.model_fields)
    defaults = {name: field.default for name, field in Settings.model_fields.items() if name in shown}
    for name, default in defaults.items():
        if default and isinstance(default, str | int | float):
            assert shown[name] == default, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", ["README.md", "docs/tools.md"])
def test_the_librarys_example_runs(monkeypatch, page):
    monkeypatch.setenv("CEN_EMBEDDER", "off")
    (example,) = re.findall(r"```python\n(.*?)```", read(page), re.DOTALL)
    subprocess.run([sys.executable, "-c", example], check=True)
