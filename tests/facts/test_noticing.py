from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.facts.evidence import Text
from kairos.facts.layout import laid_out, page_at
from kairos.facts.matching import matched, quote
from kairos.facts.noticing import noticed
from kairos.facts.questions import understood
from kairos.facts.reading import Reading, read
from kairos.reading.content import Content, joined, of_text

TODAY, ZONE = date(2026, 12, 31), ZoneInfo("Asia/Shanghai")


def times_in(text):
    events = noticed(read(text, TODAY), 1, "标题", TODAY, ZONE)[1]
    times = ((datetime.fromtimestamp(each.at, ZONE), each.timed) for each in events if each.at)
    return sorted(f"{at:%Y-%m-%d}" + f" {at:%H:%M}" * timed for at, timed in times)


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("１月８日（周五）下午２：３０开家长会", ["2027-01-08 14:30"]),
        ("2027 年 1 月 8 日 14:30-16:00 面试", ["2027-01-08 14:30"]),
        ("元月八号晚上七点半聚餐", ["2027-01-08 19:30"]),
        ("今晚（12月31日）8点开会", ["2026-12-31 20:00"]),
        ("Exam on 8 Jan 2027 at 2:30 pm", ["2027-01-08 14:30"]),
        ("体检\n日期：01-08 周五\n时间：08:00", ["2027-01-08 08:00"]),
        ("报名时间：1月4日至8日", ["2027-01-08"]),
        ("1月4日至8日停水", ["2027-01-04"]),
        ("保险期间：2026年4月9日0时起至2027年4月8日24时止", ["2027-04-08 23:59"]),
        ("原定1月8日的家长会改到1月9日上午9点", ["2027-01-09 09:00"]),
        (
            "12月28日 10:02\n明天9点开会\n12月30日 18:00\n后天9点考试",
            ["2026-12-29 09:00", "2027-01-01 09:00"],
        ),
        ("明天9点停电检修\n2026年12月20日", ["2026-12-21 09:00"]),
        ("妈：我1月9号回老家，你来接我一下", ["2027-01-09"]),
        ("小王：要不1月9号去爬山？也不知道天气咋样\n我：行", ["2027-01-09"]),
        ("【南方航空】您已出票：1月22日CZ3101，广州白云T2 08:00起飞。", ["2027-01-22 08:00"]),
        ("护照\n签发日期 22 3月 2017\n有效期至 21 3月 2027", ["2027-03-21"]),
        ("1月9日起停水，恢复时间另行通知", ["2027-01-09"]),
        ("今晚（12月31日）十一点半上线", ["2026-12-31 23:30"]),
        ("全季酒店 大床房\n1月9日 1晚 1月10日\n周六入住 周日离店\n联系酒店 取消", ["2027-01-09"]),
        ("评审会\n1月9日 10:00\n会议号：726 418 093\nAI纪要限时免费体验", ["2027-01-09 10:00"]),
        ("1月8日的家长会由14:00-16:00改为15:00-17:00", ["2027-01-08 15:00"]),
        ("面试从1月8日下午2点提前到上午10点", ["2027-01-08 10:00"]),
        ("面试由1月8日14:00延后至1月9日10:00", ["2027-01-09 10:00"]),
        ("1月9日MU5211航班起飞由07:45调整为09:20，到达由10:05调整为11:40", ["2027-01-09 09:20"]),
        ("周六晚上7点吃饭行不行\n周六不行\n周日晚上7点吃饭呢\n好", ["2027-01-03 19:00"]),
        ("7月8日 周三 9点开会", ["2026-07-08 09:00"]),
        ("1月9日G7次 上海虹桥08:00开 南京南09:39到 二等座\n下单时间：2026-12-30 21:14", ["2027-01-09 08:00"]),
    ],
)
def test_an_event_has_the_day_and_the_time_that_its_text_means(text, times):
    assert times_in(text) == times


@pytest.mark.parametrize(
    "text",
    [
        "【商城】1月8日10点秒杀，全场5折，回T退订",
        "您的账户异常，请于1月2日前点击 http://a.top 认证，否则冻结",
        "您的包裹已发出，预计1月3日送达",
        "您1月9日G7次列车的车票退票成功",
        "1月8日的家长会取消了",
        "支付时间：2026-12-31 09:00:01 预约服务费 3.5 元",
        "第3-5章看完，误差是1.8，早一点睡",
        "每周五下午3点开会",
        "\n".join(f"周{each} 语文 数学 体育 16:30前放学" for each in "一二三四五"),
        "血压记录\n12月29日 07:30 138/88\n12月30日 07:40 135/85\n12月31日 19:30 132/84",
        "这周六晚上有空没\n这周不行\n好的，那再约",
        "周六晚上7点一起吃饭怎么样\n没时间啊\n好的",
        "王姐，我们店1月9日下午3点店庆，还剩两个名额，有空来坐坐",
        "小敏：我跟老公1月9号去大阪，15号才回来",
        "要不1月9号去爬山？也不知道天气咋样，再说吧",
        "自2月1日起，停车费调整为每小时8元，请知悉",
        "【都市早报】动漫展将于1月9日开幕，预计三万人参加",
        "我是李总，这是新号，1月4日前把钱转到我的私人卡上",
    ],
)
def test_what_is_no_plan_of_the_owners_is_no_event(text):
    assert times_in(text) == []


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("预订成功\n1月5日\n09:00 G13 13:28\n北京南 经停站 上海虹桥\n二等座", "G13 北京南→上海虹桥"),
        ("Λ 电子保修卡\n产品名称：洗碗机\n保修期至：2029-01-01", "洗碗机 保修卡"),
        ("姓名：林悦\n性别：女 民族：汉\n公民身份号码 330106199003120428", "林悦的身份证"),
        ("@所有人各位家长好：1月8日（周五）下午2点召开家长会", "家长会 1月8日"),
        ("产品名称 海尔滚筒洗衣机\n保修截止 2029年3月1日", "海尔滚筒洗衣机 保修"),
        ("【交管12123】科目三考试已约1月9日08:30，请带身份证", "交管12123 科目三考试 1月9日"),
        ("【城南水务】本期水费58.14元，请于1月9日前缴清。", "城南水务 水费 1月9日"),
        ("修空调的李师傅：我1月9日上午10点过来", "修空调的李师傅 过来 1月9日"),
        ("读书会因讲师出差调整到1月9日14:00", "读书会 1月9日"),
        (
            "订单详情\n预约成功\n小鲸鱼游泳(万科店)\n上课时间：1月9日 10:40 教练：海星\n导航",
            "小鲸鱼游泳 上课 1月9日",
        ),
        ("1月9号前把婚假申请交给人事，要附复印件", "把婚假申请交给人事 1月9日"),
        ("【12306】1月9日D2743次兰州西站13:46开往张掖西，03车06A", "D2743 兰州西→张掖西"),
        ("出票成功\n1月15日 周五厦门-成都\n厦门航空 MF8401\n19:25 22:20", "MF8401 厦门→成都"),
        ("送货单\n品名：脐橙 件数：60", "送货单"),
        ("def main():\n    return 1", ""),
    ],
)
def test_a_title_says_who_or_what_where_and_when(text, title):
    assert noticed(read(text, TODAY), 1, "", TODAY, ZONE)[0] == title


def test_a_value_goes_with_the_label_above_it_even_past_an_empty_cell():
    cells = [[(2, 0, 40), (3, 100, 160), (2, 300, 340)], [(3, 0, 50), (3, 295, 345)]]
    content = Content("车次 检票口 座位\nG13 12A", (), {"cells": cells})
    assert laid_out(content, is_typed=False) == "车次：G13 座位：12A"


def picture(*rows):
    """Each row's phrases stand in columns of one width."""
    rows = [row.split("|") for row in rows]
    cells = [[(len(e), 200 * n, 200 * n + 10 * len(e)) for n, e in enumerate(row) if e] for row in rows]
    return Content("\n".join(" ".join(filter(None, row)) for row in rows), (), {"cells": cells})


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            of_text("体重 kg 血压 mmHg 胎心 次/分\n62.5 118/76 145"),
            "体重：62.5kg 血压：118/76mmHg 胎心：145次/分",
        ),
        (picture("舱位 CLASS|座位/SEAT", "Y|32A"), "舱位：Y 座位：32A"),
        (picture("航班|日期", "FLIGHT|DATE", "CA1234|11月22日"), "航班：CA1234 日期：11月22日"),
        (
            picture("眼别|球镜|轴位", "右|-4.75|175", "左|-5|10"),
            "眼别：右 球镜：-4.75 轴位：175\n眼别：左 球镜：-5 轴位：10",
        ),
        (picture("5.2|320", "公里|千卡", "141|86", "心率|爬升"), "公里：5.2 千卡：320\n心率：141 爬升：86"),
        (picture("く|工资条", "绩效|6,480.00", "历史|反馈"), "工资条\n绩效：6,480.00\n历史 反馈"),
        (picture("就诊医院|市儿童医院", "医生|王医生"), "就诊医院：市儿童医院\n医生：王医生"),
        (picture("南充北|成都东", "17:26|18:49"), "南充北 成都东\n17:26 18:49"),
        (picture("技术交流定在天府软件园，C区7栋", "|好的"), "技术交流定在天府软件园，C区7栋\n好的"),
        (of_text("姓名 | 工种 | 分机\n林悦 | 出纳 | 8012"), "姓名：林悦 工种：出纳 分机：8012"),
    ],
)
def test_each_value_ends_up_behind_its_own_label(content, text):
    assert laid_out(content, is_typed=False) == text


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("房租三千四，水费七百五，鸡蛋五块六一斤", ["三千四", "七百五", "五块六"]),
        ("尾款4200，连工带料260，他还欠我1500", ["4200", "260", "1500"]),
        ("1月8日16:00，万象城店", []),
        ("一共680棵，三千斤，我们一块去，千万别忘了", []),
    ],
)
def test_an_amount_needs_no_unit_and_a_count_is_none(text, amounts):
    assert read(text, TODAY).values("amount", "price") == amounts


def test_two_words_in_smaller_type_are_the_labels_of_the_two_below():
    cells = [[(2, 0, 48), (2, 390, 438)], [(2, 0, 64), (4, 390, 518)]]
    content = Content("宠物 毛色\n汤圆 橘白相间", (), {"cells": cells})
    assert laid_out(content, is_typed=False) == "宠物：汤圆 毛色：橘白相间"


@pytest.mark.parametrize(
    ("text", "what", "detail"),
    [
        ("李婷\n对了后天晚上7点半羽毛球别忘了\n城西体育馆5号场\n收到", "李婷 羽毛球", "城西体育馆5号场"),
        ("押金9600元，月租金4800元。下期租金应于1月10日前支付。2月28日合同到期。", "下期租金支付", "4800元"),
    ],
)
def test_an_event_takes_its_place_or_its_amount_from_beyond_its_sentence(text, what, detail):
    first = noticed(read(text, TODAY), 1, "", TODAY, ZONE)[1][0]
    assert (first.what, first.detail) == (what, detail)


def test_a_date_that_a_line_break_cut_is_whole_again():
    wrapped = of_text("各位家长好，本学期家长会定于1\n月8日下午2点举行。")
    assert times_in(laid_out(wrapped, is_typed=False)) == ["2027-01-08 14:00"]


def test_a_fact_knows_its_page():
    reading = read(
        laid_out(joined([of_text("封面"), of_text(""), of_text("电话 13800138000")]), is_typed=True), TODAY
    )
    assert page_at(reading.text, reading.of("phone")[0].start) == 3


_PIECES = "1 月 日 31 2月30日 0000年 9999-12-31 24点 99:99 周五 明天 下周 至 前 ( ) ： , 。 \n "
_PIECES += "G13 上海 北京 ¥ 取件码 改到 二等座 几点 在哪 多少 ß İ ㎡ \\ [ \0"
_TEXTS = st.lists(st.sampled_from([*_PIECES.split(" "), " "]), max_size=25).map("".join)


@given(_TEXTS, _TEXTS)
def test_whatever_is_found_stands_in_the_text(text, asked):
    reading = read(laid_out(of_text(text), is_typed=False), TODAY)
    assert all(0 <= each.start < each.end <= len(reading.text) for each in reading.facts)
    noticed(reading, 1, "", TODAY, ZONE)
    matches = matched(understood(asked, TODAY), [Text(reading, Reading("", ()))])[1]
    for fact in (each for match in matches for each in match.facts):
        assert quote(reading, fact, 40).strip("…") in " ".join(reading.text.split())


@pytest.mark.parametrize(
    "decided",
    [
        "决定：小闵做礼盒打样，1月10日前；老柯修磨豆机，1月5日前。",
        "1月10日前，小闵做礼盒打样，1月5日前，老柯修磨豆机。",
        "小闵做礼盒打样（1月10日前）\n老柯修磨豆机（1月5日前）",
    ],
)
def test_a_deadline_in_minutes_is_named_for_its_task(decided):
    events = noticed(read(f"店长例会纪要\n{decided}\n其余未定。", TODAY), 1, "标题", TODAY, ZONE)[1]
    assert [each.what for each in events] == ["老柯修磨豆机", "小闵做礼盒打样"]


@pytest.mark.parametrize(
    "stamp", ["12月28日15:20", "12-2815:20", "12月28日 周一 15:20", "12 月 28 日 下午3:20"]
)
def test_a_relative_day_counts_from_a_stamp_however_it_is_spaced(stamp):
    assert times_in(f"{stamp}\n明天下午4点前交回执") == ["2026-12-29 16:00"]


@pytest.mark.parametrize(
    ("last", "times"),
    [
        ("周六聚餐我晚点，周六晚上7点到", ["2027-01-02 18:30"]),
        ("吃饭改到周日晚上6点", ["2027-01-03 18:00"]),
        ("周六上午9点还有考试", ["2027-01-02 09:00", "2027-01-02 18:30"]),
    ],
)
def test_a_chat_about_one_dinner_gives_one_event(last, times):
    said = ("周六晚上一起吃饭吧", "好啊，周六晚上6点半，川味居", last)
    assert times_in("\n".join(f"同事 12月30日 18:0{n}\n{each}" for n, each in enumerate(said))) == times


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("1月8日14:00-16:30开会", "01-08 16:30"),
        ("1月8日下午2点到2点半面试", "01-08 14:30"),
        ("1月9日Z7次 硬卧 北京站21:00开，06:39到上海站", "01-10 06:39"),
        ("1月5日\n09:00 G13 13:28\n北京南 上海虹桥\n二等座", "01-05 13:28"),
        ("全季酒店大床房，1月5日入住，1月7日离店", "01-07 23:59"),
        ("1月8日14:00开会，16:00考试", None),
    ],
)
def test_an_event_ends_when_its_text_says(text, end):
    [event] = noticed(read(text, TODAY), 1, "", TODAY, ZONE)[1]
    assert (f"{datetime.fromtimestamp(event.until, ZONE):%m-%d %H:%M}" if event.until else None) == end


def answer_in(text, asked, title=""):
    reading = read(text, TODAY)
    verdict, matches = matched(understood(asked, TODAY), [Text(reading, Reading(title, ()))])
    return [reading.value(each) for each in matches[0].facts] if verdict == "answer" else []


@pytest.mark.parametrize(
    ("text", "asked", "values"),
    [
        ("爸爸血压160 100", "我的血压多少", []),
        ("爸爸血压160 100", "告诉我血压多少", ["160"]),
        ("小满鞋码34", "我鞋码多少", []),
        ("小满鞋码34，我的鞋码38", "我鞋码多少", ["38"]),
        ("空腹血糖6.1", "我的血糖多少", ["6.1"]),
        ("聚餐的餐费请于1月6日17:00前交给小李", "聚餐几点", []),
        ("请于1月6日17:00前交餐费360元", "聚餐几点", []),
        ("请于1月6日17:00前交餐费360元", "餐费几点前交", ["17:00"]),
        ("存折不在床头柜了，在保险柜", "存折放哪了", ["保险柜"]),
        ("原定上午9:30的复诊因故停诊，改至14:00", "复诊几点", ["14:00"]),
        ("门店促销期间销售收入合计1280万元", "门店促销卖多少钱", []),
    ],
)
def test_a_like_things_value_is_no_answer(text, asked, values):
    assert answer_in(text, asked) == values


def test_a_title_says_whose_a_number_is():
    text = "公民身份号码 110105201803120428"
    assert answer_in(text, "我的身份证号多少", "身份证")
    assert not answer_in(text, "我的身份证号多少", "小满身份证")


def test_a_time_that_was_turned_down_and_an_advert_below_a_ticket_are_no_events():
    chat = "1月11日上午10点来复诊可以吗？\n周一不行，周四呢\n那给您约1月14日18:15"
    assert times_in(chat) == ["2027-01-14 18:15"]
    ticket = of_text("话剧《茶馆》\n1月17日 14:30\n取票码 82046619\n猜你喜欢\n相声大会 1月30日")
    assert times_in(laid_out(ticket, is_typed=False)) == ["2027-01-17 14:30"]


def test_in_a_table_the_value_is_the_one_in_the_things_own_row():
    rows = "日期：1月21日 教室：301 科目：数学\n日期：1月22日 教室：302 科目：英语"
    assert answer_in(rows, "数学是哪天") == ["1月21日"]
