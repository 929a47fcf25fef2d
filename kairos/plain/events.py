"""From words about the events in items to their requests."""

import re

from kairos.agenda.events import Event
from kairos.errors import Refusal
from kairos.facts import actions
from kairos.facts.cues import compiled
from kairos.plain import entries
from kairos.plain.archive import pointed_at
from kairos.plain.parse import ASKS, Parse, Step
from kairos.plain.pointing import items_in
from kairos.plain.scene import Scene
from kairos.plain.tokens import CLOCK

_LONGEST = 22
"""In symbols. A longer message with 提前一天 in it is about something else."""


def remind_of(parse: Parse, scene: Scene) -> Step | None:
    ids, which, chosen = _meant(parse, scene)
    says_more = len(parse.tokens) > _LONGEST or any(each.symbol == CLOCK for each in parse.tokens)
    if not chosen or not (parse["ahead"] or which) or says_more:
        return None
    ahead = re.sub("^[前头]一?天$", "一天", parse["ahead"])
    return Step(
        [actions.remind_of(ids=ids, which=which, ahead=ahead)], f"要为{_named(chosen)}设提醒吗？", True
    )


def add_to_calendar(parse: Parse, scene: Scene) -> Step | None:
    ids, which, chosen = _meant(parse, scene)
    if which and not chosen:
        return None
    return Step([actions.add_to_calendar(ids=ids, which=which)], is_grounded=bool(chosen))


def close_events(parse: Parse, scene: Scene) -> Step | None:
    """取了 is about the parcels that wait. Any other event must be named."""
    ids, which, chosen = _meant(parse, scene)
    if is_fetched := bool(re.search("[取拿领]|签收", parse.text.replace("取消", ""))) and not which:
        parcels = [each for each in scene.agenda.events.coming() if each.kind == "parcel"]
        chosen = [each for each in parcels if each.item in ids and "都" not in parse.text] or parcels
        ids = [each.item for each in chosen]
    is_done = (
        re.search("[了完啦好]|已|取消", parse.text)
        and not re.search("没|别", parse.text)
        and not ASKS.search(parse.text)
    )
    if is_done and not chosen and compiled("<carrier>").match(which) and not entries.named(which, scene):
        raise Refusal(f"没有{which[:10]}的快递在等着取。")
    if not (chosen and is_done and (is_fetched or which)) or (scene.entry and scene.is_fresh and not ids):
        return None
    if compiled("<move>").search(parse.text):  # 换30号吧，我订好了
        return None
    is_clear = all(each.kind == "parcel" for each in chosen) or len(chosen) == 1
    question = f"要把{_named(chosen)}从日程里去掉吗？"
    return Step([actions.close_events(ids=ids, which=which)], question, is_clear, not is_clear)


def _meant(parse: Parse, scene: Scene) -> tuple[list[int], str, list[Event]]:
    """The items that are pointed at, the name that is said, and the events that those come to."""
    events, which = scene.agenda.events, parse["thing"]
    if not which or ((items := items_in(which, scene)) and not items.query):
        ids, which = pointed_at(parse, scene, several=True) or [], ""
    else:
        ids = list(scene.about) if scene.topic == "items" else []
    if scene.entry and (
        own := [e for e in events.coming() if events.reminder(e) == scene.entry and not which]
    ):
        return [own[0].item], own[0].what * bool(events.of([own[0].item])[1:]), own
    if ids and ((chosen := scene.facts.events(which, ids)) or not which):
        return ids, which, chosen
    return [], which, scene.facts.events(which) if which else [] if scene.entry else events.offered()[1]


def _named(chosen: list[Event]) -> str:
    return "、".join(f"“{each.what}”" for each in chosen[:5])
