"""The files in a zip or a mail become items."""

import io
import json
from email.message import EmailMessage

import pytest
from PIL import Image

from kairos.archive.kinds.mail import MAIL
from kairos.archive.kinds.zip import ZIP, Unpacked
from kairos.reading import formats
from tests import daemon
from tests.bills.samples import zipped


def mail(*files):
    message = EmailMessage()
    message["Subject"] = "十二月的发票"
    message.set_content("见附件")
    for name, data in files:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def test_each_file_gets_its_own_receipt_and_a_second_sending_adds_nothing(assistant):
    in_gbk = zipped(("AAAA/BBBB.txt", "一"), ("../b.txt", "二"), ("__MACOSX/._b.txt", "x"), ("empty.txt", ""))
    data = in_gbk.replace(b"AAAA", "发票".encode("gbk")).replace(b"BBBB", "停车".encode("gbk"))
    assistant.start(model=None).wechat.send_file(data, "1.zip")
    assert "里面的 empty.txt 没取出来：文件是空的" in assistant.hears("已存档 #3").text
    assistant.hears("已存档 #1"), assistant.hears("已存档 #2")
    assistant.wechat.send_file(data, "2.zip")
    assistant.hears("已存档过 #3")
    assert [each.name for each in assistant.app.archive.browse()] == ["1.zip", "b.txt", "停车.txt"]


def test_a_mail_gives_its_attachments_and_those_of_its_zips_but_no_logo():
    Image.new("RGB", (120, 40)).save(logo := io.BytesIO(), "png")
    data = mail(
        ("logo.png", logo.getvalue()), ("a.txt", b"1"), ("b.zip", zipped(("c.txt", "2"), ("C.txt", "3")))
    )
    assert Unpacked.of(MAIL, data).files == [("a.txt", b"1"), ("c.txt", b"2"), ("C.txt", b"3")]


def nested(depth):
    return zipped(("inner.zip", nested(depth - 1)) if depth > 1 else ("a.txt", "1"))


def locked():
    data = bytearray(nested(1))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped(*((f"{each}.txt", "1") for each in range(101))), "上限 100 个"),
        (zipped(("a.txt", "1" * 700_000), ("b.zip", zipped(("b.txt", "2" * 700_000)))), "共 1 MB"),
        (nested(4), "不止 3 层"),
        (locked(), "有密码"),
        (nested(1)[:-30], "损坏"),
    ],
    ids=["count", "size", "depth", "password", "damage"],
)
def test_past_a_limit_nothing_is_taken_out_and_the_cause_is_named(data, cause, monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 2**20)
    unpacked = Unpacked.of(ZIP, data)
    assert not unpacked.files and cause in unpacked.problems[0]


def test_add_waits_for_the_files_inside_and_prints_each(home, tmp_path):
    (file := tmp_path / "a.eml").write_bytes(mail(("b.zip", nested(2))))
    daemon.configure(home)
    lines = map(json.loads, daemon.kairos(home, "add", "--json", file).stdout.splitlines())
    assert [(each["id"], each["source"]) for each in lines] == [(1, f"{file}/a.txt"), (2, str(file))]
