"""The gateway's parts, put together."""

import shutil
import time
from collections.abc import Callable, Collection

from kairos.agent import Conversation
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.gateway.alarms import Alarms
from kairos.gateway.channel import Channel, Link
from kairos.gateway.connection import Connection
from kairos.gateway.delivery import Delivery
from kairos.gateway.downloads import Downloader
from kairos.gateway.in_view import InView
from kairos.gateway.inbox import Inbox
from kairos.gateway.page_chat import PageChat
from kairos.gateway.router import Router
from kairos.gateway.send_log import SendLog
from kairos.gateway.status import RECENT
from kairos.owner import Owner, Route
from kairos.owner.outbox import State
from kairos.plain import Scene
from kairos.tools.executor import Executor
from kairos.tools.slash import Commands
from kairos.workers import Worker


class Gateway:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        db: Database,
        owner: Owner,
        conversation: Conversation,
        world: Scene,
        commands: Commands,
        executor: Executor,
        push: Callable[[str], bool] | None,
    ) -> None:
        self._home = home
        self._settings = settings
        self._db = db
        self._outbox, self._log = owner.outbox, owner.log
        self._archive = archive = world.archive
        self._conversation = conversation
        self._sends = SendLog(db)
        self._wechat: Channel | None = None
        self.inbox = Inbox(db, self._sends)
        self.alarms = Alarms(db, owner.outbox, push)
        self.page_chat = PageChat(db, self.inbox, owner, archive, conversation)
        in_view = InView(db, self.inbox, world, commands.toolbox)
        parts = (owner, commands, executor, archive, world.facts, conversation)
        router = Router(db, self.inbox, self._sends, *parts, in_view)
        self._routing = Worker("routing", router.step)
        self.inbox.on_change = self._routing.wake

    def connect(self, route: Route, channel: Channel, routes: Callable[[], Collection[Route]]) -> Connection:
        """Join `channel` as `route`. It carries the messages of `routes`."""
        db, inbox, outbox, alarms = self._db, self.inbox, self._outbox, self.alarms
        refused = self._home.spool / "refused"
        downloader = Downloader(route, channel, db, inbox, outbox, self._archive, self._log, refused)
        sends, zone, spool = self._sends, self._settings.zone, self._home.spool / "out"
        delivery = Delivery(
            route, routes, channel, db, outbox, sends, alarms, self.is_filing, zone, spool, self.is_answered
        )
        connection = Connection(db, inbox, alarms, downloader, delivery, self._conversation.working_for)
        outbox.on_send = connection.delivery.wake
        outbox.send_counters[route] = delivery.sends_left
        if route is Route.WECHAT:
            self._wechat = channel
            alarms.last_resort = lambda text: channel.send_text(text, f"kairos-alarm-{time.time_ns()}")
        return connection

    def link(self) -> Link | None:
        return self._wechat.link() if self._wechat else None

    def is_filing(self) -> bool:
        return any(each.kind == "file" for each in self.inbox.waiting()) or self._archive.backlog() > 0

    def is_answered(self, before: float = float("inf")) -> bool:
        """Whether all that the owner wrote before then has been answered, or waits on the owner."""
        unrouted = any(each.kind != "file" and each.received_at < before for each in self.inbox.waiting())
        return not unrouted and self._conversation.is_answered(before)

    def recover(self) -> None:
        self.alarms.recover(self._sends)

    def workers(self) -> list[Worker]:
        return [self._routing, self.alarms.worker, Worker.every(3600, "sweeping", self._sweep)]

    def _sweep(self) -> None:
        """Copies made for sending stay for as long as `/resend` may want them."""
        owed = self._outbox.messages(State.WAITING, State.HELD, State.SENDING, State.DEFERRED)
        in_use = {message.file.parent for message in owed if message.file}
        for folder in (self._home.spool / "out").glob("*"):
            if folder not in in_use and folder.stat().st_mtime < time.time() - RECENT:
                shutil.rmtree(folder, ignore_errors=True)
