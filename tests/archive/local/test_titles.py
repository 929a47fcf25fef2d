import pytest

from kairos.archive.filing.local.categories import BILL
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
