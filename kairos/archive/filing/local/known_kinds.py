"""The kinds of thing that code knows by name, for filing rules and for search."""

import re
from dataclasses import dataclass

from kairos.archive.filing.local import categories
from kairos.text.patterns import regex


@dataclass(frozen=True)
class Kind:
    """What a word such as 发票 means."""

    category: str = ""
    """The starter category that such an item fits."""
    signs: tuple[str, ...] = ()
    """For a part of that category, words that such an item bears."""
    file_kind: str = ""
    marks: tuple[str, ...] = ()
    """Words that only the thing itself bears, where others speak of its signs, as a lease does of 付款."""


def _part_of(category: str, signs: str, marks: str = "") -> Kind:
    return Kind(category, tuple(signs.split()), marks=tuple(marks.split()))


_ON_A_TRAIN = "车次 检票 一等座 二等座 商务座 硬座 硬卧 软座 软卧 车厢 列车 12306"
_PAID = "支付成功 付款成功 交易成功 已支付 支付时间 付款时间 交易时间 交易单号 商户单号 收单机构 实付"
_KINDS = {
    "代码笔记|代码片段|源代?码|代码|编程|程序": Kind(categories.CODE),
    "报错(?:日志|信息)?|错误(?:日志|信息|提示)?|异常|日志|bug": Kind(categories.ERROR),
    "票据账单|票据|账单|单据": Kind(categories.BILL),
    "(?:电子|增值税)?发票": _part_of(
        categories.BILL, "发票 invoice 价税合计", "发票号 发票代码 发票联 价税合计 开票日期 invoice"
    ),
    "(?:购物|超市)?小票": _part_of(
        categories.BILL, "小票 收银 找零 实收 惠顾 欢迎光临 欢迎再次 receipt cashier"
    ),
    "收据": _part_of(categories.BILL, "收据 receipt", "今收到 兹收到 收款事由 收据号 收款收据 receipt"),
    "转账(?:记录|凭证)?": _part_of(categories.BILL, "转账", "转账成功 转账时间 转账单号 转账金额 转账给"),
    "(?:付款|支付|消费)(?:记录|凭证)?": _part_of(categories.BILL, "支付 付款 交易", _PAID),
    "工资条": _part_of(categories.BILL, "工资 实发"),
    "(?:微信)?聊天(?:记录)?|对话": Kind(categories.CHAT),
    "出行|行程|旅行|旅游": Kind(categories.TRAVEL),
    "火车票|高铁票|动车票": _part_of(categories.TRAVEL, f"火车 高铁 动车 铁路 {_ON_A_TRAIN}"),
    "车票": _part_of(categories.TRAVEL, f"车票 {_ON_A_TRAIN}"),
    "飞?机票|登机牌|航班(?:信息)?": _part_of(categories.TRAVEL, "机票 航班 登机 值机 航站楼 flight boarding"),
    "酒店(?:订单|预订)?": _part_of(categories.TRAVEL, "酒店 入住 民宿 hotel"),
    "(?:购物|网购)?订单|购物|网购|商品": Kind(categories.SHOPPING),
    "快递(?:单|信息)?|物流(?:信息)?": _part_of(categories.SHOPPING, "快递 物流 运单 取件码"),
    "文章资料|文章|资料": Kind(categories.ARTICLE),
    "图表数据|数据图表?|统计图|图表|表格": Kind(categories.CHART),
    "表情包?|梗图": Kind(categories.STICKER),
    "照片|相片": Kind(categories.PHOTO),
    "pdf": Kind(file_kind="pdf"),
    "链接|网页|网址": Kind(file_kind="link"),
    "视频|录像": Kind(file_kind="video"),
    "图片?": Kind(file_kind="image"),
}
_ANY = regex("|".join(f"(?:{pattern})" for pattern in _KINDS))


def kind_called(name: str) -> Kind | None:
    return next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, name)), None)


def kinds_named_in(folded: str) -> list[Kind]:
    """A lone 图 is left out, since it ends too many words."""
    names = (name for name in _ANY.findall(folded) if len(name) > 1)
    return list(dict.fromkeys(filter(None, map(kind_called, names))))
