import pytest

from kairos.archive.filing.local.categories import BILL, CHAT
from kairos.archive.filing.local.memos import memo_title
from kairos.archive.filing.local.titles import title_of
from kairos.reading.content import Content


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        ("09:41|账单详情 全部账单|望湖宾馆|-99.00|交易成功|付款方式 储蓄卡", "望湖宾馆"),
        ("返回 订单详情|京东|支付成功|商品名称：降噪耳机", "降噪耳机"),
        ("交易详情", "交易详情"),
    ],
)
def test_a_screenshot_is_not_named_after_its_apps_top_bar(lines, title):
    assert title_of(Content(lines.replace("|", "\n"), (), {"headings": []}), "IMG_1.png", BILL) == title


@pytest.mark.parametrize(
    "lines",
    [
        "张伟|2026年12月30日 10:21|在吗||张伟|2026年12月30日 10:22|瓷砖选哪一款比较好",
        "张伟 2026-12-30 10:21|瓷砖选哪一款比较好|李娜 2026-12-30 10:22|灰色的",
        "张伟：在吗|李娜：在的|张伟：瓷砖选哪一款比较好",
        "[10:21] 张伟：在吗|[10:22] 李娜：在的|[10:23] 张伟：瓷砖选哪一款比较好",
        "阳光小区装修群(28)|昨天 下午3:05|张伟|瓷砖选哪一款比较好|今天 09:12|好的",
    ],
)
def test_a_chat_is_named_after_its_first_real_message(lines):
    text = lines.replace("|", "\n")
    assert title_of(Content(text, (), {}), "IMG_1.png", CHAT) == memo_title(text) == "瓷砖选哪一款比较好"


@pytest.mark.parametrize(
    "lines", ["姓名：张伟|单位：青禾文化传播有限公司", "起床 7:00|出门 8:00|记得带上体检的报告单"]
)
def test_a_form_or_a_timetable_is_no_chat(lines):
    assert memo_title(lines.replace("|", "\n")) == lines.partition("|")[0]
