"""Telling a secret, and naming it without giving it away. The sentences are model-written."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.archive.filing.local.memos import memo_title
from kairos.privacy.secrets import find, holds_secret, replaced, values_in
from kairos.text import terms

SECRETS = [
    ("幼儿园门禁 8842#，班主任电话 13800138000", "8842", "幼儿园门禁"),
    ("单元门按８８４２再按井号", "８８４２", "单元门"),
    ("8842是公司大门的", "8842", "公司大门"),
    ("楼下进门先按八八四二", "八八四二", "楼下进门"),
    ("家里WiFi：TP-Link_5G / sunflower", "sunflower", "家里WiFi"),
    ("咖啡店无线 coffeetime", "coffeetime", "咖啡店无线"),
    ("保险柜密码是我妈生日倒过来", "生日", "保险柜密码"),
    ("芝麻开门是暗号", "芝麻", "暗号"),
    ("信用卡 PIN 0713", "0713", "信用卡 PIN"),
    ("工行 6222 0212 3456 7890 123", "6222", "工行"),
    ("爸爸 11010519491231002X", "110105", "爸爸"),
    ("護照 E12345678", "12345678", "護照"),
    ("行李箱 739", "739", "行李箱"),
    ("淘宝 zhou_88 Tr0ub4dor&3", "Tr0ub", "淘宝"),
    ("garage code 4471", "4471", "garage code"),
    ("各种账号\n邮箱密码\n小猫钓鱼", "小猫钓鱼", "各种账号"),
    ("助记词 abandon ability able about above absent", "ability", "助记词"),
    ("pass1234word 是服务器的口令", "1234", "服务器的口令"),
    ("iPad 锁屏 135790", "135790", "iPad 锁屏"),
    ("仓库卷帘 1357", "1357", "仓库卷帘"),
    ("家里的网 sunshine88", "sunshine", "家里的网"),
    ("电子锁是六个八", "八", "电子锁"),
    ("2580# 妈家", "2580", "妈家"),
    ("保险柜是左三右七左二", "右七", "保险柜"),
]

# Each line is a text and, after an arrow, what must be hidden in it.
SENTENCES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()


def masked(text, wary=True):
    return replaced(text, find(text, wary), lambda value: "■")


@pytest.mark.parametrize("line", SENTENCES)
def test_in_a_message_or_a_file_only_the_secret_is_hidden(line):
    text, _, values = line.replace("\\n", "\n").partition(" => ")
    parts = [part for value in values.split(" | ") if value for part in (value[:3], value[-3:])]
    left = masked(text, wary=False)
    assert all(left.count(part) < text.count(part) for part in parts) if values else left == text


@pytest.mark.parametrize(("text", "value", "title"), SECRETS)
def test_a_secret_is_told_and_stays_out_of_the_title_and_of_the_masked_text(text, value, title):
    assert holds_secret(text)
    assert memo_title(text) == title
    assert value not in masked(text)


@pytest.mark.parametrize(
    "text",
    [
        "我的车位是 B2-117",
        "班主任电话 138 0013 8000",
        "周末记得改邮箱密码",
        "门禁卡在抽屉里",
        "取件码 8-2-3056",
        "丰巢 882913",
        "1602厨房多宽",
        "优惠码 SPRING20，昨天卡里扣了1280",
        "周六去看 2203 的阳台",
        "订单号 3829104756102938475",
        "会议室 1203，航班 MU5101，房租 3500",
        "健身卡 2026-03-01 到期，续费 1999 元",
        "宽带每月 129 元，师傅电话 13800138000",
        "菜谱：面粉 300 克，鸡蛋 2 个 https://example.com/r/123",
    ],
)
def test_an_everyday_memo_is_no_secret(text):
    assert not holds_secret(text)


def test_what_stands_beside_a_secret_can_still_be_read():
    assert masked("幼儿园门禁 8842#，班主任电话 13800138000") == "幼儿园门禁 ■，班主任电话 13800138000"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("门禁密码是车位，。\n #0189aZ", max_size=40))
def test_the_secrets_found_are_apart_and_no_title_holds_one(text):
    assert replaced(text, find(text, wary=True), str) == text
    assert not any(value in memo_title(text) and value not in masked(text) for value in values_in(text, True))


@pytest.mark.parametrize(
    ("question", "text", "answers"),
    [
        ("我车位", "车位在 B2-117", True),
        ("家里wifi密码", "Wi-Fi 密码 abc", True),
        ("门禁密码", "幼儿园门禁 8842#", True),
        ("邮箱密码", "Wi-Fi 密码 abc", False),
        ("我妈生日", "女儿生日 3月5日", False),
    ],
)
def test_a_text_answers_a_question_only_if_it_is_about_the_same_thing(question, text, answers):
    assert (terms.fit(question, text) >= terms.ENOUGH) == answers
