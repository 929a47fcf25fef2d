"""Tries a setting, and saves it only if it works. A running daemon then takes it up."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from zoneinfo import available_timezones

from kairos import deadline
from kairos.config import Home, ModelSettings, Settings, load_settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.gateway.alarms import PUSH_FAILING
from kairos.llm import trial
from kairos.llm.client import Model, Models
from kairos.llm.providers import PRESETS, Fault, ModelError, ModelTimeout, address_of, resolve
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

if TYPE_CHECKING:
    from kairos.upkeep.folder_backup import FolderBackup

_TEST_PUSH = "备用通道接通了。"
_PUSHED = "已发出一条测试消息，请看看手机"
# A change is worked out from the files as they are, so no other may come between that and saving it.
_one_at_a_time = threading.Lock()
_cancelled = threading.Event()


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
        self._connect = models.connect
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
        self.cancel_trial()  # One that hangs would hold this one up.
        with _one_at_a_time:
            _cancelled.clear()
            stored = self.stored()
            changes = model_changes(choice, stored)
            drafted = self._preview(changes, stored)
            try:
                doubts = [self._try("model", drafted)]
            except Refusal as refusal:
                raise Refusal(f"{refusal.on_page}没有保存。") from None
            if tidy(choice.vision or ""):
                changes, doubt = self._with_vision(choice, changes, stored)
                doubts.append(doubt)
            self._save(changes)
        if left := [
            ROLES[each] for each in ROLES if is_elsewhere(each, drafted) > is_elsewhere(each, stored)
        ]:
            doubts.append(f"{'、'.join(left)}模型仍用原来的地址，要换请改 kairos.toml。")
        if detail := "".join(f"\n{each}" for each in doubts if each):
            return Receipt(
                "settings", f"聊天模型 {drafted.model.name} 已保存", detail=detail, outcome="unknown"
            )
        return Receipt("settings", f"{drafted.model.name} 可以用，已保存")

    def cancel_trial(self) -> None:
        _cancelled.set()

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
        self._change({("push", "url"): " ".join(urls)}, lambda: self._test(urls, "，备用通道没有保存"))
        self._db.set(PUSH_FAILING, False)
        return Receipt("settings", f"已保存。{_PUSHED}")

    def test_push(self) -> Receipt:
        if not (urls := self.stored().push.url.get_secret_value().split()):
            raise Refusal("还没有设置备用通道。")
        try:
            self._test(urls)
        except Refusal:
            self._db.set(PUSH_FAILING, time.time())
            raise
        self._db.set(PUSH_FAILING, False)
        return Receipt("", _PUSHED)

    def remove_push(self) -> Receipt:
        self._change({("push", "url"): ""})
        return Receipt("settings", "已停用备用通道")

    def backup(self, folder: str) -> "FolderBackup":
        from kairos.upkeep.folder_backup import FolderBackup

        return FolderBackup(self._home, self._db, folder)

    def set_backup_folder(self, typed: str) -> Receipt:
        """A folder's own name may hold full-width characters, so only the drive and slashes are tidied."""
        folder = typed.strip().strip("\"'“”")
        folder = tidy(folder[:2]) + folder[2:].replace("／", "/").replace("＼", "\\")
        if not (folder.isprintable() and (Path(folder).is_absolute() or folder.startswith("~/"))):
            raise Refusal(
                "没有保存。请填运行 Kairos 的那台机器上的完整路径，如 /Volumes/硬盘/备份 或 E:\\备份。"
            )
        backup = self.backup(folder)
        self._change({("backup", "folder"): folder}, backup.prepare)
        doubt = backup.doubt()
        outcome: Literal["done", "unknown"] = "unknown" if doubt else "done"
        return Receipt("settings", "已保存，Kairos 运行时每天备份一次", detail=f"。{doubt}", outcome=outcome)

    def remove_backup_folder(self) -> Receipt:
        self._change({("backup", "folder"): ""})
        return Receipt("settings", "已停止每天备份，已有的备份还在")

    def set_timezone(self, typed: str) -> Receipt:
        names = {name.lower(): name for name in available_timezones()}
        if not (zone := names.get(tidy(typed).lower().replace(" ", "_"))):
            raise Refusal("没有这个时区，没有保存。写法如 Asia/Shanghai。")
        self._change({("", "timezone"): zone})
        return Receipt(
            "settings", f"时区已改成 {zone}", detail="。重复的提醒按新时区响，单次的仍在原来那一刻。"
        )

    def _change(self, changes: Changes, try_it: Callable[[], object] = lambda: None) -> None:
        with _one_at_a_time:
            self._preview(changes, self.stored())
            try_it()
            self._save(changes)

    def _with_vision(self, choice: ModelChoice, changes: Changes, stored: Settings) -> tuple[Changes, str]:
        """A model for images that fails is not saved, and does not cost the owner one that works."""
        seeing = {**changes, ("vision", "name"): (name := tidy(choice.vision or ""))}
        drafted = self._preview(seeing, stored)
        try:
            if not (doubt := self._try("vision", drafted)):
                return seeing, ""
        except Refusal as refusal:
            doubt = refusal.on_page
        old, preset = in_use("vision", stored), PRESETS.get(drafted.model.provider)
        if _cancelled.is_set():
            raise Refusal("已取消。没有保存。")
        if old and address_of("model", drafted.model) == old.base_url:
            return model_changes(replace(choice, vision=None), stored), f"{doubt}看图仍用 {old.name}。"
        if old and not (preset and preset.vision == name):
            raise Refusal(f"{doubt}什么也没有改。请改正看图模型的名字，或者不填。")
        return changes, f"{doubt}图片会先识字再分类。"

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
        model = Model("trial", self._connect(settings), self._core)
        with deadline.awaited(
            "trial", lambda: (trial.sees if role == "vision" else trial.calls_tools)(model)
        ) as job:
            while not wait([job], deadline.POLL_INTERVAL).done:
                if _cancelled.is_set():
                    raise Refusal("已取消。")
        try:
            return job.result()
        except ModelError as error:
            raise Refusal(f"{settings.name} 没有试通：{_cause(error, settings)}") from None

    def _test(self, urls: list[str], consequence: str = "") -> None:
        for number, url in enumerate(urls, 1):
            if not self._push(url)(_TEST_PUSH):
                which = f"第 {number} 个地址的" if len(urls) > 1 else ""
                raise Refusal(f"{which}测试消息没有发出去{consequence}。请检查地址和网络。")

    def _save(self, changes: Changes) -> None:
        settings_files.save(self._home, changes)
        self._db.set(SAVED_AT, time.time())


def _cause(error: ModelError, tried: ModelSettings) -> str:
    """An address that has never worked is more likely mistyped than down for a while."""
    from openai import APIConnectionError

    from kairos.network import proxy_advice

    is_unreached = isinstance(error.__context__, APIConnectionError | OSError | UnicodeError)
    if error.fault is Fault.OUTAGE and is_unreached:
        what = f"等了 {tried.timeout:g} 秒没有答完" if isinstance(error, ModelTimeout) else "连不上"
        advice = "请核对地址、端口、开头是 http 还是 https，以及网络通不通、那里的服务开着没有。"
        return f"{tried.base_url} {what}。{advice}{proxy_advice(tried.base_url)}"
    if error.fault is not Fault.KEY:
        return error.on_page
    if not (key := tried.api_key.get_secret_value()):
        return "这个地址要 API key。存着的 key 不会发给新地址，请填一次。"
    return "API key 不对或已失效" + ("，它中间有空格，请重新复制。" if " " in key else "。")
