"""Work that must not grow with the size that a file claims, or with the length of its text."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from PIL import Image

from kairos.archive.kinds.pdf import read_pdf
from kairos.archive.search import index
from kairos.errors import Refusal
from kairos.reading import formats
from kairos.reading.ocr import lines as ocr
from tests.reading.documents import scanned, typed


@pytest.mark.parametrize("size", [(14400, 768), (768, 14400), (14400, 14400), (14400, 3)])
def test_a_huge_pdf_page_reaches_ocr_at_a_bounded_size(tmp_path, monkeypatch, size):
    seen = []
    monkeypatch.setattr(ocr, "read_rows", lambda image, progress: seen.append(image.size) or [])
    (tmp_path / "a.pdf").write_bytes(typed("", size=size))
    read_pdf(tmp_path / "a.pdf", 0, lambda: None)
    [(width, height)] = seen
    assert width <= 6001 and width * height < 16_100_000


def test_a_scan_whose_picture_is_past_the_limit_is_not_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_PIXELS", 9999)
    (tmp_path / "a.pdf").write_bytes(scanned(Image.new("RGB", (100, 100))))
    with pytest.raises(Refusal, match="图太大"):
        read_pdf(tmp_path / "a.pdf", 0, lambda: None)


def test_a_note_does_not_index_the_text_again(desk, monkeypatch):
    archive = desk.open()
    desk.filed("很长的正文" * 2000)
    indexed, grams = [], index._grams
    monkeypatch.setattr(index, "_grams", lambda text: indexed.append(len(text)) or grams(text))
    archive.edit.annotate(1, "已报销")
    assert max(indexed) < 1000 and desk.found("已报销 正文") == [1]


words = st.text("发票ab-c", max_size=8)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(body=words, labels=st.lists(words, min_size=1, max_size=6))
@example(body="一丁", labels=["".join(map(chr, range(0x4E00, 0x5200))), ""])
def test_changing_labels_leaves_the_index_as_if_it_were_written_afresh(db, body, labels):
    with db.write() as connection:
        run = connection.exec_driver_sql
        run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, archive_fts, instance)")
        index.put(connection, 1, body=[body])
        for each in labels:
            index.put(connection, 1, labels=[each])
        index.put(connection, 2, labels=labels[-1:], body=[body])
        changed, afresh = (run("SELECT term FROM terms WHERE doc = ?", (each,)).all() for each in (1, 2))
        assert changed == afresh
        index.drop(connection, 1)
        index.drop(connection, 2)
        assert not run("SELECT term FROM terms").all()
        run("INSERT INTO archive_fts(archive_fts) VALUES ('integrity-check')")
