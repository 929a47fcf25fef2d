"""A channel that listens on a thread, with everything that it hands to the gateway."""

import threading

from kairos.channels.ilink import IlinkChannel
from kairos.channels.wechaty import WechatyChannel
from kairos.config import IlinkSettings, WechatySettings
from tests.servers.ilink import IlinkServer
from tests.waiting import until

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 200
LIMIT = 50 * 2**20


def channel_for(wechat, home, show, **settings):
    if isinstance(wechat, IlinkServer):
        return IlinkChannel(home, IlinkSettings(**wechat.section() | settings), show)
    return WechatyChannel(home, WechatySettings(**wechat.section() | settings), show)


class Rig:
    def __init__(self, wechat, home, cursor="", **settings):
        self.wechat, self.home, self.stored_cursor = wechat, home, cursor
        self.received, self.notices, self.alarms, self.links, self.failures = [], [], [], [], []
        self.store_error = None
        self.channel = channel_for(wechat, home, self.links.append, **settings)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def _listen(self):
        try:
            self.channel.listen(self, self._stop)
        except BaseException as error:
            self.failures.append(error)

    def stop(self):
        self._stop.set()
        self._thread.join(10)
        self.channel.close()
        assert not self._thread.is_alive()
        assert not self.failures

    def reaches(self, state):
        until(lambda: self.failures or self.channel.link().state == state)
        assert not self.failures
        return self

    def got(self, key):
        return until(lambda: next((each for each in self.received if each.key == key), None))

    def settle(self):
        """What arrived before now. Messages keep their order, so a last one proves the rest handled."""
        last = self.got(self.wechat.say("就这些"))
        self.received.remove(last)
        return self.received

    # The `Listener` protocol. Repeats are kept, so that a test can see them.

    def cursor(self):
        return self.stored_cursor

    def receive(self, batch, cursor=None):
        if self.store_error:
            raise self.store_error
        self.stored_cursor = cursor or self.stored_cursor
        self.received.extend(batch)

    def notice(self, text):
        self.notices.append(text)

    def alarm(self, text):
        self.alarms.append(text)
