"""The forecast and web search. What is sent to a service must not be chosen by outside text, unasked."""

from datetime import date, datetime, timedelta
from typing import Any

from kairos.config import Settings
from kairos.lookup.weather import MOST_DAYS, USUAL_DAYS, Weather
from kairos.lookup.web_search import Result, WebSearch
from kairos.owner import Receipt
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.terms import share
from kairos.tools.outputs import visible
from kairos.tools.registry import Call, Done, Foreign, Slash, tool
from kairos.tools.slash import Typed
from kairos.when import future, resolving
from kairos.when.days import monday_of
from kairos.when.numerals import COUNT, number

_WEEKEND = regex("(?:这个?|本|(?P<next>下个?))?周末")
_WEEK = regex("(?:这个?|本|(?P<next>下个?))(?:周|星期|礼拜)(?![一二三四五六日天1-7])")
_SPAN = regex(f"(?:未来|最近|接下来|这|近)(?P<count>{COUNT}|几)?(?P<unit>天|周)?|现在|今明两天")
_PADDING = regex(r"天气(?:预报)?|[的\s,]")
_ACTION = "上网搜索或查询：要查的新闻、资料或问题（提问也算），写成搜索词"


def place_and_days(text: str, now: datetime) -> dict[str, Any]:
    city, days = _city_and_days(fold(text[:200]), now)
    return {"city": city.strip() if city.isascii() else _PADDING.sub("", city), "dates": list(map(str, days))}


def _typed_place(settings: Settings, typed: Typed) -> dict[str, Any]:
    return place_and_days(typed.text, datetime.now(settings.zone))


def _asking(forecasts: Weather, call: Call, city: str) -> str | None:
    known = fold(f"{call.all_words}\n{forecasts.own_city()}")
    if call.tainted and fold(city.strip().removesuffix("市")) not in known:
        return f"查这个地方的天气（不是你说的，会发给天气服务）：{visible(city)}"
    return None


@tool(approval=_asking, slow=True, slash=Slash("weather 天气", "[城市] [哪天]", split=_typed_place))
def weather(
    forecasts: Weather, city: str = "", days: int = USUAL_DAYS, *, dates: tuple[date, ...] = ()
) -> Foreign:
    """查天气。

    从今天起 days 天；city 留空是主人住的城市。"""
    return Foreign(forecasts.report(city, dates, days))


def _as_requested(call: Call, query: str) -> str | None:
    """With outside text in the prompt, the owner's own request that the query is closest to.

    Models pad a query with dates and synonyms. A loose match does no harm, since only the request is sent.
    """
    if not call.tainted:
        return query
    closest = max(call.requests(_ACTION), key=lambda request: share(request, query), default="")
    return closest if share(closest, query) else None


def _searching(call: Call, query: str) -> str | None:
    if _as_requested(call, query):
        return None
    return f"上网搜索这些词（不是你说的，会发给搜索服务）：\n{visible(query)}"


@tool(approval=_searching, secrets="keep")  # The search itself leaves them out.
def web_search(search: WebSearch, call: Call, query: str) -> str | Done:
    """联网搜索新闻和资料。"""
    results = search.search(_as_requested(call, query) or query)
    if not results:
        return "没有搜到。可以换个说法。"
    # Code names the sources under the reply, whether or not the model does.
    sources = "、".join(dict.fromkeys(each.source for each in results))
    receipt = Receipt("", "搜索来源", detail=f"：{sources}", foreign=True, marked=False)
    return Done(receipt, "\n\n".join(map(_shown, results)), foreign=True)


def _shown(result: Result) -> str:
    return "\n".join(filter(None, [f"{result.title} {result.date}".strip(), result.address, result.text]))


def _city_and_days(text: str, now: datetime) -> tuple[str, list[date]]:
    today = now.date()
    if found := _WEEKEND.search(text) or _WEEK.search(text):
        monday = monday_of(today) + timedelta(7 if found["next"] else 0)
        week = [monday + timedelta(each) for each in range(5 if found[0].endswith("末") else 0, 7)]
        return text.replace(found[0], ""), [day for day in week if day >= today]
    if found := _SPAN.search(text):
        named = number(found["count"]) if found["count"] not in (None, "几") else 0
        count = min(MOST_DAYS, 7 * (named or 1) if found["unit"] == "周" else named)
        return text.replace(found[0], ""), [today + timedelta(each) for each in range(count)]
    # As if at dawn: today is still ahead, and 明天 is not asked about.
    if parsed := future.read(text, now.replace(hour=resolving.SMALL_HOURS, minute=0, second=0)):
        return f"{parsed.before} {parsed.after}", [parsed.at.date()]
    return text, []
