"""Changes `kairos.toml` and `.env`. Comments, and all that is not named, stay as the owner wrote them."""

import io
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from pydantic import SecretStr

from kairos.config import Home, Settings, load_settings
from kairos.errors import Refusal
from kairos.files import scratch_folder, write_together

Name = tuple[str, str]
"""A section, and a setting in it. The section is empty for one that stands above them all."""
Changes = Mapping[Name, str]
"""An empty value removes the setting."""

_SECRETS = ("api_key", "url")


def variable(name: Name) -> str:
    return f"KAIROS_{'__'.join(filter(None, name))}".upper()


def set_by_environment(section: str) -> list[str]:
    """The variables that beat whatever is saved in this section."""
    start = f"KAIROS_{section.upper()}"
    return sorted(
        name for name, value in os.environ.items() if value and name.upper().partition("__")[0] == start
    )


def preview(home: Home, changes: Changes) -> Settings:
    """The settings as they would be. Refuses a change that would not take effect."""
    with scratch_folder(home.secrets) as folder:
        draft = Home(folder)
        draft.settings.write_bytes(_toml(home, changes))
        draft.env.write_bytes(_env(home, changes))
        settings = load_settings(draft)
    for name, wanted in changes.items():
        value = getattr(getattr(settings, name[0], settings), name[1])
        if (value.get_secret_value() if isinstance(value, SecretStr) else value) == wanted:
            continue
        if variable(name) in map(str.upper, set_by_environment(name[0] or name[1])):
            raise Refusal(
                f"没有保存：环境变量 {variable(name)} 盖过了这项设置。请改它，或者去掉它再启动 Kairos。"
            )
        raise Refusal(f"没有保存：{'.'.join(name)} 存进去后读出来不一样。请直接改 {home.env}。")
    return settings


def save(home: Home, changes: Changes) -> None:
    """Both files or neither, so that a crash never loses a key, nor pairs it with another's address."""
    if home.env.exists():
        home.env.chmod(0o600)
    write_together(home.old_settings, {home.settings: _toml(home, changes), home.env: _env(home, changes)})


def _toml(home: Home, changes: Changes) -> bytes:
    import tomlkit  # not needed at start-up

    document = tomlkit.parse(_read(home.settings))
    for (section, key), value in changes.items():
        if value and key not in _SECRETS:
            (document.setdefault(section, tomlkit.table()) if section else document)[key] = value
        elif key in document.get(section, ()):
            _remove(document[section], key)
    return tomlkit.dumps(document).encode()


def _remove(table: Any, key: str) -> None:
    """A comment at the end of its line is kept, on a line of its own."""
    import tomlkit

    comment = getattr(table[key], "trivia", None) and table[key].trivia.comment
    del table[key]
    if comment:
        table.add(tomlkit.comment(comment.lstrip("# ")))


def _env(home: Home, changes: Changes) -> bytes:
    """A line for any of the changed settings goes, since `.env` beats `kairos.toml`."""
    text = _without(_read(home.env), changes)
    for name, value in changes.items():
        if value and name[1] in _SECRETS:
            quoted = value.replace("\\", "\\\\").replace("'", "\\'")
            text += "\n" * (text[-1:] not in "\n") + f"{variable(name)}='{quoted}'\n"
    return text.encode()


def _without(env: str, names: Collection[Name]) -> str:
    dropped = set(map(variable, names))
    lines = parse_stream(io.StringIO(env, newline=""))
    return "".join(line.original.string for line in lines if (line.key or "").upper() not in dropped)


def _read(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig") if path.exists() else ""
