from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.when.future import length_of, read

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2027, 1, 6, 12, tzinfo=ZONE)  # a Wednesday


def table(text):
    return [tuple(cell.strip() for cell in line.split("|")) for line in text.strip().splitlines()]


def shown(moment):
    return f"{moment:%Y-%m-%d %H:%M:%S}".removeprefix("2027-").removesuffix(":00")


ONCE = """
明天下午三点 | 01-07 15:00
明儿一早 | 01-07 08:00
明早7点半 | 01-07 07:30
明天9点 | 01-07 09:00
明天 03:00 | 01-07 03:00
明天 3pm | 01-07 15:00
後天晚上８：３０ | 01-08 20:30
大后天中午一点一刻 | 01-09 13:15
今晚12点 | 01-07 00:00
今晚1点 | 01-07 01:00
今晚一点 | 01-07 01:00
一个钟之后 | 01-06 13:00
半个钟后 | 01-06 12:30
明天凌晨12点半 | 01-07 00:30
明天24点 | 01-08 00:00
3点 | 01-06 15:00
一点 | 01-06 13:00
差十分四点 | 01-06 15:50
下午两点零五 | 01-06 14:05
下午3点到5点 | 01-06 15:00
14时20分30秒 | 01-06 14:20:30
凌晨2点 | 01-07 02:00
周五晚 | 01-08 20:00
明天的这个时候 | 01-07 12:00
明天下午 3 点 30 分 | 01-07 15:30
三天内 | 01-09 09:00
万圣节 | 10-31 09:00
礼拜六 | 01-09 09:00
周三 | 01-13 09:00
周三晚上 | 01-06 20:00
周三上午10点 | 01-13 10:00
周五十点 | 01-08 10:00
周五10点 | 01-08 10:00
周5 10点 | 01-08 10:00
下周一下午三点 | 01-11 15:00
下下个星期天 | 01-24 09:00
下周的周二 | 01-12 09:00
这周末 | 01-09 09:00
10分钟后 | 01-06 12:10
一个半小时后 | 01-06 13:30
1.5小时以后 | 01-06 13:30
半个钟头后 | 01-06 12:30
过一刻钟 | 01-06 12:15
两小时二十分钟之后 | 01-06 14:20
一分半后 | 01-06 12:01:30
30min后 | 01-06 12:30
一百二十天后 | 05-06 09:00
三天后的下午4点 | 01-09 16:00
两周后 | 01-20 09:00
半个月后 | 01-21 09:00
一年半后 | 2028-07-06 09:00
3个工作日后 | 01-11 09:00
下个工作日 | 01-07 09:00
月底 | 01-31 09:00
下个月底 | 02-28 09:00
下月初 | 02-01 09:00
3月中 | 03-15 09:00
年底 | 12-31 09:00
明年初 | 2028-01-01 09:00
下个月5号 | 02-05 09:00
5号 | 02-05 09:00
2月29日 | 2028-02-29 09:00
二〇二八年三月八日 | 2028-03-08 09:00
1月9日 周六 15:00 | 01-09 15:00
1月9日（周六）15:00 | 01-09 15:00
3.8 | 03-08 09:00
2027/3/8 14:00 | 03-08 14:00
2027-01-08T03:00:00 | 01-08 03:00
2027-01-08T09:00:00+08:00 | 01-08 09:00
2027-01-08T01:00:00.000Z | 01-08 09:00
2027-01-08T09:00:00-05:00 | 01-08 22:00
2027-01-08T09:00-05:00 | 01-08 22:00
下个月最后一个周五 | 02-26 09:00
除夕 | 02-05 09:00
今年除夕晚上8点 | 02-05 20:00
周五晚上8.30 | 01-08 20:30
腊月三十 | 02-05 09:00
大年初二 | 02-07 09:00
正月十五 | 02-20 09:00
农历八月十五 | 09-15 09:00
闰五月初一 | 2028-06-23 09:00
清明节 | 04-05 09:00
冬至 | 12-22 09:00
国庆节前一天 | 09-30 09:00
感恩节 | 11-25 09:00
明天下午3点提前半小时 | 01-07 14:30
"""


@pytest.mark.parametrize(("text", "expected"), table(ONCE))
def test_a_phrase_names_its_time(text, expected):
    reading = read(text, NOW)
    assert (shown(reading.at), reading.repeat, reading.before + reading.after) == (expected, None, "")


REPEATS = """
每天早上7点40 | 01-07 07:40, 01-08 07:40
每晚十点 | 01-06 22:00, 01-07 22:00
每天早上8点和晚上8点 | 01-06 20:00, 01-07 08:00, 01-07 20:00
每天8点、14点 | 01-06 14:00, 01-07 08:00
每周日晚上8点 | 01-10 20:00, 01-17 20:00
每周五下午 | 01-08 15:00, 01-15 15:00
每周五晚上12点 | 01-09 00:00, 01-16 00:00
每周一三五八点 | 01-08 08:00, 01-11 08:00, 01-13 08:00
每周二、四 18:00 | 01-07 18:00, 01-12 18:00
每周1,3,5 8点 | 01-08 08:00, 01-11 08:00, 01-13 08:00
每周二和周四 | 01-07 09:00, 01-12 09:00
周一到周五9点 | 01-07 09:00, 01-08 09:00, 01-11 09:00
每周末 | 01-09 09:00, 01-10 09:00, 01-16 09:00
每两周的周一 | 01-11 09:00, 01-25 09:00
隔周周五 | 01-08 09:00, 01-22 09:00
每隔一天 | 01-07 09:00, 01-09 09:00
每3天晚上8点 | 01-06 20:00, 01-09 20:00
每月31号 | 01-31 09:00, 02-28 09:00, 03-31 09:00, 04-30 09:00
每月底 | 01-31 09:00, 02-28 09:00
每个月最后一天 | 01-31 09:00, 02-28 09:00
每月月底前两天 | 01-29 09:00, 02-26 09:00
每月1号和15号 | 01-15 09:00, 02-01 09:00
每月15 | 01-15 09:00, 02-15 09:00
每3个月的10号 | 01-10 09:00, 04-10 09:00
每月第一个周一 | 02-01 09:00, 03-01 09:00
每月最后一个工作日 | 01-31 09:00, 02-26 09:00
每年2月29日 | 02-28 09:00, 2028-02-29 09:00
每年母亲节 | 05-09 09:00, 2028-05-14 09:00
每年农历八月十五 | 09-15 09:00, 2028-10-03 09:00
每年农历五月初一 | 06-05 09:00, 2028-05-24 09:00, 2029-06-12 09:00
每年农历闰五月初一 | 06-05 09:00, 2028-06-23 09:00, 2029-06-12 09:00
农历每月初一十五 | 01-08 09:00, 01-22 09:00, 02-06 09:00
每小时 | 01-06 13:00, 01-06 14:00
每隔一个半小时 | 01-06 13:30, 01-06 15:00
0 20 * * 0 | 01-10 20:00, 01-17 20:00
0 20 * * 7 | 01-10 20:00, 01-17 20:00
0 9 * * 1-5 | 01-07 09:00, 01-08 09:00, 01-11 09:00
cron: 0 9 * * FRI-SUN | 01-08 09:00, 01-09 09:00, 01-10 09:00, 01-15 09:00
0 9 12 * 5 | 01-08 09:00, 01-12 09:00, 01-15 09:00
*/20 * * * * | 01-06 12:20, 01-06 12:40
"""


def occurrences(reading, count):
    found = [reading.at.timestamp()]
    while len(found) < count:
        found.append(reading.repeat.after(found[-1], ZONE))
    return [datetime.fromtimestamp(each, ZONE) for each in found]


@pytest.mark.parametrize(("text", "expected"), table(REPEATS))
def test_a_repeat_names_its_times(text, expected):
    reading = read(text, NOW)
    assert ", ".join(map(shown, occurrences(reading, expected.count(",") + 1))) == expected
    assert reading.before + reading.after == ""


def test_working_days_follow_the_official_calendar_and_else_the_week():
    def days(now, count):
        return [f"{each:%m-%d}" for each in occurrences(read("每个工作日9点", now), count)]

    assert days(datetime(2026, 9, 30, tzinfo=ZONE), 5) == ["09-30", "10-08", "10-09", "10-10", "10-12"]
    assert days(datetime(2080, 9, 30, tzinfo=ZONE), 6) == [
        "09-30",
        "10-01",
        "10-02",
        "10-03",
        "10-04",
        "10-07",
    ]


ASKED = """
明天3点 | 凌晨3点还是下午3点
每天6点 | 早上6点还是下午6点
上午9点 | 已经过了
今天上午9点 | 已经过了
1月6日 09:00 | 已经过了
昨天 | 已经过了
这周一 | 已经过了
2026-01-08T09:00 | 2026年1月8日 09:00 已经过了
下周 | 哪一天
三月 | 哪一天
每周 | 周几
每月 | 几号
明天凌晨 | 几点
两三天后 | 多久
八月十五 | 农历还是公历
1月9日周五 | 对不上
周一和周三 | 不止一个
2月30日 | 没有
每年2月30日 | 没有
13月1日 | 没有
明天25点 | 没有
明天8点70分 | 没有
上午15点 | 24 小时制
每10秒 | 最短
9999年1月1日 | 太远
春节后 | 拿不准
明天到周五 | 拿不准
从明天起每天8点 | 拿不准
晚上8点 每天吃药 | 拿不准
周二 3月2日 | 拿不准
春节后第一个工作日 | 拿不准
明天 9.30 开会 | 拿不准
晚上8 吃药 | 拿不准
tomorrow 9pm | 拿不准
周五或周六 | 拿不准
每天9点，周末除外 | 拿不准
9点到18点每小时 | 拿不准
下午3点 明天 开会 | 拿不准
晚上8点 吃药 每天 | 拿不准
纽约时间明天9点 | 拿不准
每季度最后一天 | 哪一天
61 9 * * * | 有误
0 9 30 2 * | 永远不会
"""


@pytest.mark.parametrize(("text", "question"), table(ASKED))
def test_a_past_unclear_or_impossible_time_is_asked_about(text, question):
    with pytest.raises(Refusal, match=question):
        read(text, NOW)


SENTENCES = """
周五一起吃饭 | 01-08 09:00 | 一起吃饭
每周五日报 | 01-08 09:00 | 日报
明天9点 订周五下午3点的票 | 01-07 09:00 | 订周五下午3点的票
去3号楼取件 明天10点 | 01-07 10:00 | 去3号楼取件
晚上8点两片药 | 01-06 20:00 | 两片药
明天10点整理房间 | 01-07 10:00 | 整理房间
明天10点 20个包裹 | 01-07 10:00 | 20个包裹
明天 3号线 | 01-07 09:00 | 3号线
明天提醒我下午3点开会 | 01-07 15:00 | 开会
明天9点 每周例会 | 01-07 09:00 | 每周例会
明天9点 到3号楼 | 01-07 09:00 | 到3号楼
明早8点 下午3点半的高铁 | 01-07 08:00 | 下午3点半的高铁
明天11点点外卖 | 01-07 11:00 | 点外卖
2月14日 情人节 买花 | 02-14 09:00 | 情人节 买花
周五晚饭订位 | 01-08 09:00 | 晚饭订位
周五前台取件… | 01-08 09:00 | 前台取件…
周五之前交ＰＰＴ | 01-08 09:00 | 交ＰＰＴ
"""


@pytest.mark.parametrize(("text", "expected", "rest"), table(SENTENCES))
def test_the_words_around_a_phrase_are_left_as_written(text, expected, rest):
    reading = read(text, NOW)
    assert (shown(reading.at), (reading.before + reading.after).strip()) == (expected, rest)


@pytest.mark.parametrize(
    "text", ["", "交房租", "晚一点", "买一点菜", "坐2号线", "十分重要", "打8.5折", "v1.2"]
)
def test_words_that_only_look_like_a_time_are_none(text):
    assert read(text, NOW) is None


def test_the_night_runs_on_past_midnight():
    assert shown(read("今晚1点", NOW.replace(hour=0, minute=20)).at) == "01-06 01:00"
    assert shown(read("早上8点", NOW.replace(hour=22)).at) == "01-07 08:00"


def test_hours_ahead_are_real_hours_across_daylight_saving():
    eve = datetime(2027, 3, 14, 1, tzinfo=ZoneInfo("America/New_York"))
    assert shown(read("两小时后", eve).at) == "03-14 04:00"


def test_a_bare_length_is_read_as_one():
    assert [length_of(each) for each in ("一个半小时", "２天", "明天")] == [
        timedelta(hours=1.5),
        timedelta(2),
        None,
    ]


MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2029, 1, 1), timezones=st.just(ZONE))
PIECES = (
    "每 每隔 隔 天 周 个 月 年 号 日 点 分 半 后 前 下 上 这 初 底 第 最后一 到 和 、 的 "
    ": - / . * 0 1 2 9 12 31 99 2027 "
    "999999 一 二 两 五 十 廿 零 百 闰 农历 明天 今晚 下午 凌晨 小时 工作日 除夕 "
    "清明 提前 差 刻 末 t z +08:00 pm ٣"
)


@settings(max_examples=1500)
@given(st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=8).map("".join), MOMENTS)
def test_any_text_gives_a_coming_time_a_question_or_nothing(text, now):
    try:
        reading = read(text, now)
    except Refusal:
        return
    if reading:
        assert reading.at > now if reading.timed else reading.at.date() >= now.date()
    if reading and reading.repeat:
        following = reading.repeat.after(reading.at.timestamp(), ZONE)
        assert following is None or following > reading.at.timestamp()


def chinese(value):
    tens, units = divmod(value, 10)
    return ("", "十", "二十", "三十", "四十", "五十")[tens] + "零一二三四五六七八九"[units] * bool(
        units or not tens
    )


@settings(max_examples=300)
@given(MOMENTS, st.integers(24 * 60, 360 * 24 * 60), st.sampled_from([str, chinese]))
def test_a_time_written_out_reads_back(now, minutes, write):
    at = (now + timedelta(minutes=minutes)).replace(second=0, microsecond=0)
    period = ("凌晨", "上午", "下午", "晚上")[at.hour // 6]
    text = f"{write(at.month)}月{write(at.day)}号{period}{write(at.hour % 12 or 12)}点{write(at.minute)}分"
    assert read(text, now).at == read(at.isoformat(), now).at == at


@given(MOMENTS, st.sampled_from([text for text, _ in table(REPEATS)]), st.floats(0, 0.999))
def test_the_next_occurrence_is_the_same_from_anywhere_before_it(now, text, share):
    reading = read(text, now)
    for earlier, later in pairwise(each.timestamp() for each in occurrences(reading, 3)):
        assert reading.repeat.after(earlier + share * (later - earlier), ZONE) == later


def test_morning_and_evening_share_one_hour():
    assert read("每天早晚八点 吃药", NOW).repeat.clocks == (8 * 3600, 20 * 3600)
