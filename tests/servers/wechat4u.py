"""Kairos's own Node gateway holding the real wechat4u puppet, logged in, with its HTTP calls stubbed."""

import html
import time

from tests.servers.wechaty import MOCK, SHIPPED, WechatyServer

TEXT, CARD = 1, 49


class Wechat4uServer(WechatyServer):
    def __init__(self, speed=20):
        super().__init__()
        self.owner, self.account = "@owner", "@kairos"
        self.command = ["node", "--require", str(MOCK / "wechat4u.cjs"), str(SHIPPED / "gateway.cjs")]
        self.environment = {"WECHATY_PUPPET": "wechaty-puppet-wechat4u", "WECHAT4U_SPEED": str(speed)}
        self.failed_calls, self.logouts = [], 0

    def be(self, mode, keeps_messages=True):
        """WeChat is "up", "down" or "logged out". A restart may lose what was not yet fetched."""
        self._order("be", mode=mode, keepsMessages=keeps_messages)

    def say(self, text, sender=None, seconds_ago=0):
        return self._write(TEXT, text, sender, seconds_ago)

    def share(self, url):
        card = f"<msg><appmsg><title>文章</title><type>5</type><url>{html.escape(url)}</url></appmsg></msg>"
        return self._write(CARD, card, None, 0)

    def _write(self, type, content, sender, seconds_ago):
        message = {
            "MsgId": (key := str(next(self._ids))),
            "MsgType": type,
            "FromUserName": sender or self.owner,
            "Content": html.escape(content, quote=False).replace("\n", "<br/>"),
            "CreateTime": int(time.time() - seconds_ago),
        }
        self._order("message", message=message)
        return key

    def _note(self, report):
        if "failed" in report:
            self.failed_calls.append(report["failed"])
        elif "loggedOut" in report:
            self.logouts += 1
        else:
            super()._note(report)
