"""Asking for the forecast."""

from kairos.plain.request import Family, PlainRequest, Situation
from kairos.text.sentence import Sentence

_LOOK = "(?:(?:查询|查查|查|看看|看|说说|报|问)(?:一?下)?|告诉我|我想知道)?"
_HOW = "(?:怎么样|咋样|如何|好不好|好吗|是什么|什么样|是多少|多少度?|情况|预报)*"
_FORECAST = (
    "(?:会不会|有没有|是不是|是否|要不要|用不用|需不需要)(?:下?[雨雪]|降温|带伞|晴天)"
    "|(?:会|要|用|需要)?(?:[下有][雨雪]|降温|带伞|冷|热)(?:吗|么|不|没有?)|下不下[雨雪]|冷不冷|热不热"
    "|(?:气温|温度)?是?(?:多少|几)度|(?:什么|啥)天气"
)
_NO_PLACE = (
    "[我你他她]|[这那][个种样里边]?$|怎么|为什么|因为|喜欢|讨厌|[鬼破好坏]$|昨天|空调|烤箱|体温|发烧|截图"
    "|^(?:把|找|搜|记|删)|提醒"
)


def forecast(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_LOOK}(?P<where>.{{0,16}}?)的?(?:天气|气温){_HOW}(?P<more>.{{0,8}}?)呢?",
        f"{_LOOK}(?P<where>.{{0,16}}?)(?:外面|出门)?(?:{_FORECAST})[呢啊]?",
    )
    if not match or match["where"].has(_NO_PLACE):
        return []
    # 今天天气真好 is a remark, and 天气 杭州 a request.
    more = match["more"]
    if more.words and (
        match["where"].words or len(sentence.words) - len(more.words) not in sentence.pauses()
    ):
        return []
    if more.has(f"{_NO_PLACE}|[真太很挺不]|[了啊]$"):
        return []
    return [PlainRequest("weather", f"{match['where'].typed} {more.typed}".strip(), stands_alone=False)]


FAMILY = Family((forecast,), "天气|下雨|气温", "明天杭州天气")
