"""The forecast, from Open-Meteo, which needs no key."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field

from kairos.config import WeatherSettings
from kairos.errors import Refusal
from kairos.lookup import json_api, places
from kairos.when.days import date_in_words, weekday_in_words

CREDIT = "（数据：open-meteo.com）"
"""Its licence, CC BY 4.0, asks for this wherever the data is shown."""
MOST_DAYS = 16
USUAL_DAYS = 3
LONGEST_CITY = 30

_DAILY = "weather_code,temperature_2m_max,temperature_2m_min,precipitation_probability_max"
_SKIES = {
    "晴": [0],
    "少云": [1],
    "多云": [2],
    "阴": [3],
    "雾": [45, 48],
    "毛毛雨": [51, 53, 55],
    "冻雨": [56, 57, 66, 67],
    "小雨": [61],
    "中雨": [63],
    "大雨": [65],
    "小雪": [71, 77],
    "中雪": [73],
    "大雪": [75],
    "阵雨": [80, 81],
    "强阵雨": [82],
    "阵雪": [85, 86],
    "雷雨": [95],
    "雷雨伴冰雹": [96, 99],
}
"""By WMO weather code."""

Number = Annotated[float, Field(allow_inf_nan=False)]


class _Current(BaseModel):
    temperature_2m: Number | None = None


class _Daily(BaseModel):
    time: list[date] = Field(min_length=1)
    weather_code: list[int | None]
    temperature_2m_max: list[Number | None]
    temperature_2m_min: list[Number | None]
    precipitation_probability_max: list[Number | None]


class _Forecast(BaseModel):
    current: _Current = _Current()
    daily: _Daily


class Weather:
    def __init__(self, settings: WeatherSettings, remembered_home: Callable[[], str]) -> None:
        self._settings = settings
        self._remembered_home = remembered_home
        self._places: dict[str, places.Place] = {}

    def own_city(self) -> str:
        """Empty until the owner has set it or said where they live."""
        return self._settings.city or self._remembered_home()

    def report(self, city: str = "", days: Sequence[date] = (), count: int = USUAL_DAYS) -> str:
        """For those days, or else for `count` days from today. With no city, for the owner's."""
        place = self._place(city.strip())
        where = {"latitude": place.latitude, "longitude": place.longitude, "timezone": "auto"}
        what = {"forecast_days": MOST_DAYS, "current": "temperature_2m", "daily": _DAILY}
        forecast = json_api.get(
            places.SERVICE, _Forecast, f"{self._settings.forecast_url}/v1/forecast", where | what
        )
        lines, today = dict(_daily_lines(forecast.daily)), forecast.daily.time[0]
        wanted = days or forecast.daily.time[: max(1, count)]
        if not any(day in lines for day in wanted):
            raise Refusal(f"只查得到从今天起 {MOST_DAYS} 天的天气。")
        now = forecast.current.temperature_2m
        heading = place.full_name + (f"，现在 {round(now)}℃" if now is not None and today in wanted else "")
        shown = [lines.get(day, f"{date_in_words(day)} 没有预报") for day in wanted]
        return "\n".join([heading, *shown, CREDIT])

    def for_the_brief(self) -> str:
        try:
            return self.report(count=1)
        except Refusal as refusal:
            return f"天气没查到：{refusal}"

    def _place(self, city: str) -> places.Place:
        if not (city := city or self.own_city()):
            raise Refusal("查哪里的天气？例如：杭州天气。说“记住我住在杭州”，以后就不用写城市了。")
        if len(city) > LONGEST_CITY:
            raise Refusal(f"地名太长（上限 {LONGEST_CITY} 字），写城市名就行。")
        if city not in self._places:
            self._places[city] = places.find(city, self._settings.geocoding_url)
        return self._places[city]


def _daily_lines(daily: _Daily) -> Iterator[tuple[date, str]]:
    columns = (daily.weather_code, daily.temperature_2m_min, daily.temperature_2m_max)
    rows = zip(daily.time, *columns, daily.precipitation_probability_max, strict=False)
    for ahead, (day, code, low, high, rain) in enumerate(rows):
        if low is None or high is None:
            continue
        name = ("今天", "明天", "后天")[ahead] if ahead < 3 else weekday_in_words(day)
        sky = next((f"{word} " for word, codes in _SKIES.items() if code in codes), "")
        chance = f"，降水概率 {round(rain)}%" if rain else ""
        yield day, f"{name} {date_in_words(day)} {sky}{round(low)}～{round(high)}℃{chance}"
