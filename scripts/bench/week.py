"""Model calls and uncached bytes for a scripted week. The week and its documents are model-written.

A request is its system prompt, its tools and its messages, in that order. It is cached as far as it starts
like an earlier one. The scripted model reads a document again if it needs what has left its prompt.
"""

import json
import os
import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import time_machine

from scripts.bench._stage import stage
from tests.assistant import label, role_of
from tests.servers.model import calls
from tests.waiting import until

MONDAY = datetime(2027, 1, 11, tzinfo=ZoneInfo("Asia/Shanghai"))
LIFETIMES = {"an hour": 3600, "for ever": float("inf")}
MINUTES_APART = 3


@dataclass
class Say:
    words: str
    steps: tuple = ()
    """The calls of each answer before the reply."""
    reply: str = "好的。"
    needs: tuple = ()
    """The contracts that must be in view."""
    requests: tuple = ()
    """What the check of the owner's words finds."""


def one(name, **arguments):
    return [(name, arguments)]


def remembering(words, text, old=""):
    return Say(words, (one("remember", text=text, replaces=old),), "记下了。", requests=(text, old))


def reminding(when, text):
    return Say(f"{when}提醒我{text}", (one("set_reminder", text=text, when=when),))


def writing(words, path, content, needs=()):
    steps = (one("write_file", path=path, content=content), one("send_file", path=path))
    return Say(words, steps, "做好了，请查收。", needs, (path,))


def contract(number):
    draw = random.Random(number)
    duties = [
        "按期交付货物并提供验收单",
        "在收到发票后付清款项",
        "对知悉的资料保密",
        "书面通知对方并说明理由",
    ]
    clauses = (
        f"第{n}条 {draw.choice('甲乙')}方应在{draw.randint(3, 60)}日内{draw.choice(duties)}，"
        f"逾期每日按{draw.randint(100, 900)}元计违约金。"
        for n in range(1, 150)
    )
    return "\n".join([*clauses, f"合同{number}完"]), f"合同{number}.txt"


def bill(what, amount):
    return f"{what}\n实付 {amount} 元", f"{what}.txt"


LONG = "要点如下：" + "付款期限是收到发票后三十日，逾期每日按四百元计违约金；" * 6
TABLE = "合同,期限,违约金\n" + "采购合同,30 日,400\n" * 3
WEEK = {
    (0, 9): [Say("早"), reminding("周三下午3点", "开例会"), remembering("以后叫我老林", "称呼主人为老林")],
    (0, 14): [
        *map(contract, (1, 2, 3)),
        Say("这三份合同的付款条款比一比", reply=LONG, needs=(1, 2, 3)),
        Say("第二份的违约金高不高", reply=LONG, needs=(2,)),
        writing("做个合同台账发我", "台账.xlsx", TABLE, (1, 2, 3)),
        remembering("以后合同都放到法务分类", "合同放到法务分类"),
        reminding("周五上午10点", "催回款"),
    ],
    (0, 18): [Say("晚上吃点什么好", reply="来碗面吧。"), remembering("我不吃香菜", "主人不吃香菜")],
    (1, 9): [bill("打车", 46), Say("这张多少钱", (one("view_image", id=4),), "46 元。")],
    (1, 13): [
        Say("3200 的 6% 是多少", (one("calculate", expression="3200*6%"),), "192。"),
        Say("加个待办，寄样品", (one("todo", action="add", text="寄样品"),)),
        remembering("我的车是朗逸", "主人的车是朗逸"),
    ],
    (2, 10): [
        contract(5),
        Say("这份合同有什么坑", reply=LONG, needs=(5,)),
        remembering("回答合同问题先说风险", "回答合同问题时先说风险"),
        Say("保密条款怎么写的", reply=LONG, needs=(5,)),
        writing("把风险写成清单发我", "风险.md", LONG, (5,)),
    ],
    (2, 12): [Say("今天还有什么安排", (one("list_agenda"),), "下午3点例会。"), Say("好，先吃饭去了")],
    (2, 16): [
        remembering("小周是我的助理，管报销", "小周是主人的助理，管报销"),
        reminding("明天9点", "找小周"),
    ],
    (3, 9): [
        bill("午餐", 88),
        bill("住宿", 420),
        Say("这两张放到报销", (one("move_image", ids=[6, 7], category="报销"),)),
    ],
    (3, 20): [
        remembering("我换车了，现在开海豹", "主人的车是海豹", "主人的车是朗逸"),
        Say("电车冬天怎么保养", reply=LONG),
    ],
    (4, 11): [
        Say("周一第一份合同多久交货", reply="三十日内。", needs=(1,)),
        reminding("下周二上午9点", "验货"),
        Say("帮我写句催货的话", reply="王总您好，约定的交期快到了，麻烦确认一下发货时间。"),
    ],
    (4, 16): [
        Say("这周存了什么", (one("search_images"),), "四份合同，三张票据。"),
        writing("票据做成表发我", "票据.xlsx", "项目,金额\n打车,46\n午餐,88\n住宿,420"),
        remembering("以后表格最后加一行合计", "做表格时最后加一行合计"),
    ],
    (5, 10): [Say("周末带孩子去哪玩", reply=LONG), remembering("我女儿朵朵五岁", "主人的女儿朵朵五岁")],
    (6, 20): [Say("下周有什么事", (one("list_agenda"),), "周二验货。"), Say("晚安")],
}


class ScriptedModel:
    def __init__(self):
        self.sent, self.say, self.steps = [], None, []
        self.numbers = [0]
        """In the archive, of each file that the owner sent. The week counts only those."""

    def __call__(self, request):
        parts = [request.messages[0], request.body.get("tools"), *request.messages[1:]]
        role = role_of(request)
        self.sent.append((time.time(), role, json.dumps(parts, ensure_ascii=False).encode()[:-1]))
        if role == "chat":
            missing = [("view_image", {"id": n}) for n in self.say.needs if f"合同{n}完" not in request.text]
            if not (missing or self.steps):
                return self.say.reply
            return calls(*((name, self._numbered(each)) for name, each in missing or self.steps.pop(0)))
        if role == "requests":
            found = self.say.requests[1:] if "忘掉" in request.last else self.say.requests[:1]
            return {"requests": list(found)}
        others = {"filing": label("文章资料", "资料"), "summary": "主人这几天在看合同、整理票据。" * 10}
        return others.get(role, {"items": [], "moves": [], "facts": [], "events": []})

    def _numbered(self, arguments):
        one = {"id": self.numbers[arguments["id"]]} if "id" in arguments else {}
        return (
            arguments
            | one
            | ({"ids": [self.numbers[n] for n in arguments["ids"]]} if "ids" in arguments else {})
        )


def run(_data):
    model, approvals = ScriptedModel(), 0
    with time_machine.travel(MONDAY) as clock, stage(cap=None) as assistant:
        assistant.model.answer = model
        app, wechat = assistant.start().app, assistant.wechat

        def wait_until(moment):
            """Lets the background jobs that are due by then end."""
            clock.move_to(moment)
            app.db.set("bench.time", time.time())
            count = -1
            while count < len(model.sent):
                count = len(model.sent)
                time.sleep(0.6)

        for (day, hour), session in WEEK.items():
            for position, each in enumerate(session):
                wait_until(now := MONDAY + timedelta(day, hours=hour, minutes=MINUTES_APART * position))
                seen = len(wechat.shown)
                if isinstance(each, Say):
                    model.say, model.steps = each, list(each.steps)
                    wechat.say(each.words)
                ending = each.reply[:20] if isinstance(each, Say) else "已存档"
                if not isinstance(each, Say):
                    wechat.send_file(each[0].encode(), each[1])
                while "/yes" in (text := _next(wechat, seen, ending)) and ending not in text:
                    approvals, seen = approvals + 1, len(wechat.shown)
                    wechat.say("好")
                model.numbers += map(int, re.findall(r"已存档 #(\d+)", text))
            wait_until(now + timedelta(minutes=20))
        assistant.close()
    figures = {"approvals": approvals, "calls": len(model.sent), "bytes": sum(len(e[2]) for e in model.sent)}
    figures["calls by role"] = Counter(role for _, role, _ in model.sent)
    for name, lifetime in LIFETIMES.items():
        by_role = _uncached(model.sent, lifetime)
        figures[f"uncached, kept {name}"] = {"all": by_role.total(), **by_role}
    return figures


def _next(wechat, seen, ending):
    return until(lambda: [e.text for e in wechat.shown[seen:] if ending in e.text or "/yes" in e.text], 60)[0]


def _shared(one, other):
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are bytes, and no paths


def _uncached(sent, lifetime):
    by_role = Counter()
    for position, (at, role, body) in enumerate(sent):
        cached = (_shared(body, old) for then, _, old in sent[:position] if at - then < lifetime)
        by_role[role] += len(body) - max(cached, default=0)
    return by_role
