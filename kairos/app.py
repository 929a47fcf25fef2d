"""Builds and wires the parts: the one file that knows them all. Each loads when it is first used."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, cast

from filelock import FileLock, Timeout

from kairos.config import Home, Settings, load_settings
from kairos.db.schema import open_database
from kairos.db.watch import Watch
from kairos.errors import Refusal
from kairos.files import log_to
from kairos.llm.client import Models
from kairos.owner import Owner, Route
from kairos.workers import Worker, WorkerPool

if TYPE_CHECKING:
    from kairos.agenda import Agenda
    from kairos.agent import Conversation
    from kairos.archive import Archive, Item
    from kairos.archive.dependencies import Description
    from kairos.bills.facade import Bills
    from kairos.facts.facade import Facts
    from kairos.gateway.channel import Channel, GuidedLogin
    from kairos.gateway.connection import Connection
    from kairos.gateway.facade import Gateway
    from kairos.gateway.status import StatusReader
    from kairos.lookup.weather import Weather
    from kairos.lookup.web_search import WebSearch
    from kairos.memory import Memory
    from kairos.tools.executor import Executor
    from kairos.tools.mcp import McpServers
    from kairos.tools.registry import Toolbox
    from kairos.tools.services import Services
    from kairos.tools.slash import Commands
    from kairos.upkeep.findings import Check
    from kairos.upkeep.setup.facade import Setup
    from kairos.web import Backend
    from kairos.workspace import Workspace

_WORKSPACE = ("workspace.files", "workspace.shell")
_OTHERS = ("facts", "plain.actions", "lookup.fetch", "lookup", "undo", "agent.planner", "agent", "gateway")
TOOLS = ("memory", "archive.finding", "archive", "bills", "agenda", "calculate", *_WORKSPACE, *_OTHERS)
"""Where the actions are: a module, a package's `actions.py`, or a file in `tools`."""
STOP_TIMEOUT = 0.7


class App:
    def __init__(self, home: Home, settings: Settings | None = None) -> None:
        self.home = home.create()
        log_to(home.logs / "kairos.log")
        self.settings = settings or load_settings(home)
        self.db = open_database(home.database, self._before_migrating)
        self.owner = Owner(self.db)
        self.models = Models(self.settings, self.db)
        self.is_working = False
        self.on_wake: Callable[[], object] = lambda: None
        self._worker_pools: list[WorkerPool] = []
        self._closing, self._locks = ExitStack(), ExitStack()
        self._held, self._inherited = set[Path](), set[Path]()

    # The parts

    @cached_property
    def memory(self) -> "Memory":
        from kairos.memory import Memory

        def conversation() -> list[tuple[str, bool]]:
            from kairos.agent.transcript import Transcript

            return Transcript(self.db).window().texts()

        return Memory(self.home, self.settings, self.db, self.owner, self.models, conversation)

    @cached_property
    def archive(self) -> "Archive":
        from kairos.archive import Archive, Dependencies

        dependencies = Dependencies(
            text_model=self.models.client("filing", self._core),
            vision_model=self.models.client("vision", self._core, "vision"),
            embedding=self.models.endpoint("embedding"),
            core=self._core,
            wait_for_memory=self._wait_for_memory,
            describe=self._describe,
        )
        archive = Archive(self.home, self.settings, self.db, self.owner, dependencies)
        archive.on_filed(lambda item: self.bills.scanner.note_filed(item))
        archive.secrecy.details_of = lambda item: self.bills.details(item) + self.agenda.events.details(item)
        archive.edit.effects_of_erasing = lambda ids: (
            self.bills.claims.effects_of_erasing(ids) + self.agenda.events.effects_of_erasing(ids)
        )
        self._closing.callback(archive.close)
        return archive

    @cached_property
    def bills(self) -> "Bills":
        from kairos.bills.facade import Bills

        models = (self.models.client("bills", self._core), self.models.client("bills", self._core, "vision"))
        bills = Bills(self.home, self.settings, self.db, self.owner, self.archive, models)
        self._closing.callback(bills.close)
        return bills

    @cached_property
    def agenda(self) -> "Agenda":
        from kairos.agenda import Agenda, Dependencies
        from kairos.agent import ScheduledTasks

        model = self.models.client("scheduled_task", self.memory.snapshot)
        dependencies = Dependencies(
            brief_model=self.models.client("brief", self.memory.core),
            todo_model=self.models.client("todos", self.memory.core),
            run_task=ScheduledTasks(model, self.toolbox, self.executor, self.settings.zone).run
            if model
            else None,
            archive=self.archive,
            weather=self.weather,
            may_be_held=self.settings.channel == "ilink" and not self.settings.push.url,
        )
        return Agenda(self.settings, self.db, self.owner, dependencies)

    @cached_property
    def facts(self) -> "Facts":
        from kairos.facts.facade import Facts

        model = self.models.client("facts", self._core)
        return Facts(self.db, self.owner, self.archive, self.memory, self.agenda, model)

    @cached_property
    def search(self) -> "WebSearch":
        from kairos.lookup.web_search import WebSearch

        return WebSearch(self.settings.search, self.db, self.models, self._core)

    @cached_property
    def weather(self) -> "Weather":
        from kairos.lookup.weather import Weather

        return Weather(self.settings.weather, self.memory.home)

    @cached_property
    def workspace(self) -> "Workspace":
        from kairos.workspace import Workspace

        return Workspace(self.home, self.settings, self.db, self.owner)

    @cached_property
    def toolbox(self) -> "Toolbox":
        from kairos.tools.registry import Toolbox

        toolbox = Toolbox(map(_module_of, TOOLS))
        toolbox.remove(() if self.search.is_offered else ["web_search"])
        return toolbox

    @cached_property
    def executor(self) -> "Executor":
        from kairos.tools.executor import Executor

        return Executor(self.db, self.owner, self.services, self.settings.zone)

    @cached_property
    def conversation(self) -> "Conversation":
        from kairos.agent import Conversation

        return Conversation(
            self.settings, self.db, self.owner, self.models, self.memory, self.toolbox, self.executor
        )

    @cached_property
    def commands(self) -> "Commands":
        from kairos.tools.slash import Commands

        return Commands(self.toolbox, self.services)

    @cached_property
    def gateway(self) -> "Gateway":
        from kairos.channels.push import Push
        from kairos.gateway.facade import Gateway
        from kairos.plain import Scene

        push = Push(url).send if (url := self.settings.push.url.get_secret_value().strip()) else None
        world = Scene(self.archive, self.agenda, self.memory, self.bills, self.facts)
        parts = (self.owner_with_handlers, self.conversation, world, self.commands, self.executor)
        return Gateway(self.home, self.settings, self.db, *parts, push)

    @cached_property
    def counters(self) -> "StatusReader":
        from kairos.gateway.status import StatusReader

        gateway = self.gateway
        return StatusReader(self.db, gateway.inbox, self.owner, self.archive, self.models, gateway.link)

    @cached_property
    def mcp(self) -> "McpServers":
        from kairos.tools.mcp import McpServers

        return McpServers(self.settings.mcp, self.toolbox, self.owner)

    @cached_property
    def owner_with_handlers(self) -> Owner:
        """For undoing a change or answering a question, which each part registers as it is built."""
        _ = self.memory, self.archive, self.bills, self.agenda, self.workspace, self.conversation
        return self.owner

    @cached_property
    def services(self) -> "Services":
        """All that an action may name in its signature."""
        from kairos.tools.services import Services

        def agenda() -> "Agenda":
            import_module("kairos.when.calendars").load()  # now, since its actions run inside a transaction
            return self.agenda

        return Services(
            self.home,
            self.settings,
            self.models.usage,
            Agenda=agenda,
            Archive=lambda: self.archive,
            Bills=lambda: self.bills,
            Commands=lambda: self.commands,
            Conversation=lambda: self.conversation,
            Facts=lambda: self.facts,
            Memory=lambda: self.memory,
            Owner=lambda: self.owner_with_handlers,
            Planner=lambda: self.conversation.planner,
            StatusReader=lambda: self.counters,
            Weather=lambda: self.weather,
            WebSearch=lambda: self.search,
            Workspace=lambda: self.workspace,
        )

    @cached_property
    def wechat(self) -> "Channel":
        from kairos.channels import open_channel

        return open_channel(self.home, self.settings)

    @cached_property
    def setup(self) -> "Setup":
        from kairos.channels.push import Push
        from kairos.upkeep.setup.facade import Setup

        return Setup(self.home, self.db, self.models, self.memory.core, lambda url: Push(url).send)

    @cached_property
    def backend(self) -> "Backend":
        from kairos.web import Backend

        parts = (
            self.archive,
            self.memory,
            self.agenda,
            self.counters,
            self.models.usage,
            self.bills,
            self.facts,
        )
        login = self.wechat if self.settings.channel == "ilink" and self.gateway.link() else None
        chat, guided = self.gateway.page_chat, cast("GuidedLogin", login)
        return Backend(self.db, self.owner, self.executor, *parts, chat=chat, setup=self.setup, login=guided)

    def checks(self) -> list["Check"]:
        from kairos.channels import has_login
        from kairos.upkeep.checks import HealthChecks

        parts = (self.models, self.archive, self.memory, self.workspace)
        login = partial(has_login, self.home, self.settings)
        return HealthChecks(self.home, self.settings, self.db, *parts, login).checks()

    # Running them

    def work(self) -> bool:
        """Run the recovery and the workers, unless another process does. Call again to take over from it."""
        if not self.is_working and self._lock(self.home.lock, 0):
            self.is_working = True
            if self.settings.mcp:
                self.mcp.start()
                self._closing.callback(self.mcp.close)
            for part in (self.memory, self.archive, self.agenda, self.conversation, self.gateway):
                part.recover()
            self._start(self._jobs())
            self._closing.callback(self.conversation.close)
        return self.is_working

    def connect_wechat(self, *, listen: bool = True) -> "Connection":
        """Without `listen`, the caller listens to the channel and closes it."""
        if not self._lock(self.home.daemon_lock, 1):
            raise Refusal(f"已经有一个 kairos run 在用 {self.home.root}，不能再开一个。")
        connection = self._connect(Route.WECHAT, self.wechat, lambda: True, listen=listen)
        self._start(self._upkeep(connection.channel))
        return connection

    def connect_terminal(self) -> "Connection":
        from kairos.channels.terminal import TerminalChannel

        if not self._lock(self.home.spool / "chat.lock", 0):
            raise Refusal(f"已经有一个 kairos chat 在用 {self.home.root}，先退出那一个。")
        return self._connect(Route.TERMINAL, TerminalChannel(), lambda: self.is_working)

    def open_page(self) -> str:
        """Start listening for the owner's page, and return the link that logs in."""
        from kairos.web import Page

        return self._closing.enter_context(closing(Page(self.home, self.settings.web, self.backend))).link

    def steps_begun(self) -> list[float]:
        return [at for pool in self._worker_pools for at in pool.steps_begun()]

    def request_stop(self) -> None:
        for pool in self._worker_pools:
            pool.request_stop()

    def take_over_from(self, old: "App") -> None:
        """Close `old` but keep its locks, so that no other process can step in between."""
        self._locks, self._inherited = old._locks.pop_all(), old._held
        self.setup.sight_install = old.setup.sight_install
        old.close()

    def close(self) -> None:
        self.request_stop()
        self._closing.close()
        self.db.close()
        self._locks.close()

    def _jobs(self) -> list[Worker]:
        return [
            *self.memory.workers(),
            *self.archive.workers(),
            *self.bills.workers(),
            *self.agenda.workers(),
            *self.facts.workers(),
            *self.conversation.workers(),
            *self.gateway.workers(),
        ]

    def _upkeep(self, channel: "Channel") -> list[Worker]:
        from kairos.upkeep import heartbeat
        from kairos.upkeep.daily import DailyUpkeep

        return [
            Worker("heartbeat", lambda: heartbeat.write_state(self.home, channel.link().state)),
            Worker("upkeep", DailyUpkeep(self.home, self.db, self.owner.outbox, self.checks).step),
        ]

    def _before_migrating(self) -> None:
        from kairos.upkeep import snapshots

        snapshots.take(self.home, "upgrade")

    def _connect(
        self, route: Route, channel: "Channel", is_main: Callable[[], bool], *, listen: bool = True
    ) -> "Connection":
        """The main channel also carries what answers nothing, such as reminders."""
        both = (route, Route.OWNER)
        connection = self.gateway.connect(route, channel, lambda: both if is_main() else (route,))
        connection.owns_channel = listen
        self.work()
        self._closing.callback(connection.close)
        self._start(connection.workers())
        self._closing.callback(connection.stop_listening)
        return connection

    def _start(self, workers: Iterable[Worker]) -> None:
        watching = []
        if not self._worker_pools:
            watch = Watch(self.home.database, self._wake)
            self._closing.callback(watch.close)
            self.db.on_commit = watch.note_commit
            watching = [watch.worker]
        pool = WorkerPool([*workers, *watching], self.gateway.alarms.worker_failed)
        self._worker_pools.append(pool)
        self._closing.callback(pool.stop, STOP_TIMEOUT)
        pool.start()

    def _wake(self) -> None:
        for pool in self._worker_pools:
            pool.wake()
        self.on_wake()

    def _lock(self, path: Path, timeout: float) -> bool:
        if path not in self._inherited:
            lock = FileLock(path, thread_local=False)
            try:
                lock.acquire(timeout)
            except Timeout:
                return False
            self._locks.callback(lock.release)
        self._held.add(path)
        return True

    def _core(self) -> str:
        """Unlike `self.memory.core`, naming this does not load the memory."""
        return self.memory.core()

    def _describe(self, item: "Item", route: Route | None) -> "Description":
        return self.facts.scanner.describe(item, route, self.bills.describe(item))

    def _wait_for_memory(self, before: float, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while not self.gateway.is_answered(before):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        return self.memory.catch_up(before, max(0.0, deadline - time.monotonic()), rules_only=True)


def _module_of(name: str) -> ModuleType:
    is_package = (Path(__file__).parent / name).is_dir()
    return import_module(
        f"kairos.{name}.actions" if is_package else f"kairos.{'tools.' * ('.' not in name)}{name}"
    )
