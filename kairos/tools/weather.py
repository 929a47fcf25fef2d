"""The forecast. The city goes to the weather service, so outside text must not choose one unasked."""

from kairos.lookup.weather import USUAL_DAYS, Weather
from kairos.text.folding import fold
from kairos.tools.registry import Call, Foreign, tool
from kairos.workspace.texts import visible


def _asking(forecasts: Weather, call: Call, city: str) -> str | None:
    known = fold(f"{call.all_words}\n{forecasts.own_city()}")
    if call.tainted and fold(city.strip().removesuffix("市")) not in known:
        return f"查这个地方的天气（不是你说的，会发给天气服务）：{visible(city)}"
    return None


@tool(approval=_asking)
def weather(forecasts: Weather, city: str = "", days: int = USUAL_DAYS) -> Foreign:
    """查从今天起几天的天气；city 留空是主人住的城市。"""
    return Foreign(forecasts.report(city, count=days))
