"""Questions answered and events noticed with no model, through the real app's chat.

    python -m scripts.bench facts [FOLDER]

With no folder it plays each batch in `data/facts`, and then times answers among 100,000 items.

A folder holds any number of `*.jsonl` files, such as `texts.jsonl`, `pictures.jsonl` and `absent.jsonl`, with
one JSON object on each line. A line is an **item** that the owner sends, if it has one of these:

    text     A message that is forwarded or pasted. One that starts with 记一下 is a dictated memo.
    file     A picture or a document. Its path is from the folder, or from the folder's parent.
    html     A page that Chromium draws as a phone's screenshot, 390 CSS pixels wide and as long as it is.
             Use inline styles and no outside resources.

An item may also have:

    id               Its name in the list of misses.
    now              When it arrives, in ISO form. The default is 2026-12-31T10:00+08:00, a Thursday.
    home             A household's name. Each household has its own archive; by default there is one.
    events           What the owner must attend or act by: [{"when": "2027-01-05T09:00", "what": "…"}].
                     `when` has no time if the item gives none. A range counts by its start, and a
                     deadline or an expiry by its end. `what` is only for the reader.
                     **An empty list says that it deserves no offer**: an advert, a scam, a payment, a past
                     thing. Without the field, its events are not scored.
    optional_events  In the same form. They count neither way, as a delivery estimate or a check-out.
    questions        [{"ask": "去上海的车几点", "answer": "09:00"}]. `answer` is the shortest right value,
                     as the item prints it, or a list of which any one will do. A single question may
                     instead stand on the line itself, as `ask` and `answer`.

A line with `ask` and no item, or a question whose `answer` is null, asks about **what is absent**. The best
of these resemble something that is there: another city's train, another bank's bill. Such a line may have
`now` and `home` too.

A household's items are sent in the order of `now`. Its questions are asked afterwards, so that every item is
a distractor: each must make sense by itself, among all of them. Where more than a week passes between two
items, the earlier ones' questions are asked first.

An event is right if one line of the receipt has its `M月D日` and, if it has a time, its `HH:MM` (24:00 is
23:59). An item gets an offer if its receipt asks about an event. An answer is right if the reply holds the
value and has at most 200 characters; width, case, blanks, thousands' commas, leading zeros and the spelling
of a date do not count. It is not found if it says 没有找到. **Any other reply that cites a source is a wrong
value**, even a quoted line, and so is one to a question about what is absent. A line that is quoted after
没有找到 is neither right nor wrong, and is counted apart.
"""

import json
import re
import shutil
import statistics
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

import time_machine

from kairos.app import App
from kairos.archive.search import index
from kairos.archive.storage.items import items, readings
from kairos.config import Home, ModelSettings, Settings
from kairos.errors import Refusal
from kairos.facts.actions import look_up
from kairos.facts.store import facts
from kairos.gateway.channel import Incoming
from kairos.owner import Route
from kairos.owner.outbox import OutboundMessage, State
from kairos.text.folding import fold
from scripts.bench import search
from scripts.bench._progress import track
from scripts.bench._requests_world import ZONE, _until
from tests.servers.lookup import LookupServer

DATA = Path(__file__).parent / "data" / "facts"
NOW = "2026-12-31T10:00+08:00"
LONGEST_REPLY = 200
DISTINCT = 500
_SOURCE = r"（(?:#\d|记忆|提醒|待办)"
FIGURES = (
    "events with the right day and time",
    "items with events that get a further one",
    "items with nothing to do that get an offer",
    "questions about texts",
    "questions about pictures",
    "questions answered with a wrong value",
    "questions about what is absent that are told so",
    "not found, and a line is quoted that has the value",
)


def run(data: Path | None) -> dict:
    figures = {each.name: measure(each) for each in ([data] if data else sorted(DATA.iterdir()))}
    return figures if data else figures | {"95th percentile in ms": time_answers()}


def measure(folder: Path) -> dict[str, tuple[int, int]]:
    texts = (each.read_text(encoding="utf-8-sig") for each in sorted(folder.glob("*.jsonl")))
    lines = [json.loads(line) for text in texts for line in text.splitlines() if line.strip()]
    for line in lines:
        moment = datetime.fromisoformat(line.get("now", NOW))
        line["now"] = moment.replace(tzinfo=moment.tzinfo or ZONE)
    draw([each for each in lines if "html" in each])
    lines.sort(key=lambda each: (each.get("home", ""), each["now"]))
    outcomes: Counter[tuple[str, bool]] = Counter()
    for _, household in groupby(lines, lambda each: each.get("home", "")):
        outcomes.update(play(list(household), folder))
    figures = {name: (outcomes[name, True], outcomes[name, True] + outcomes[name, False]) for name in FIGURES}
    for name, (count, of) in figures.items():
        print(f"{folder.name:<16}{name:<50}{count:>4} of {of:<4}{count / max(1, of):>7.1%}")
    return figures


def play(lines: list[dict], folder: Path) -> Iterator[tuple[str, bool]]:
    with time_machine.travel(lines[0]["now"]) as clock, running() as app:
        waiting: list[dict] = []
        for line, following in zip(track(lines, "sending"), [*lines[1:], None], strict=True):
            clock.move_to(max(line["now"], datetime.now(ZONE)))
            if line.keys() & {"text", "file", "png"}:
                yield from judge_receipt(line, send(app, line, folder))
            waiting.append(line)
            if not following or following["now"] - line["now"] > timedelta(7):
                clock.shift(3600)
                for each in waiting:
                    for question in [*each.get("questions", ()), *[each] * ("ask" in each)]:
                        yield from judge_answer(each, question, say(app, question["ask"]))
                waiting = []


def judge_receipt(line: dict, sent: list[OutboundMessage]) -> Iterator[tuple[str, bool]]:
    receipt = "\n".join(each.text for each in sent)
    told = [each for each in receipt.splitlines()[1:] if re.search(r"\d月\d+日 周", each)]
    verdicts = [(FIGURES[0], any(_tells(row, each) for row in told)) for each in line.get("events", ())]
    allowed = [*line.get("events", ()), *line.get("optional_events", ())]
    is_further = any(not any(_tells(row, {"when": each["when"][:10]}) for each in allowed) for row in told)
    if "events" in line:
        is_asked = any(each.question for each in sent)
        verdicts.append((FIGURES[1], is_further) if line["events"] else (FIGURES[2], is_asked and is_further))
    if any(is_so != (name == FIGURES[0]) for name, is_so in verdicts):
        print(f"{line.get('id', '')} wanted {[each['when'] for each in line['events']]}, got {receipt!r}")
    yield from verdicts


def judge_answer(line: dict, question: dict, sent: list[OutboundMessage]) -> Iterator[tuple[str, bool]]:
    reply, answer = "\n".join(each.text for each in sent if not each.file), question.get("answer")
    is_told_so = "没有找到" in reply
    values = [answer] if isinstance(answer, str) else answer or []
    is_right = not is_told_so and len(reply) <= LONGEST_REPLY and any(_holds(reply, each) for each in values)
    is_wrong = not (is_right or is_told_so) and bool(re.search(_SOURCE, reply))
    if not (is_right if values else is_told_so):
        print(f"{line.get('id', '')} {'WRONG ' * is_wrong}{question['ask']} wanted {answer}, got {reply!r}")
    yield (FIGURES[3 if "text" in line else 4], is_right) if values else (FIGURES[6], is_told_so)
    yield FIGURES[5], is_wrong
    if is_told_so and re.search(_SOURCE, reply):
        yield FIGURES[7], any(_holds(reply, each) for each in values)


@contextmanager
def running() -> Iterator[App]:
    """With no channel, answers stay in the outbox. A question may be taken for one about the weather."""
    with LookupServer() as server, tempfile.TemporaryDirectory() as root:
        settings = Settings(timezone=ZONE.key, model=ModelSettings(), weather=server.weather_section())
        with closing(App(Home(Path(root)), settings)) as app:
            yield app


def say(app: App, text: str) -> list[OutboundMessage]:
    app.work()
    seen = len(app.owner.outbox.messages(State.WAITING))
    app.gateway.inbox.add(Route.TERMINAL, [Incoming(uuid.uuid4().hex, "text", text)], 0)
    _until(app.gateway.is_answered)
    return [each for each in app.owner.outbox.messages(State.WAITING)[seen:] if each.route is Route.TERMINAL]


def send(app: App, line: dict, folder: Path) -> list[OutboundMessage]:
    if "text" in line:
        return say(app, line["text"])
    app.work()
    path = "file" in line and next(filter(Path.exists, (e / line["file"] for e in (folder, folder.parent))))
    data, key = path.read_bytes() if path else line["png"], uuid.uuid4().hex
    name = path.name if path and path.suffix.lower() not in (".png", ".jpg", ".jpeg") else ""
    app.archive.intake.take_file(data, name, key=key, route=Route.TERMINAL, received_at=time.time())
    _until(lambda: not app.archive.backlog())
    return [each for each in app.owner.outbox.messages(State.WAITING) if each.key == f"archive:{key}"]


def draw(lines: list[dict]) -> None:
    if lines:
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(
                viewport={"width": 390, "height": 600}, device_scale_factor=2, offline=True
            )
            for line in track(lines, "drawing"):
                page.set_content(f'<html lang="zh-CN"><body style="font-family:sans-serif">{line["html"]}')
                line["png"] = page.screenshot(full_page=True)


def time_answers(size: int = search.SIZES[-1]) -> float:
    """Among generated items, with the households' own as the newest. In processor time."""
    rows = (each.read_text(encoding="utf-8") for each in DATA.glob("*/texts.jsonl"))
    lines = [json.loads(line) for text in rows for line in text.splitlines()]
    with time_machine.travel(datetime.fromisoformat(NOW)), running() as app:
        fill(app, texts := search.Texts(), size)
        for number, line in enumerate(lines):
            app.archive.memos.save(line["text"], key=str(number), route=Route.TERMINAL)
        questions = [each["ask"] for line in lines for each in line.get("questions", ())]
        questions += [f"{texts.chinese(2)}的{texts.chinese(1)}是多少" for _ in range(search.ROUNDS)]
        seconds = []
        for question in track(questions, "asking"):
            began = time.thread_time()
            with suppress(Refusal):
                app.executor.for_owner(look_up(question=question))
            seconds.append(time.thread_time() - began)
    slow = round(1000 * statistics.quantiles(seconds, n=20)[-1], 1)
    print(f"an answer among {size:,} items, 95th percentile: {slow} ms")
    return slow


def fill(app: App, texts: search.Texts, size: int) -> None:
    """Copies of `DISTINCT` generated items, made within SQLite, since indexing each in Python is slow."""
    search.fill(app.db, texts, range(1, DISTINCT + 1))
    while app.facts.scanner.step() is not None:
        pass
    with app.db.write() as connection:
        run = connection.exec_driver_sql
        run("CREATE TEMP TABLE grams (id INTEGER PRIMARY KEY, grams)")
        rows = run("SELECT id, labels, body FROM archive_folded").all()
        run("INSERT INTO grams VALUES (?, ?)", [(number, index._document(*row)) for number, *row in rows])
        run("INSERT INTO archive_fts (archive_fts, rank) VALUES ('hashsize', 200000000)")
        for shift in track(range(DISTINCT, size, DISTINCT), "copying items"):
            run(f"INSERT INTO archive_fts (rowid, grams) SELECT id + {shift}, grams FROM grams")
        for shift in range(DISTINCT, size, DISTINCT):
            for table in (items, readings, index.folded, facts):
                key = "item" if table is facts else "id"
                own = {key: f"{key} + {shift}", "path": f"path || {shift}"}
                columns = ", ".join(own.get(each.name, f'"{each.name}"') for each in table.c)
                names = ", ".join(f'"{each.name}"' for each in table.c)
                run(f"INSERT INTO {table} ({names}) SELECT {columns} FROM {table} WHERE {key} <= {DISTINCT}")


def _tells(line: str, event: dict) -> bool:
    at = datetime.fromisoformat(event["when"])
    has_clock = "T" not in event["when"] or f"{at:%H:%M}" in line
    return has_clock and bool(re.search(rf"(?<!\d){at.month}月{at.day}日", line))


def _holds(reply: str, value: str) -> bool:
    def plain(text: str) -> str:
        text = re.sub(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", r"\1年\2月\3日", fold(text))
        text = re.sub(r"(?<![\d.])(?<!\d:)0(?=\d)|(?<=\d),(?=\d{3})|(?<=\D)\s+|\s+(?=\D)", "", text)
        return re.sub(r"(?<=月)(\d+)号", r"\1日", text)

    # Neither a part of a longer number nor the item's own number is the value.
    return bool(re.search(rf"(?<![\d#]){re.escape(plain(value))}(?!(?<=\d)\d)", plain(reply)))
