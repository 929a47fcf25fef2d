"""Tries a model or a second route, and saves it only if it works. A running daemon then takes it up."""

import threading
import time
from collections.abc import Callable
from typing import Literal

from kairos.config import Home, Settings, load_settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.llm import trial
from kairos.llm.client import Model, Models
from kairos.llm.endpoint import Endpoint
from kairos.llm.providers import Fault, ModelError, address_of, resolve
from kairos.owner import Receipt
from kairos.upkeep.setup import APPLIED_AT, SAVED_AT, settings_files
from kairos.upkeep.setup.model_choice import (
    ROLES,
    ModelChoice,
    in_use,
    is_elsewhere,
    keyed_addresses,
    model_changes,
    removal,
    tidy,
)
from kairos.upkeep.setup.settings_files import Changes
from kairos.upkeep.setup.sight_install import SightInstall

_TEST_PUSH = "备用通道接通了。"
_PUSHED = "已发出一条测试消息，请看看手机"
# A change is worked out from the files as they are, so no other may come between that and saving it.
_one_at_a_time = threading.Lock()


class Setup:
    def __init__(
        self,
        home: Home,
        db: Database,
        models: Models,
        core: Callable[[], str],
        push: Callable[[str], Callable[[str], bool]],
    ) -> None:
        """`push` gives the function that sends a text to an address, and tells whether it arrived."""
        self._home = home
        self._db = db
        self._usage = models.usage
        self._core = core
        self._push = push
        self.has_model = models.endpoint("model") is not None
        self.sight_install = SightInstall()

    def stored(self) -> Settings:
        return load_settings(self._home)

    @property
    def is_pending(self) -> bool:
        """Whether the daemon has yet to take up what was saved."""
        return bool(self._db.get(SAVED_AT) != self._db.get(APPLIED_AT))

    def set_model(self, choice: ModelChoice) -> Receipt:
        with _one_at_a_time:
            stored = self.stored()
            changes = model_changes(choice, stored)
            drafted = self._preview(changes, stored)
            notes = [self._try("model", drafted)]
            if vision := tidy(choice.vision or ""):
                seeing = {**changes, ("vision", "name"): vision}
                try:
                    if doubt := self._try("vision", self._preview(seeing, stored)):
                        raise Refusal(doubt)
                    changes = seeing
                except Refusal as refusal:
                    notes.append(f"{refusal.on_page}图片会先识字再分类。")
            self._save(changes)
        if left := [
            ROLES[each] for each in ROLES if is_elsewhere(each, drafted) > is_elsewhere(each, stored)
        ]:
            notes.append(f"{'、'.join(left)}模型仍用原来的地址，要换请改 kairos.toml。")
        detail = "".join(f"\n⚠ {note}" for note in notes if note)
        verdict = "已保存" if notes[0] else "可以用，已保存"
        return Receipt("settings", f"{drafted.model.name} {verdict}", detail=detail)

    def remove_model(self) -> Receipt:
        with _one_at_a_time:
            stored = self.stored()
            changes = removal(stored)
            drafted = self._preview(changes, stored)
            self._save(changes)
        gone = "、".join(ROLES[each] for each in ROLES if in_use(each, stored) and not in_use(each, drafted))
        kept = "、".join(ROLES[each] for each in ROLES if in_use(each, drafted))
        notes = (
            gone and f"同一地址的{gone}模型也停用了。",
            kept and f"{kept}模型在另一个地址，仍在用，要停请改 kairos.toml。",
        )
        detail = "".join(f"\n{note}" for note in notes if note)
        return Receipt("settings", "已停用模型，key 也删掉了", detail=detail)

    def set_push(self, typed: str) -> Receipt:
        """The addresses hold their own secrets, so they are always typed whole."""
        if not (urls := [url for each in typed.split() for url in tidy(each).split()]):
            raise Refusal("请填上备用通道的地址。")
        changes = {("push", "url"): " ".join(urls)}
        with _one_at_a_time:
            self._preview(changes, self.stored())
            self._test(urls, "，备用通道没有保存")
            self._save(changes)
        return Receipt("settings", f"已保存。{_PUSHED}")

    def test_push(self) -> Receipt:
        if not (urls := self.stored().push.url.get_secret_value().split()):
            raise Refusal("还没有设置备用通道。")
        self._test(urls)
        return Receipt("", _PUSHED)

    def remove_push(self) -> Receipt:
        changes = {("push", "url"): ""}
        with _one_at_a_time:
            self._preview(changes, self.stored())
            self._save(changes)
        return Receipt("settings", "已停用备用通道")

    def _preview(self, changes: Changes, stored: Settings) -> Settings:
        drafted = settings_files.preview(self._home, changes)
        typed = (address_of("model", drafted.model), changes.get(("model", "api_key")))
        if keyed_addresses(drafted) - keyed_addresses(stored) - {typed}:
            raise Refusal("没有保存：这样会把存着的 key 发给另一个地址。请直接改 kairos.toml 和 .env。")
        return drafted

    def _try(self, role: Literal["model", "vision"], drafted: Settings) -> str:
        """Returns a doubt about a model that answers."""
        settings = resolve(role, getattr(drafted, role), drafted.model)
        assert settings is not None
        model = Model("trial", Endpoint(settings, self._usage), self._core)
        try:
            return trial.sees(model) if role == "vision" else trial.calls_tools(model)
        except ModelError as error:
            cause = _about(settings.api_key.get_secret_value()) if error.fault is Fault.KEY else error.on_page
            raise Refusal(f"{settings.name} 没有试通，没有保存：{cause}") from None

    def _test(self, urls: list[str], consequence: str = "") -> None:
        for number, url in enumerate(urls, 1):
            if not self._push(url)(_TEST_PUSH):
                which = f"第 {number} 个地址的" if len(urls) > 1 else ""
                raise Refusal(f"{which}测试消息没有发出去{consequence}。请检查地址和网络。")

    def _save(self, changes: Changes) -> None:
        settings_files.save(self._home, changes)
        self._db.set(SAVED_AT, time.time())


def _about(refused_key: str) -> str:
    if not refused_key:
        return "这个地址要 API key。存着的 key 不会发给新地址，请填一次。"
    return "API key 不对或已失效" + ("，它中间有空格，请重新复制。" if " " in refused_key else "。")
