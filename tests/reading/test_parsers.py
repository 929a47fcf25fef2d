"""Whatever is done to a file, reading it gives text or a refusal."""

import html
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.reading.mail import parse_mail
from kairos.reading.markup import text_in_html
from kairos.reading.ofd import Ofd, text_of
from kairos.reading.office import read_office
from kairos.text.charsets import decode_text
from tests.reading.office_samples import ofd_members, placed, pptx, zipped

seeded = settings(derandomize=True, max_examples=100, deadline=None)
OFD = ofd_members(placed("甲", 1, 1) + placed("乙", 1, 5), template=placed("名称", 9, 1))
MAIL = (
    b"Subject: =?gbk?B?t6LGsQ==?=\nContent-Type: multipart/mixed; boundary=b\n\n--b\n"
    b"Content-Type: text/html; charset=utf-8\n\n<p>a&#65;</p>\n--b\n"
    b"Content-Disposition: attachment; filename*=utf-8''a.txt\n"
    b"Content-Transfer-Encoding: base64\n\nYQ==\n--b--"
)
PIECES = st.binary(max_size=4) | st.sampled_from([b"nan", b"1e999", b"../", b"<![", b'"', b"\n", b"=?x?Q?"])


@st.composite
def mutated(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(PIECES) + data[at + draw(st.integers(0, 4)) :]
    return data


@seeded
@given(
    mutated(zipped(OFD))
    | st.sampled_from(sorted(OFD)).flatmap(
        lambda name: mutated(OFD[name].encode()).map(lambda data: zipped(OFD | {name: data}))
    )
)
def test_a_damaged_ofd_gives_text_or_a_refusal(data):
    with suppress(Refusal):
        document = Ofd(data)
        assert isinstance(text_of(document.texts(0)), str)
        assert all(root.tag for _, root in document.embedded_xml()) and not list(document.pictures(0))


@seeded
@given(mutated(pptx("一", "二")))
def test_a_damaged_presentation_gives_pages_in_order_or_a_refusal(data):
    with suppress(Refusal):
        content = read_office(data, lambda: None)
        assert "".join(content.page_texts() or [content.text]) == content.text


@seeded
@given(mutated(MAIL))
def test_a_damaged_mail_gives_text_or_a_refusal(data):
    with suppress(Refusal):
        assert all(name for name, _ in parse_mail(data).attachments)


@seeded
@given(st.lists(st.text("发票<>&;#a1", min_size=1)), st.sampled_from(["p", "div", "li", "tr"]))
def test_each_block_of_a_page_is_a_line(lines, tag):
    page = "".join(f"<{tag}>{html.escape(line)}</{tag}>" for line in lines)
    assert text_in_html(page).splitlines() == lines


@seeded
@given(st.binary() | st.builds(str.encode, st.text(), st.sampled_from(["utf-8", "utf-16", "gb18030"])))
def test_decoded_text_encodes_to_the_same_bytes(data):
    decoded = decode_text(data)
    assert decoded is None or decoded.text.encode(decoded.encoding) == data


@pytest.mark.parametrize("line", ["¥1,280.00", "好的，志强，", "密码：aB3$xY9#kL2@"])
def test_utf_8_that_is_valid_gbk_too_stays_utf_8(line):
    assert decode_text(line.encode()).text == line


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("", ""),
        ("<meta charset='gbk'><p>发票</html><p>附页", "发票\n附页"),
        ("<?xml version='1.0' encoding='gbk'?><p>发票<!-- 注 --><![junk]>号", "发票号"),
        ("<font>" * 5000 + "发票", "发票"),
        ("<pre>甲\n乙</pre>丙\n丁", "甲\n乙\n丙 丁"),
    ],
    ids=["empty", "after the end", "declared", "never closed", "preformatted"],
)
def test_a_sloppy_page_loses_no_text(page, text):
    assert text_in_html(page) == text
