"""What a new owner is invited to try. All of it works with no model."""

from kairos.db import Database
from kairos.gateway.inbox import Inbox
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import State

TRY_A_REMINDER = "1分钟后提醒我喝水"
TRY_A_MEMO = "记一下：车停在地下二层"
WELCOME = "\n".join(
    [
        "初次见面，我是 Kairos。可以先试试：",
        "① 发一张截图给我，我会分类存好",
        f"② 说“{TRY_A_REMINDER}”",
        f"③ 说“{TRY_A_MEMO}”，再问“我车停在哪”",
        "想知道还能做什么，就说“帮助”。",
    ]
)
DECIDED = "gateway.welcome_decided"
_KEY = "welcome"


def greet_once(db: Database, inbox: Inbox, outbox: Outbox) -> None:
    """Call in the transaction of a WeChat message, before it is stored."""
    if db.get(DECIDED):
        return
    db.set(DECIDED, True)
    if not inbox.latest(Route.WECHAT, 1):
        # As an aside it goes with the first answer, and costs none of WeChat's ten sends.
        outbox.send(WELCOME, route=Route.WECHAT, kind=Kind.ASIDE, key=_KEY)


def is_waiting(outbox: Outbox, route: Route) -> bool:
    """Whether the next answer over this route brings the welcome along."""
    return any((each.key, each.route) == (_KEY, route) for each in outbox.messages(State.WAITING))
