"""The checks of a Kairos that opens."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from kairos.archive import Archive
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.llm import trial
from kairos.llm.client import Models, SectionName
from kairos.llm.embeddings import embed
from kairos.llm.providers import Fault, ModelError
from kairos.memory import Memory
from kairos.upkeep import archive_checks, heartbeat
from kairos.upkeep.findings import Check, Finding, some
from kairos.upkeep.folder_backup import FolderBackup
from kairos.workspace import Workspace

_SET_IT = "请在网页的“设置”里填，或运行 kairos init。"


@dataclass(frozen=True)
class HealthChecks:
    home: Home
    settings: Settings
    db: Database
    models: Models
    archive: Archive
    memory: Memory
    workspace: Workspace
    has_login: Callable[[], bool]
    """From what the channel has stored, with no word to WeChat."""

    def checks(self) -> list[Check]:
        files = (self.home, self.db, self.archive.rescan)
        return [
            Check("存档", partial(archive_checks.checksums, *files), "daily"),
            Check("索引", partial(archive_checks.orphans, *files), "daily"),
            Check("暂存的文件", partial(archive_checks.held_files, self.home, self.archive.rescan), "asked"),
            Check("识字", partial(archive_checks.failed_reads, self.archive), "asked"),
            Check("识图", self._sight, "daily"),
            Check("记忆", self._memory, "start"),
            Check("备份", self._backup, "daily"),
            Check("微信", self._channel, "daily"),
            Check("备用通道", self._push, "asked"),
            Check("沙箱", self._sandbox, "daily"),
            Check("工作区", self._lint, "daily"),
            Check("聊天模型", partial(self._model, "model"), "asked"),
            Check("看图模型", partial(self._model, "vision"), "asked"),
            Check("审查模型", partial(self._model, "review"), "asked"),
            Check("语义模型", partial(self._model, "embedding"), "asked"),
        ]

    def _sight(self) -> Iterator[Finding]:
        state = self.archive.sight.state(thorough=True)
        if state.problem:
            yield Finding("problem", state.text, (state.problem,))
        else:
            yield Finding("fine" if state.is_on else "advice", state.text)

    def _memory(self) -> Iterator[Finding]:
        yield from (Finding("problem", each) for each in self.memory.problems())
        size = self.memory.size()
        text = f"每次对话带 {size.used} 字，预算 {size.budget} 字。"
        step = "发 /memory 看看，用 /forget 删掉过时的。"
        if size.used > size.budget:
            yield Finding("problem", text + step, ("over budget",))
        else:
            yield Finding("advice", text + step) if size.is_near else Finding("fine", text)

    def _backup(self) -> Iterator[Finding]:
        yield FolderBackup(self.home, self.db, self.settings.backup.folder).finding()

    def _channel(self) -> Iterator[Finding]:
        has_login, state = self.has_login(), heartbeat.read_state(self.home)
        if state != "stopped":
            yield Finding("fine" if state == "online" else "problem", heartbeat.WORDING[state])
        elif has_login:
            yield Finding(
                "advice",
                f"登录过（{self.settings.channel}），是否还有效要连上才知道。{heartbeat.WORDING[state]}",
            )
        else:
            yield Finding("advice", f"还没有登录（{self.settings.channel}）。运行 kairos login。")

    def _push(self) -> Iterator[Finding]:
        if not (urls := self.settings.push.url.get_secret_value().split()):
            yield Finding("advice", f"没有设置，微信不收消息时提醒会晚到。{_SET_IT}")
            return
        import apprise

        if all(apprise.Apprise().add(url) for url in urls):
            yield Finding("fine", "地址格式正确；没有试发。")
        else:
            yield Finding("problem", f"备用通道的地址看不懂。{_SET_IT}")

    def _sandbox(self) -> Iterator[Finding]:
        if problem := self.workspace.sandbox.problem:
            yield Finding("advice", f"{problem}，命令不在沙箱里运行。同意一条命令之前请看清楚。")
        else:
            yield Finding("fine", "bubblewrap 可以用。")

    def _lint(self) -> Iterator[Finding]:
        if found := self.workspace.lint():
            files = tuple({each.partition(":")[0] for each in found})
            yield Finding("problem", f"代码里有错：{some(found)}。可以在聊天里让我修。", files)
        else:
            yield Finding("fine", "ruff 没有发现错误。")

    def _model(self, section: SectionName) -> Iterator[Finding]:
        model, endpoint = (
            self.models.client("trial", self.memory.core, section),
            self.models.endpoint(section),
        )
        if not (model and endpoint):
            if section in ("model", "vision"):
                cost = "不能聊天" if section == "model" else "图片先识字再分类"
                yield Finding("advice", f"没有设置，{cost}。{_SET_IT}")
            return
        name, doubt, step = model.settings.name, "", f"请检查 kairos.toml 里的 [{section}]。"
        if section in ("model", "vision"):  # The page and `init` set no others.
            step += "也可以在网页的“设置”里重填，或运行 kairos init。"
        try:
            if section == "embedding":
                embed(endpoint, ["这是一次连接测试。"])
            elif section == "review":
                model.ask("这是一次连接测试。", "请回答“好”。")
            else:
                doubt = trial.sees(model) if section == "vision" else trial.calls_tools(model)
        except Refusal as refusal:
            doubt = f"{name} 没有试通：{refusal}"
            step = "" if isinstance(refusal, ModelError) and refusal.fault is Fault.KEY else step
        proven = {"model": "会调用工具", "vision": "看得了图"}.get(section, "试通了")
        yield Finding("problem", doubt + step) if doubt else Finding("fine", f"{name} {proven}。")
