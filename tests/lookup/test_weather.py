from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from kairos.tools.registry import Call
from tests.calling import Actions
from tests.servers.model import Failure, call
from tests.waiting import until

THURSDAY_NIGHT = datetime(2027, 1, 7, 23, 30, tzinfo=ZoneInfo("Asia/Shanghai"))


@pytest.fixture
def kairos(assistant, lookup):
    with time_machine.travel(THURSDAY_NIGHT):
        yield assistant.start(weather=lookup.weather_section())


def test_the_forecast_names_the_place_and_credits_its_source(kairos):
    assert kairos.ask("/天气 杭州").splitlines() == [
        "杭州（浙江），现在 5℃",
        "今天 1月7日 晴 0～10℃",
        "明天 1月8日 小雨 1～11℃，降水概率 80%",
        "后天 1月9日 阴 2～12℃",
        "（数据：open-meteo.com）",
    ]


def test_the_city_and_the_days_are_read_in_any_order(kairos):
    expected = {
        "明天杭州": ("杭州", [8]),
        "杭州市 今天": ("杭州", [7]),
        "浙江省宁波市鄞州区的周末": ("宁波市", [9, 10]),
        "下周一 宁波": ("宁波市", [11]),
        "北京未来五天": ("北京", [7, 8, 9, 10, 11]),
        "北京这周": ("北京", [7, 8, 9, 10]),
        "１月１０号　北京": ("北京", [10]),
    }
    for words, (place, days) in expected.items():
        heading, *lines, _ = Actions.of(kairos.app).type(f"/weather {words}").splitlines()
        assert heading.startswith(place), words
        assert [line.split()[1] for line in lines] == [f"1月{day}日" for day in days], words


def test_what_cannot_be_answered_says_why(kairos, lookup):
    assert "查哪里的天气" in kairos.ask("/weather")
    assert "没找到“火星”" in kairos.ask("/weather 火星")
    assert "16 天" in kairos.ask("/weather 3月1号 杭州")
    lookup.failure = (429, {"error": True, "reason": "limit"})
    assert "太频繁" in kairos.ask("/weather 北京")


def test_the_owners_city_comes_from_the_memory_and_joins_the_brief(kairos, lookup):
    assert "℃" not in kairos.ask("/brief") and not lookup.places_asked
    kairos.ask("/remember 我妈住在北京")
    kairos.ask("/remember 我住在浙江宁波鄞州区")
    assert kairos.ask("/weather 明天").startswith("宁波市（浙江）\n明天")
    assert "今天 1月7日 晴" in kairos.ask("/brief")
    kairos.app.agenda.brief.worded()
    assert "今天 1月7日 晴" in kairos.model.requests[-1].said


def test_a_slow_weather_service_holds_up_no_other_message(kairos, lookup):
    lookup.answering.clear()
    kairos.wechat.say("/weather 杭州")
    assert kairos.ask("在吗") == "好的。"
    lookup.answering.set()
    kairos.hears("open-meteo")


def test_the_model_may_ask_for_a_city_that_outside_text_did_not_choose(kairos):
    kairos.script(call("weather", city="杭州", days=2), "明天有雨。")
    assert kairos.ask("明天杭州天气") == "明天有雨。"
    assert "小雨" in kairos.requests("chat")[-1].last
    tainted = Call("a", all_words="杭州呢", tainted=True)
    assert Actions.of(kairos.app).approval("weather", {"city": "杭州市"}, tainted) is None
    assert "楼下暗巷" in Actions.of(kairos.app).approval("weather", {"city": "楼下暗巷"}, tainted)


def test_plain_words_get_the_forecast_with_no_model_and_no_question_about_the_small_hours(assistant, lookup):
    assistant.start(model=None, weather=lookup.weather_section())
    assert assistant.ask("明天杭州天气").startswith("杭州（浙江）\n明天")


def test_a_question_about_the_weather_is_told_from_a_remark_on_it(world):
    asked = {
        "帮我查一下北京这周的天气怎么样": "北京",
        "今天天气": "",
        "天气预报": "",
        "天气 宁波": "宁波",
        "明天会下雨吗？": "",
        "杭州后天要不要带伞": "杭州",
        "上海现在多少度": "上海",
    }
    assert {words: world.read(words).requests[0].arguments["city"] for words in asked} == asked
    for words in ("今天天气真好", "这鬼天气", "你冷不冷", "我喜欢这种天气", "天气不错", "烤箱要多少度"):
        assert not world.read(words).is_a("weather"), words


def test_while_the_model_is_down_a_slow_forecast_holds_up_nothing_either(assistant, lookup):
    assistant.start(weather=lookup.weather_section()).roles["chat"] = Failure.saying(503, "busy")
    assistant.wechat.say("在吗")
    until(assistant.app.conversation.is_in_outage)
    lookup.answering.clear()
    assistant.wechat.say("明天杭州天气")
    assistant.wechat.say("/status")
    assistant.hears("待归档")
    lookup.answering.set()
    assistant.hears("open-meteo")
