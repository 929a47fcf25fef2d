"""Prints what Kairos offers to programs, for `tests/releases/VERSION/surface.json`.

`tests/releases/test_earlier_surfaces.py` holds every later version to it.
"""

import ast
import dataclasses
import enum
import inspect
import json
import pkgutil
import tempfile
import typing
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel, SecretStr

import kairos
from kairos.app import App
from kairos.cli import program
from kairos.config import Home, Settings
from kairos.web.site import site

IN_THE_MANUAL = {
    "kairos.app": "App TOOLS COMMANDS",
    "kairos.channels": "MainChannel",
    "kairos.channels.terminal": "TerminalChannel",
    "kairos.config": "Home Settings",
    "kairos.errors": "Refusal",
    "kairos.files": "write_atomically",
    "kairos.gateway.channel": "Channel Incoming Limits Link Listener Outcome Sent",
    "kairos.gateway.commands.registry": "Request command",
    "kairos.llm.client": "Model Models",
    "kairos.tools.registry": "Call Done Foreign tool",
    "kairos.workers": "Worker",
}
"""What `docs/extending.md` names, and the types that those are given and return."""


def surface() -> dict[str, Any]:
    modules = _modules()
    offered = {name: names.split() for name, names in IN_THE_MANUAL.items()}
    for name in modules:
        offered.setdefault(name, []).extend(getattr(import_module(name), "__all__", ()))
    return interfaces() | {
        "signatures": {
            f"{module}:{name}": describe(pkgutil.resolve_name(f"{module}:{name}"))
            for module, names in offered.items()
            for name in names
        },
        "importable": {name: " ".join(_defined_in(path)) for name, path in modules.items()},
    }


def interfaces() -> dict[str, Any]:
    """All but the Python names."""
    with tempfile.TemporaryDirectory() as folder, closing(App(Home(Path(folder)), Settings())) as app:
        routes: list[Any] = site(None).routes  # type: ignore[arg-type]
        return {
            "commands": dict(_commands("kairos", typer.main.get_command(program))),
            "chat commands": {name: each.names[0] for each in app.commands.all for name in each.names},
            "settings": dict(_settings("", Settings)),
            "tools": {each.name: each.spec.parameters for each in app.toolbox.tools()},
            "routes": sorted(f"{method} {each.path}" for each in routes for method in each.methods),
        }


def describe(thing: Any) -> dict[str, Any]:
    if isinstance(thing, enum.EnumType):
        return {"values": {each.name: each.value for each in thing}}
    if not inspect.isclass(thing):
        return {"parameters": parameters(thing)} if inspect.isfunction(thing) else {}
    members = {name: each for name, each in vars(thing).items() if not name.startswith("_")}
    described: dict[str, Any] = {
        "methods": {name: parameters(each) for name, each in members.items() if inspect.isfunction(each)},
        "attributes": sorted(name for name, each in members.items() if not inspect.isfunction(each)),
    }
    if dataclasses.is_dataclass(thing):
        described["fields"] = [each.name for each in dataclasses.fields(thing)]
    if inspect.isfunction(vars(thing).get("__init__")) and not getattr(thing, "_is_protocol", False):
        described["parameters"] = parameters(thing)
    return described


def parameters(function: Any) -> list[str]:
    """As they are written, with `=` after one that has a default."""
    marks = {"KEYWORD_ONLY": "*, ", "VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
    return [
        marks.get(each.kind.name, "") + each.name + "=" * (each.default is not each.empty)
        for each in inspect.signature(function).parameters.values()
    ]


def _modules() -> dict[str, Path]:
    root = Path(kairos.__file__).parent
    files = [path for path in sorted(root.rglob("*.py")) if not {"migrations", "__main__.py"} & {*path.parts}]
    names = (".".join(path.relative_to(root.parent).with_suffix("").parts) for path in files)
    return {name.removesuffix(".__init__"): path for name, path in zip(names, files, strict=True)}


def _defined_in(path: Path) -> Iterator[str]:
    for node in ast.parse(path.read_text("utf-8")).body:
        targets = getattr(node, "targets", None) or [getattr(node, "target", ast.Pass())]
        assigned = [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
        yield from (name for name in (getattr(node, "name", "_"), *assigned) if not name.startswith("_"))


def _commands(name: str, command: Any) -> Iterator[tuple[str, dict[str, list[str]]]]:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    yield (
        name,
        {
            "arguments": [
                each.name + "..." * (each.nargs == -1) + "=" * (not each.required) for each in arguments
            ],
            "flags": [flag for each in options for flag in each.opts],
            "required flags": [each.opts[0] for each in options if each.required],
        },
    )
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _settings(prefix: str, section: type[BaseModel]) -> Iterator[tuple[str, Any]]:
    for name, field in section.model_fields.items():
        kinds = (field.annotation, *typing.get_args(field.annotation))
        if inner := next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None):
            yield from _settings(f"{prefix}{name}.", inner)
        else:
            is_blank = field.is_required() or isinstance(field.default, SecretStr)
            yield prefix + name, None if is_blank else field.default


if __name__ == "__main__":
    rows = (
        f" {json.dumps(part)}: {{\n"
        + ",\n".join(f"  {json.dumps({key: value}, ensure_ascii=False)[1:-1]}" for key, value in held.items())
        + "\n }"
        if isinstance(held, dict)
        else f" {json.dumps(part)}: {json.dumps(held)}"
        for part, held in surface().items()
    )
    print("{\n" + ",\n".join(rows) + "\n}")
