"""What the manual shows an owner is there, and is understood."""

import re
import tomllib
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
import time_machine
import typer

from kairos.cli import program
from kairos.config import Settings
from kairos.tools.slash import Typed
from scripts import reference
from tests.calling import Actions
from tests.small_world import small_world

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/guide/*.md"), *ROOT.glob("docs/reference/*.md")]
MANUAL = "\n\n".join(text for page in PAGES if reference.NOTICE not in (text := page.read_text("utf-8")))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
QUOTED = re.findall("`([^`\n]+)`", BLOCK.sub("", MANUAL))
CODE = QUOTED + [line for kind, code in BLOCK.findall(MANUAL) if kind == "sh" for line in code.splitlines()]


def found(pattern, texts):
    matches = sorted({match[1] for text in texts if (match := re.search(pattern, text))})
    assert matches
    return matches


def said():
    """Each example in a table's column of things to say, with the commands beside it."""
    for table in re.findall(r"(?:^\|.*\n)+", MANUAL, re.M):
        if re.match(r"\|.+?\| (Say|这样说) \|", table):
            for row in table.splitlines():
                examples, commands = (re.findall("`(.+?)`", cell) for cell in row.split("|")[2:4])
                yield from ((each, commands) for each in examples)


@pytest.fixture(scope="module")
def world():
    """With bills, a claim and an event for the examples to speak of, and a reminder that has rung."""
    with (
        time_machine.travel(datetime.fromisoformat("2026-12-31T07:59+08:00")) as clock,
        small_world() as world,
    ):
        for command in ("/bill 4 5 6 9 金额 1060", "/claim 4 5", "/save 1月8日下午2点开家长会"):
            Actions.of(world.app).type(command)
        clock.shift(90)
        for worker in (*world.app.facts.workers(), *world.app.agenda.workers()):
            while worker.step() == 0:
                pass
        yield world


def test_every_slash_command_exists_and_takes_what_follows_it(world):
    names = {name for _, form in world.app.commands.all for name in form.names.split()}
    for typed in found(r"^(/\w+(?: .*)?)$", set(QUOTED) - {"/backup"}):  # That one is a folder in Docker.
        assert typed[1:] in names or world.app.commands.read(Typed(typed, (9,))), typed


def test_every_terminal_command_and_option_exists():
    for line in found(r"(?:^kairos|^scripts/start|kairos kairos|:ro. kairos) ([a-z][^#]*)", CODE):
        command, words = typer.main.get_command(program), line.split()
        while getattr(command, "commands", None) and words and words[0].isascii():
            command = command.commands[words.pop(0)]
        options = {"--help", *(name for each in command.params for name in each.opts)}
        assert {each for each in words if each.startswith("--")} <= options, line


def test_every_setting_exists():
    for text in [code for kind, code in BLOCK.findall(MANUAL) if kind == "toml"]:
        Settings(**tomllib.loads(text.replace("[search]", '[search]\napi_key = "from .env"')))
    sections = "|".join(Settings.model_fields)
    names = found(rf"^((?:{sections})\.\w+)$", QUOTED) + found(r"^\[(\w+)\]$", QUOTED)
    names += [each.lower().replace("__", ".") for each in found(r"KAIROS_(?!HOME)(\w+)", CODE)]
    for name in set(names) - {"model.safetensors"}:
        section, _, key = name.partition(".")
        field = Settings.model_fields[section]
        assert not key or key in field.annotation.model_fields, name


def test_every_example_of_what_to_say_is_a_request_like_the_command_beside_it(world):
    has_rung = replace(world.quiet, topic="reminder", about=[1], is_fresh=True)
    scenes = (world.quiet, world.after_a_picture, world.after_setting, has_rung)
    examples, missed = list(said()), []
    for example, commands in examples:
        readings = [world.read(example, scene) for scene in scenes]
        kinds = {each.requests[0].action.changes for each in readings if each.is_sure}
        wanted = {world.app.commands.read(Typed(each, (9,))).action.changes for each in commands}
        if not kinds & (wanted or kinds):
            missed.append((example, kinds, wanted))
    assert len(examples) > 100
    assert not missed
