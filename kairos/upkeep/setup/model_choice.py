"""What choosing a model changes in the settings. A stored key never comes to stand beside a new address."""

import unicodedata
from dataclasses import dataclass, field

from pydantic import ValidationError

from kairos.config import ModelSettings, Settings
from kairos.errors import Refusal
from kairos.llm.providers import PRESETS, Preset, address_of, resolve
from kairos.upkeep.setup.settings_files import Changes, Name

ROLES = {"vision": "看图", "review": "审查", "embedding": "语义搜索"}
_LONGEST = 4000
_OWN = Preset("", "")


@dataclass(frozen=True)
class ModelChoice:
    """As it was typed."""

    provider: str = ""
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    """Empty keeps the stored one, if the address stays."""
    name: str = ""
    vision: str | None = None
    """The model for images at the same address. Empty for none; None leaves `[vision]` where it is."""


def tidy(text: str) -> str:
    """Without what pasting adds: full-width forms, invisible marks, line breaks, and quotes around it."""
    if len(text) > _LONGEST:
        raise Refusal(f"内容太长（上限 {_LONGEST} 个字符），没有保存。请重新复制。")
    plain = unicodedata.normalize("NFKC", text)
    return "".join(each for each in plain if not unicodedata.category(each).startswith("C")).strip(" \"'“”‘’")


def model_changes(choice: ModelChoice, stored: Settings) -> Changes:
    chosen = _checked(choice)
    preset = PRESETS.get(chosen.provider, _OWN)
    is_moved = address_of("model", chosen) != _address(stored.model)
    changes = {
        ("model", "provider"): chosen.provider,
        ("model", "base_url"): chosen.base_url,
        ("model", "name"): chosen.name or preset.chat,
    }
    if not changes["model", "name"]:
        raise Refusal("没有模型名，什么也没有保存。")
    if (key := chosen.api_key.get_secret_value()) or is_moved:
        if not key and chosen.provider and preset.needs_key:
            again = (
                "存着的 key 不会发给新地址，请重新填一次。" if stored.model.api_key else "请填上 API key。"
            )
            raise Refusal(f"没有保存。{again}")
        changes["model", "api_key"] = key
    for role in ROLES:
        if role == "vision" and choice.vision is not None:
            changes |= _without_vision(stored, is_moved=is_moved)
        elif is_moved:
            changes |= _left_in_place(role, stored)
    return changes


def removal(stored: Settings) -> Changes:
    """Takes out `[model]` and each role at its address, since those would have no address or key left."""
    roles = ["model", *(each for each in ROLES if not is_elsewhere(each, stored))]
    return {(role, key): "" for role in roles for key in ("provider", "base_url", "name", "api_key")}


def _without_vision(stored: Settings, *, is_moved: bool) -> dict[Name, str]:
    """The next one shares the address of `[model]`. Its own key stays only if its own address does."""
    changes = {("vision", "name"): "", ("vision", "provider"): "", ("vision", "base_url"): ""}
    return changes | ({("vision", "api_key"): ""} if is_moved or is_elsewhere("vision", stored) else {})


def is_elsewhere(role: str, settings: Settings) -> bool:
    """Whether the role names an address other than the conversation model's."""
    return _address(getattr(settings, role)) not in ("", _address(settings.model))


def keyed_addresses(settings: Settings) -> set[tuple[str, str]]:
    """Each address that a model's key is sent to, with that key."""
    resolved = (in_use(role, settings) for role in ("model", *ROLES))
    return {(each.base_url, each.api_key.get_secret_value()) for each in resolved if each and each.api_key}


def in_use(role: str, settings: Settings) -> ModelSettings | None:
    """None also for a section that is incomplete, which choosing anew must be able to mend."""
    try:
        return resolve(role, getattr(settings, role), settings.model)
    except Refusal:
        return None


def _address(section: ModelSettings) -> str:
    return section.base_url or PRESETS.get(section.provider, _OWN).base_url


def _left_in_place(role: str, stored: Settings) -> dict[Name, str]:
    """A role that took its address or key from `[model]` gets them written out: its model lives there."""
    own: ModelSettings = getattr(stored, role)
    if not (now := in_use(role, stored)):
        return {(role, "api_key"): ""} if own.api_key else {}
    if is_elsewhere(role, stored):
        return {}
    address = {} if own.provider or own.base_url else {(role, "base_url"): now.base_url}
    return address | ({} if own.api_key else {(role, "api_key"): now.api_key.get_secret_value()})


def _checked(choice: ModelChoice) -> ModelSettings:
    key = tidy(choice.api_key).removeprefix("Bearer ")
    given = {"provider": tidy(choice.provider), "base_url": tidy(choice.base_url), "name": tidy(choice.name)}
    try:
        chosen = ModelSettings.model_validate(given | {"api_key": key})
    except ValidationError as error:
        problem = error.errors()[0]
        field_name = "API key " if problem["loc"][0] == "api_key" else "地址"
        raise Refusal(f"{field_name}{problem['msg'].removeprefix('Value error, ')}。没有保存。") from None
    if not address_of("model", chosen):
        raise Refusal("请选一个服务商，或者填上它的地址。")
    return chosen
