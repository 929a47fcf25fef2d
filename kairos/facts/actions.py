"""Asking, and what the owner does with the events that were noticed."""

from functools import partial
from typing import Any, Literal

from kairos.agenda import Agenda
from kairos.agenda.events import Event
from kairos.archive import Archive
from kairos.config import Home
from kairos.errors import Refusal
from kairos.facts.facade import Facts
from kairos.files import write_atomically
from kairos.owner import Kind, Owner, Receipt
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.tools.arguments import ItemId, ItemIds, Numbered
from kairos.tools.outputs import Foreign, Output
from kairos.tools.registry import Call, Request, Slash, covering, tool
from kairos.tools.slash import Typed
from kairos.when.clocks import LENGTH, read_length

_EVENT = "event 事项"
_AHEAD = regex(f"(?:提?前|提早)?({LENGTH})")


@tool(secrets="keep", slash=Slash("lookup 问 查便签", "问题", "取件码"))
def look_up(facts: Facts, archive: Archive, call: Call, question: str) -> Output:
    """在存档、记忆和日程里查一件事。

    如：取件码、几点的车、上周做了什么。"""
    may_be_read = partial(archive.secrecy.may_be_read, words=call.words, pointed_at=call.pointed_at)
    answer = facts.answer(question, lambda item: call.by_owner or may_be_read(archive.secrecy.checked(item)))
    if not call.by_owner:  # A receipt would follow the model's reply, whether or not it found any use for it.
        return Foreign(answer.text) if answer.foreign else answer.text
    if answer.words:
        raise Refusal(answer.text)
    return answer


@tool(changes="label", model=False, replay="atomic")
def correct_fact(facts: Facts, id: ItemId, wrong: str, right: str) -> Receipt:
    """更正从存档里读错的一项"""
    return facts.corrections.correct(id, wrong, right)


def _which(typed: Typed) -> dict[str, Any]:
    numbers, rest = typed.numbers(Numbered()) if not _AHEAD.match(fold(typed.text)) else ([], typed.text)
    return {"ids": numbers, "which": rest}


def _which_and_lead(typed: Typed) -> dict[str, Any]:
    which, _, ahead = (arguments := _which(typed))["which"].partition("提前")
    return arguments | {"which": which, "ahead": ahead}


@tool(
    changes="reminder",
    model=False,
    replay="atomic",
    slash=Slash(_EVENT, "[编号或名字] [提前多久]", "家长会 提前一天", "remind 提醒", split=_which_and_lead),
)
def remind_of(
    facts: Facts, agenda: Agenda, owner: Owner, ids: ItemIds, which: str = "", ahead: str = ""
) -> list[Receipt]:
    """为存档里的日程设提醒"""
    length = _AHEAD.fullmatch(fold(ahead).strip())
    if ahead and not length:
        raise Refusal(f"没看懂要提前多久（“{ahead[:20]}”）。可以说：提前一天、提前一个半小时。")
    question, offered = agenda.events.offered()
    chosen = _meant(facts, ids, which, offered)
    if {each.identity for each in chosen} & {each.identity for each in offered}:
        owner.questions.withdraw(question)
    return [agenda.events.remind(each, length and read_length(length[1])) for each in chosen]


@tool(changes="send", model=False, slash=Slash(_EVENT, "[编号或名字]", "14", "calendar 日历", split=_which))
def add_to_calendar(
    facts: Facts, agenda: Agenda, owner: Owner, home: Home, call: Call, ids: ItemIds, which: str = ""
) -> Receipt:
    """把日程做成日历文件发给我"""
    named = _meant(facts, ids, which, agenda.events.offered()[1]) if ids or which else facts.events("")
    if not (chosen := [each for each in named if each.at]):
        raise Refusal("没有带时间的日程可以加。")
    about = list(dict.fromkeys(each.item for each in chosen))
    calendar = agenda.events.calendar({each: facts.place(each) for each in chosen})
    write_atomically(file := home.outgoing(call.key) / "日程.ics", calendar)
    owner.outbox.send(
        file.name, route=call.route, kind=Kind.REPLY, key=f"calendar:{call.key}", file=file, about=about
    )
    return Receipt(
        "send", f"已做好 {len(chosen)} 项日程的日历文件", tuple(about), "。点开它，用手机的日历打开。"
    )


def _closing(facts: Facts, call: Call, ids: list[int], which: str = "") -> str | None:
    chosen = _meant(facts, ids, which, _parcels(facts)) if call.tainted else []
    return "\n".join(f"从日程里去掉：{each.what}（#{each.item}）" for each in chosen) or None


@tool(
    changes="reminder",
    model=False,
    approval=_closing,
    replay="atomic",
    slash=Slash(_EVENT, "[编号或名字]", "14", "done 完成 取了", split=_which),
)
def close_events(facts: Facts, agenda: Agenda, ids: ItemIds, which: str = "") -> Receipt:
    """了结日程；不说哪个就是快递都取了"""
    chosen = _meant(facts, ids, which, _parcels(facts))
    for event in chosen:
        agenda.events.close(event, "done")
    words = "已记为取了" if all(each.kind == "parcel" for each in chosen) else "已从日程里去掉"
    return Receipt(
        "reminder", words, (), "：" + "、".join(f"{e.what}（#{e.item}）" for e in chosen), foreign=True
    )


@covering(changes="reminder")
def change_event(
    action: Literal["remind", "calendar", "done"], id: int, which: str = "", ahead: str = ""
) -> list[Request]:
    """存档 id 里的日程：提前 ahead 提醒、发日历文件或了结。"""
    chosen = {"ids": [id], "which": which}
    return [
        {
            "remind": remind_of(**chosen, ahead=ahead),
            "calendar": add_to_calendar(**chosen),
            "done": close_events(**chosen),
        }[action]
    ]


def _parcels(facts: Facts) -> list[Event]:
    return [each for each in facts.events("") if each.kind == "parcel"]


def _meant(facts: Facts, ids: list[int], which: str, usual: list[Event]) -> list[Event]:
    """`usual` are those that are meant if nothing says which, and among which a name is sought first."""
    named = facts.events(which, ids) if ids or which.strip() else usual
    if chosen := [each for each in named if each in usual and not ids] or named:
        return chosen
    where = "".join(f"#{each} " for each in ids) or "日程"
    raise Refusal(
        f"{where}里没有" + (f"找到“{which.strip()[:20]}”。" if which.strip() else "还没过的安排或快递。")
    )
