import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import zxingcpp
from PIL import Image

from kairos.archive.kinds import KINDS
from kairos.errors import Refusal
from kairos.reading import reader as reader_module
from kairos.reading.reader import Reader
from tests.pictures import draw, encode, screenshot
from tests.reading.documents import joined, locked, scanned, typed
from tests.waiting import until

PDF = KINDS["pdf"].read_page
IMAGE = KINDS["image"].read_page


def with_code(image, text):
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode).to_image(scale=4)
    image.paste(Image.fromarray(code), (400, 20))
    return image


@pytest.mark.parametrize("dark", [False, True])
def test_chinese_code_and_amounts_are_read_in_order(read, dark):
    lines = ["增值税发票", "get_user_by_id", "128.50"]
    assert read(screenshot(lines, dark=dark)).text.splitlines() == lines


def test_small_print_on_a_large_screen_is_read_once_beside_a_large_heading(read):
    lines = [f"invoice{7000 + row}" for row in range(19)]
    image = draw(lines, width=3840, height=2160, size=14, pitch=108)
    image.paste(draw(["Heading"], width=1000, size=150), (2000, 200))
    assert sorted(read(encode(image)).text.split()) == ["Heading", *lines]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_page_photographed_sideways_is_read(read, angle):
    assert "Invoice number" in read(encode(draw(["Invoice number"]).rotate(angle, expand=True))).text


def test_a_qr_code_is_decoded_in_an_image_and_on_a_scanned_page(read):
    image = with_code(draw(["Ticket"], height=240), "https://example.com/票?id=9")
    for data in (encode(image, "JPEG"), scanned(image)):
        assert read(data).codes == ("https://example.com/票?id=9",)


def test_a_scan_is_filed_and_found_by_its_words_and_its_qr_code(desk):
    desk.open()
    item = desk.filed(scanned(with_code(draw(["Boarding pass"], height=240), "order-4417")), "scan.pdf")
    assert item.category == "出行"
    assert desk.found("boarding") == desk.found("order-4417") == [item.id]


def test_every_page_of_a_tiff_is_read(read):
    data = encode(draw(["first page"]), "TIFF", save_all=True, append_images=[draw(["second page"])])
    assert read(data).text == "first page\nsecond page"


def test_a_pdf_gives_its_typed_and_its_scanned_pages_in_order(read):
    data = joined(typed("typed first"), scanned(draw(["scanned second"], height=400)), typed("typed third"))
    assert read(data).text == "typed first\nscanned second\ntyped third"


def test_a_text_file_reads_the_same_with_a_bom_and_crlf(read):
    assert read("\ufeff停车费\r\n发票\r\n".encode()).text == "停车费\n发票"


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"%PDF-1.4 cut short", "a.pdf", "PDF 损坏"),
        (locked(), "a.pdf", "有密码"),
        ("停車費，發票。".encode("big5"), "a.txt", "不是 UTF-8"),
    ],
    ids=["cut", "locked", "big5"],
)
def test_a_file_that_cannot_be_read_says_why(read, data, name, cause):
    with pytest.raises(Refusal, match=cause):
        read(data, name)


@pytest.fixture
def reader():
    with closing(Reader()) as reader:
        yield reader


@pytest.fixture
def children():
    """The reading processes that this test has started."""
    others = set(psutil.Process().children())
    return lambda: list(set(psutil.Process().children()) - others)


def test_the_child_leaves_when_idle_and_comes_back_when_needed(reader, saved, children, monkeypatch):
    monkeypatch.setattr(reader_module, "IDLE_SECONDS", 0.3)
    for _ in range(2):
        assert reader.read(PDF, saved(typed("hello")), urgent=True).text == "hello"
        until(lambda: not children())


def test_a_child_that_dies_in_mid_read_is_replaced(reader, saved, children):
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(reader.read, PDF, saved(typed("hello")), True)
        until(children)[0].kill()
        assert reading.result().text == "hello"


def test_a_child_that_stays_silent_is_ended_and_the_owner_is_told(reader, saved, children, monkeypatch):
    monkeypatch.setattr(reader_module, "SILENT_SECONDS", 0.001)
    with pytest.raises(Refusal, match="两次中途退出"):
        reader.read(PDF, saved(typed("hello")), urgent=True)
    assert not children()


def test_closing_ends_a_read_and_its_child(reader, saved, children):
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(reader.read, PDF, saved(typed("hello")), True)
        until(children)
        reader.close()
        with pytest.raises(Refusal, match="正在退出"):
            reading.result()
    assert not children()


def test_an_urgent_read_goes_ahead_of_those_that_wait(reader, saved, monkeypatch):
    order, release = [], threading.Event()

    def ask(child, request):
        order.append(request["path"][-1])
        release.wait(30)
        return {"text": "", "codes": [], "signals": {}, "pages": 1}

    monkeypatch.setattr(reader_module._Child, "ask", ask)
    with ThreadPoolExecutor(3) as pool:
        for waiting, name in enumerate("abc"):
            pool.submit(reader.read, PDF, saved(b"", name), name == "c")
            until(lambda waiting=waiting: order and len(reader._jobs) == waiting + 1)
        release.set()
    assert order == ["a", "c", "b"]


class Race:
    """Reads a slow file, and a quick one that arrives during its first turn. Every turn is the shortest."""

    def __init__(self, reader, saved, monkeypatch):
        self.reader, self.saved, self.monkeypatch = reader, saved, monkeypatch
        self.turns = []

    def run(self, slow, format, before_quick=lambda child: None):
        ask = reader_module._Child.ask

        def noting(child, request):
            self.turns.append(name := Path(request["path"]).name)
            until(lambda: len(self.reader._jobs) == 2 or "quick" in self.turns)
            if name == "quick" and self.turns.count(name) == 1:
                before_quick(child)
            return ask(child, request)

        self.monkeypatch.setattr(reader_module._Child, "ask", noting)
        self.monkeypatch.setattr(reader_module, "TURN_SECONDS", 0)
        with ThreadPoolExecutor() as pool:
            first = pool.submit(self.reader.read, format, self.saved(slow, "slow"), True)
            until(lambda: self.turns)
            quick = self.reader.read(IMAGE, self.saved(screenshot(["receipt"]), "quick"), True)
            return first.result().text.splitlines(), quick.text


@pytest.fixture
def race(reader, saved, monkeypatch):
    return Race(reader, saved, monkeypatch)


STATIONS = [f"station{number}" for number in range(100, 130)]


@pytest.mark.parametrize("format", [IMAGE, PDF], ids=["dense picture", "long scan"])
def test_a_slow_file_lets_a_later_picture_pass_and_is_still_read_whole(race, format):
    pages = (scanned(draw(STATIONS[at : at + 10])) for at in (0, 10, 20))
    slow = screenshot(STATIONS) if format is IMAGE else joined(*pages)
    assert race.run(slow, format) == (STATIONS, "receipt")
    assert race.turns[:2] == ["slow", "quick"]
    assert race.turns[-1] == "slow"


def test_a_paused_picture_starts_again_when_its_child_has_died(race):
    assert race.run(screenshot(STATIONS), IMAGE, lambda child: child.stop()) == (STATIONS, "receipt")


def test_a_picture_is_not_refused_for_the_memory_that_a_paused_one_holds(race, monkeypatch):
    def swell(child):
        monkeypatch.setattr(child, "_usage", lambda: (0.0, reader_module.MOST_MEMORY_BYTES + 1))

    assert race.run(screenshot(STATIONS), IMAGE, swell) == (STATIONS, "receipt")
