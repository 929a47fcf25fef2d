"""Times that count from something else: 当天十点, 开庭前一天下午四点, 提前半小时."""

import re
from datetime import datetime, timedelta

from kairos.agenda import Reminder
from kairos.plain.scene import Scene
from kairos.plain.sounds import spoken_of
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex
from kairos.when import grammar, parts
from kairos.when.clocks import LENGTH, PERIOD, UNNAMED_CLOCK, Length, read_length
from kairos.when.days import add_months

_RELATIVE = regex(
    "(?:^|(?<=提醒我))(?P<name>[^ ,]{0,6}?)"
    f"(?:[当那](?P<same>[天日晚])|(?:提前|提早|之?前|头)(?:(?P<length>{LENGTH})|一?(?P<eve>[天晚])))"
    f"(?P<clock>(?:{PERIOD}|上)?(?:{UNNAMED_CLOCK})?)再?(?:提醒我|[叫喊]我)?(?:一[下次声])?,?"
)


def anchored(text: str, scene: Scene) -> str:
    """A reminder's sentence with the date in place of such words, if it is clear what they count from."""
    match = _RELATIVE.search(folded := folded_in_place(text))
    if not match or any(not match.start() <= each.start < match.end() for each in _days_in(folded)):
        return text
    if match["name"] and next(grammar.phrases(match["name"]), None):
        return text
    if not (anchor := _anchor(match["name"], scene)):
        return text
    what, at, is_timed = anchor
    length = read_length(match["length"]) if match["length"] else Length(days=int(bool(match["eve"])))
    if length.seconds and not is_timed:
        return text
    at -= timedelta(length.days, length.seconds)
    day = add_months(at.date(), -length.months)
    clock = "晚" * ("晚" in (match["same"], match["eve"])) + match["clock"]
    clock = clock or f"{at:%H:%M}" * (is_timed and not match["same"])
    subject = re.sub("^提醒我| 时间到了$", "", text[: match.start()] + text[match.end() :]).strip()
    return f"{day.year}年{day.month}月{day.day}日{clock}提醒我{subject or what}"


def _days_in(folded: str) -> list[grammar.Phrase]:
    return [
        e for e in grammar.phrases(folded) if not e.is_made_of(parts.period) and folded[e.end :][:1] != "的"
    ]


def _anchor(name: str, scene: Scene) -> tuple[str, datetime, bool] | None:
    """The one event or reminder that `name` speaks of, or else the one in view."""
    events = [each for each in scene.agenda.events.coming() if each.at]
    shown = [each for each in events if scene.topic == "items" and each.item in scene.about]
    named = spoken_of(name, {each: f"{each.what} {each.verb}" for each in shown or events})
    found = [(each.what, each.at, each.timed) for each in named or shown]
    if not found:
        once = [each for each in scene.entries if isinstance(each, Reminder) and not each.repeat]
        meant = spoken_of(name, {each: each.text for each in once}) or [e for e in once if e == scene.entry]
        found = [(each.text, each.next_at, True) for each in meant]
    what, at, is_timed = found[0] if len(found) == 1 else ("", None, False)
    return (what, scene.agenda.wording.local(at), is_timed) if at else None
