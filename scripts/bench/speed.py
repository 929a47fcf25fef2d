"""The real daemon beside nanobot, through the same loopback servers. Linux only; DATA holds screenshots."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import httpx2

from kairos.agent.transcript import Transcript
from kairos.agent.turns import Turns
from kairos.app import App
from kairos.gateway.channel import Incoming
from kairos.llm.messages import Message
from kairos.owner import Route
from scripts.bench import _peer
from scripts.bench._progress import progress, report, track
from scripts.bench._stage import megabytes, reply_seconds, stage
from tests.assistant import Assistant, label
from tests.daemon import Daemon, command_line, kairos
from tests.pictures import screenshot
from tests.servers.model import Request
from tests.waiting import until

RUNS = 5
TURNS = 21
IDLE_SECONDS = 120
VISION = {"name": "eyes"}

Start = Callable[[Assistant], subprocess.Popen[bytes]]


def run(data: Path | None) -> dict[str, object]:
    progress("installing the peer")
    _peer.install()
    _leave_the_network()
    images = [each.read_bytes() for each in sorted(data.glob("*.[pj][np]g"))[:20]] if data else []
    images = images or [screenshot([f"line {n} of picture {i}" for n in range(25)]) for i in range(20)]
    figures = report(_beside_the_peer())
    figures |= report(_behind_images(images))
    figures |= report(_filing(images))
    figures |= report(_long_history())
    figures |= report(_idle())
    return figures | report(_imports())


def _leave_the_network() -> None:
    """Carry on in a namespace that has only loopback, so that the peer can reach no other host."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def _start_kairos(assistant: Assistant, **settings: object) -> subprocess.Popen[bytes]:
    assistant.configure(**settings)
    return Daemon(assistant.home).start(wait=False).process


def _beside_the_peer() -> dict[str, object]:
    runs = []
    for _ in track(range(RUNS), "beside the peer"):
        ours, theirs = _session(_start_kairos), _session(_peer.start)
        # The peer cannot answer without a model, so its usual start is the measure.
        ours["start_with_no_model_s"] = _start_with_no_model()
        theirs["start_with_no_model_s"] = theirs["start_to_first_reply_s"]
        runs.append((ours, theirs))
    figures: dict[str, object] = {}
    for name in runs[0][0]:
        ours, theirs = (median(each[side][name] for each in runs) for side in (0, 1))
        figures[name] = {"kairos": round(ours, 3), "peer": round(theirs, 3), "ratio": round(ours / theirs, 2)}
    return figures


@contextmanager
def _second_start(start: Start, assistant: Assistant) -> Iterator[subprocess.Popen[bytes]]:
    """A first start creates the home, which is not what is timed."""
    with start(assistant) as process:
        until(lambda: assistant.wechat.calls["getupdates"], 60)
        process.terminate()
    with start(assistant) as process:
        try:
            yield process
        finally:
            process.kill()


def _start_with_no_model() -> float:
    with (
        stage(lenient=True, cap=None) as assistant,
        _second_start(partial(_start_kairos, model=None), assistant),
    ):
        return reply_seconds(assistant.wechat, "你好", "你好")


def _session(start: Start) -> dict[str, float]:
    with stage(lenient=True, cap=None) as assistant:
        wechat, model = assistant.wechat, assistant.model
        model.is_strict = False
        with _second_start(start, assistant) as process:
            first = reply_seconds(wechat, "你好")
            turns = [_paced(assistant) for _ in range(TURNS - 1)]
            resident = megabytes(process.pid)
        prompts = [_prompt(each) for each in model.requests if each.tools and "闲话" in each.text]
        return {
            "turn_ms": median(turns) * 1000,
            "start_to_first_reply_s": first,
            "prompt_bytes": len(_prompt(next(each for each in model.requests if "你好" in each.said))),
            "unchanged_prefix": min(_unchanged(*two) for two in pairwise(prompts)),
            "resident_mb": resident,
        }


def _paced(assistant: Assistant) -> float:
    time.sleep(0.3)
    return reply_seconds(assistant.wechat)


def _prompt(request: Request) -> bytes:
    """Tools first, as providers lay a prompt out."""
    whole = [request.body.get("tools"), request.messages]
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).encode()


def _unchanged(earlier: bytes, later: bytes) -> float:
    return next(at for at, (old, new) in enumerate(zip(earlier, later, strict=False)) if old != new) / len(
        later
    )


def _behind_images(images: list[bytes]) -> dict[str, object]:
    """Filed by the text model, so real OCR runs throughout."""
    idle, behind, decoding, during = [], [], [], []
    for _ in track(range(RUNS), "replies behind images"):
        with stage() as assistant:
            assistant.configure()
            with Daemon(assistant.home):
                idle += [_paced(assistant) for _ in range(8)][3:]
                for image in images:
                    assistant.wechat.send_image(image)
                behind.append(reply_seconds(assistant.wechat))
                decoding.append(_paced(assistant))
                until(lambda assistant=assistant: assistant.requests("filing"), 60)
                during += [_paced(assistant) for _ in range(10)]
    times = {"idle": idle, "right_behind": behind, "while_taken_in": decoding, "during_ocr": during}
    return {"reply_ms_with_20_images": {name: round(median(each) * 1000, 1) for name, each in times.items()}}


def _filing(images: list[bytes]) -> dict[str, object]:
    progress("filing with a slow model")
    with stage() as assistant:
        assistant.roles["filing"] = lambda request: time.sleep(2) or label("文章资料")
        assistant.configure(vision=VISION)
        with Daemon(assistant.home):
            reply_seconds(assistant.wechat)
            assistant.wechat.shown.clear()
            began = time.monotonic()
            for image in images:
                assistant.wechat.send_image(image)
            until(lambda: "".join(assistant.wechat.texts).count("已存档") == len(images), 120)
            return {"filing_20_images_s": round(assistant.wechat.shown[-1].at - began, 2)}


def _long_history() -> dict[str, object]:
    """The two daemons take turns, so that the machine's drift falls on both."""
    with stage() as short, stage() as long:
        homes = {1000: short, 100_000: long}
        for size, assistant in homes.items():
            assistant.configure()
            _store_messages(assistant, size)
        with Daemon(short.home), Daemon(long.home):
            turns = track(range(60), "turns after a long history")
            rounds = [{size: _paced(each) for size, each in homes.items()} for _ in turns][5:]
    times = {size: round(median(each[size] for each in rounds) * 1000, 1) for size in homes}
    return {"turn_ms_after_stored_messages": times}


def _store_messages(assistant: Assistant, size: int) -> None:
    """Old turns as they lie after compaction: in the inbox, the outbox, the transcript and recall's index."""
    with closing(App(assistant.home)) as app:
        transcript, turns = Transcript(app.db), Turns(app.db)
        with app.db.write() as connection:
            for number in track(range(size // 2), "storing turns"):
                said, turn = f"第 {number} 天聊到的旧事", turns.begin(Route.WECHAT, time.time())
                app.gateway.inbox.add(Route.WECHAT, [Incoming(str(number), "text", said)], 0)
                transcript.add(turn.id, "owner", Message("user", said))
                transcript.add(turn.id, "model", Message("assistant", "嗯。"))
                app.memory.record("owner", said, time.time(), turn=turn.id)
                app.memory.record("kairos", "嗯。", time.time(), turn=turn.id)
                app.memory.finish_turn(turn.id, extract=False)
                app.owner.outbox.send("嗯。")
                turns.end(turn, "done")
            connection.exec_driver_sql("UPDATE inbox SET state = 'done'")
            connection.exec_driver_sql("UPDATE outbox SET state = 'confirmed'")
            app.conversation.start_over()
        (upkeep, *_) = app.memory.workers()
        while upkeep.step() == 0:
            pass


def _idle() -> dict[str, object]:
    """With a model set, a memo filed, and the page opened once. Each thread's figures are Linux's."""

    def totals(pid: int) -> dict[str, list[int]]:
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return {each.name: list(map(int, (each / "schedstat").read_text().split())) for each in tasks}

    with stage() as assistant:
        assistant.configure()
        with Daemon(assistant.home) as daemon:
            reply_seconds(assistant.wechat, "/save 停车位在 B2", "已")
            url, token = re.findall(r"(http://\S+)\?token=(\w+)", daemon.output)[0]
            httpx2.get(url, headers={"X-Kairos-Token": token}, trust_env=False)
            for _ in track(range(IDLE_SECONDS), "waiting for quiet"):
                time.sleep(1)
            before = totals(daemon.process.pid)
            for _ in track(range(IDLE_SECONDS), "idle"):
                time.sleep(1)
            after = totals(daemon.process.pid)
    nanoseconds, _, wakeups = (
        sum(now[at] - before.get(task, [0, 0, 0])[at] for task, now in after.items()) for at in range(3)
    )
    percent = nanoseconds / 1e7 / IDLE_SECONDS
    return {
        "idle": {"percent_of_a_core": round(percent, 2), "wakeups_a_second": round(wakeups / IDLE_SECONDS, 1)}
    }


def _imports() -> dict[str, object]:
    figures = {}
    with stage() as assistant:
        assistant.configure()
        kairos(assistant.home, "search", "发票")
        for arguments in (["--help"], ["search", "发票"]):
            began = time.monotonic()
            kairos(assistant.home, *arguments)
            seconds = time.monotonic() - began
            line = [sys.executable, "-X", "importtime", *command_line(assistant.home, *arguments)[1:]]
            loaded = subprocess.run(line, capture_output=True, encoding="utf-8").stderr.split()
            heavy = sorted({"openai", "onnxruntime"} & set(loaded))
            figures[f"kairos_{arguments[0].strip('-')}"] = {"seconds": round(seconds, 2), "imports": heavy}
    return figures
