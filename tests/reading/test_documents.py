import base64
from contextlib import closing
from email.message import EmailMessage

import pytest

from kairos.archive.kinds import KINDS, Format, identify
from kairos.errors import Refusal, TemporaryRefusal
from kairos.reading import formats, reader
from kairos.reading.ofd import Ofd
from kairos.reading.office import read_office
from kairos.reading.slides import slides_in_stream
from tests.pictures import draw, screenshot
from tests.reading.documents import scanned, typed
from tests.reading.office_samples import (
    docx,
    epub,
    ofd_members,
    placed,
    ppt_stream,
    pptx,
    xlsx,
    zipped,
)

OFD = zipped(ofd_members(placed("批复", 20, 20)))
MP4 = b"\0\0\0\x18ftypisom"


def pages(content):
    return [(page.name, text.strip()) for page, text in zip(content.pages, content.page_texts(), strict=True)]


@pytest.mark.parametrize(
    ("data", "name", "kind", "suffix"),
    [
        (docx("合同"), "", "office", ".docx"),
        (docx("合同"), "合同.WPS", "office", ".wps"),
        (xlsx(表=[[1]]), "表.zip", "office", ".xlsx"),
        (epub(一="二"), "书.txt", "office", ".epub"),
        (OFD, "发票.pdf", "ofd", ".ofd"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><HTML>", "流水.xls", "html", ".xls"),
        ("日期\t金额\r\n".encode("utf-16"), "流水.xls", "text", ".xls"),
        (b"Subject: a\r\n b\r\nMIME-Version: 1.0\r\n\r\n", "", "mail", ".eml"),
        (MP4, "", "video", ".mp4"),
        (MP4, "录音.m4a", "other", ".m4a"),
        (zipped({"a.txt": "a"}), "a.zip", "zip", ".zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_is_known_by_its_bytes(data, name, kind, suffix):
    assert identify(data, name) == Format(kind, suffix)


@pytest.mark.parametrize(
    "line", ["停车费", "联通", "门禁 8842#", "，感时", "好！！！……——", "WiFi 密码在冰箱上"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-be"])
def test_a_file_of_one_line_reads_the_same_in_every_encoding(read, line, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert read(f"{mark}{line}".encode(encoding), "a.txt").text == line


def test_a_word_document_is_plain_text_with_its_header(read):
    content = read(docx("每月*租金[3200]_元", header="云杉物业"))
    assert pages(content) == [("正文", "每月租金[3200]_元"), ("页眉、页脚和批注", "云杉物业")]


def test_a_workbook_keeps_its_sheets_and_columns(read):
    content = read(xlsx(三月=[["项目", "备注", "金额"], ["水费", None, 35.5]], 四月=[["电费", 13800138000]]))
    assert pages(content) == [
        ("工作表「三月」", "三月\n项目\t备注\t金额\n水费\t\t35.5"),
        ("工作表「四月」", "四月\n电费\t13800138000"),
    ]


def test_a_presentation_keeps_its_slides_in_order_with_their_notes(read):
    content = read(pptx("开场", "", "结论", last_notes="留五分钟提问"))
    assert pages(content) == [("第 1 页", "开场"), ("第 2 页", ""), ("第 3 页", "结论\n留五分钟提问")]


def test_an_old_presentation_keeps_its_slides():
    assert slides_in_stream(*ppt_stream(("开场", "甲\r乙"), ("结论", "*"))) == ["开场\n甲\n乙", "结论"]


def test_a_book_keeps_its_chapters(read):
    assert pages(read(epub(春="发芽", 秋="落叶"))) == [("「春」", "春\n发芽"), ("「秋」", "秋\n落叶")]


def test_an_ofd_reads_in_the_order_of_the_page_with_its_template(read):
    label = "".join(placed(each, 5, 20 + 4 * n) for n, each in enumerate("购买方")) + placed("名称：", 12, 20)
    data = zipped(ofd_members(placed("合计", 12, 60) + placed("云杉公司", 30, 20.4), template=label))
    assert read(data).text == "购买方 名称： 云杉公司\n合计"


def test_an_ofd_gives_its_positions_custom_data_and_attached_xml():
    document = Ofd(OFD)
    [text] = document.texts(0)
    assert (text.text, text.left, text.baseline, text.object_id) == ("批复", 20, 23, "9")
    assert document.custom_data() == {"发票号码": "2401"}
    assert [root.findtext("Total") for _, root in document.embedded_xml()] == ["318.00"]


def test_a_scanned_ofd_is_read_by_ocr(read):
    members = ofd_members('<ImageObject ResourceID="p"/>')
    assert (
        read(zipped(members | {"Doc_0/Res/p.png": screenshot(["Approved"], height=300)})).text == "Approved"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_saved_page_gives_what_it_shows(read, encoding):
    html = "<title>账单</title><script>a<b</script><p>宽带<b>续费</b>&yen;<table><tr><td>三月<td>99</table>"
    assert read(html.encode(encoding), "a.html").text == "账单\n宽带续费¥\n三月\t99"


def test_a_mail_gives_its_text_once_and_its_attachments_and_names_what_it_could_not_read(read):
    mail = EmailMessage()
    mail["Subject"] = "三月发票"
    mail.set_content("请查收")
    mail.add_alternative("<p>请查收</p>", subtype="html")
    for name, data in {"发票.pdf": typed("Total 318"), "照片.rar": b"Rar!\0"}.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    content = read(mail.as_bytes(), "a.eml")
    assert pages(content)[:2] == [
        ("正文", "主题：三月发票\n请查收\n附件：发票.pdf、照片.rar"),
        ("附件 发票.pdf", "Total 318"),
    ]
    assert content.problem == "附件 照片.rar 的内容没读出来。"


def test_a_mail_that_declares_gb2312_or_nothing_is_read_as_gbk(read):
    subject = base64.b64encode("朱镕基".encode("gbk")).decode()
    mail = f"Subject: =?gb2312?B?{subject}?=\nFrom: 王老师\n"
    mail += "Content-Type: text/plain; charset=GB2312\n\n喆喆的成绩"
    assert read(mail.encode("gbk"), "a.eml").text == "主题：朱镕基\n发件人：王老师\n喆喆的成绩"


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (MP4, "", "视频的画面和声音我读不了"),
        (b"Rar!\0", "a.rar", "这种格式我读不了"),
        (docx("合同")[:200], "a.docx", "文件坏了"),
        (docx(), "a.docx", "没有读到文字"),
        (zipped({"word/document.xml": "junk"}), "a.docx", "损坏"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"), "a.xlsx", "有密码"),
        (zipped({"OFD.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "a.ofd", "损坏"),
    ],
    ids=["video", "rar", "cut", "empty", "junk", "locked", "entities"],
)
def test_what_cannot_be_read_is_kept_and_its_receipt_says_why(desk, data, name, cause):
    archive = desk.open()
    assert desk.filed(data, name).path.read_bytes() == data
    [receipt] = desk.said()
    assert receipt.startswith("已存档 #1") and cause in receipt and not archive.failed_reads()


def test_a_document_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(Refusal, match="解压后太大"):
        read_office(docx("字" * 10_000), lambda: None)
    with pytest.raises(Refusal, match="解压后太大"):
        Ofd(zipped(ofd_members(" " * 20_000))).texts(0)


@pytest.mark.parametrize(
    ("limit", "cause"), [("MOST_CPU_SECONDS", "太费时间"), ("MOST_MEMORY_BYTES", "内存太多")]
)
def test_a_child_past_a_limit_is_ended_and_the_file_is_not_tried_again(saved, monkeypatch, limit, cause):
    with closing(reader.Reader()) as reading:
        with monkeypatch.context() as patch, pytest.raises(Refusal, match=cause) as refusal:
            patch.setattr(reader, limit, 0)
            KINDS["pdf"].read(reading, saved(scanned(draw(["slow"]))), urgent=True)
        assert not isinstance(refusal.value, TemporaryRefusal)
        assert KINDS["ofd"].read(reading, saved(OFD), urgent=True).text == "批复"


def test_one_huge_part_is_refused_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(formats, "MAX_XML_BYTES", 10_000)
    with pytest.raises(Refusal, match="解压后太大"):
        Ofd(zipped(ofd_members(" " * 20_000))).texts(0)


def test_pages_past_the_searchable_length_are_not_read(read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TEXT", 6)
    assert read(typed("first", "second", "third")).text == "first\nsecond"


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_long_text_is_cut_between_two_characters(read, monkeypatch, encoding):
    text = "发票a😀金额" * 20
    for size in range(100, 114):
        monkeypatch.setattr("kairos.archive.kinds.text._ENOUGH", size)
        start = read(text.encode(encoding), "a.csv").text
        assert text.startswith(start) and 20 < len(start) < len(text)


def test_a_video_without_a_name_is_titled_as_one(desk):
    desk.open()
    assert desk.filed(MP4, "").title.endswith("日的视频")
