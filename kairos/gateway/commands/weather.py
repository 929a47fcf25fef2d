"""The forecast, with no model."""

import re
from datetime import date, datetime, timedelta

from kairos.config import Settings
from kairos.gateway.commands.registry import Deferred, Request, command
from kairos.lookup.weather import MOST_DAYS, Weather
from kairos.text.folding import fold
from kairos.when import future
from kairos.when.days import monday_of
from kairos.when.numerals import COUNT, number

_WEEKEND = re.compile("(?:这个?|本|(?P<next>下个?))?周末")
_WEEK = re.compile("(?:这个?|本|(?P<next>下个?))(?:周|星期|礼拜)(?![一二三四五六日天1-7])")
_SPAN = re.compile(f"(?:未来|最近|接下来|这|近)(?P<count>{COUNT}|几)?(?P<unit>天|周)?|现在|今明两天")
_PADDING = re.compile(r"天气(?:预报)?|[的\s,]")


@command("weather", "天气", usage="[城市] [哪天]")
def weather(forecasts: Weather, settings: Settings, request: Request) -> Deferred:
    """查天气"""
    city, days = _city_and_days(fold(request.text[:200]), datetime.now(settings.zone))
    return Deferred(lambda: forecasts.report(city if city.isascii() else _PADDING.sub("", city), days))


def _city_and_days(text: str, now: datetime) -> tuple[str, list[date]]:
    today = now.date()
    if found := _WEEKEND.search(text) or _WEEK.search(text):
        monday = monday_of(today) + timedelta(7 if found["next"] else 0)
        week = [monday + timedelta(each) for each in range(5 if found.re is _WEEKEND else 0, 7)]
        return text.replace(found[0], ""), [day for day in week if day >= today]
    if found := _SPAN.search(text):
        named = number(found["count"]) if found["count"] not in (None, "几") else 0
        count = min(MOST_DAYS, 7 * (named or 1) if found["unit"] == "周" else named)
        return text.replace(found[0], ""), [today + timedelta(each) for each in range(count)]
    if parsed := future.read(text, now.replace(hour=0, minute=0, second=0)):
        return f"{parsed.before} {parsed.after}", [parsed.at.date()]
    return text, []
