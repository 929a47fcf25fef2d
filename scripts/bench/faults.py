"""Kills the real daemon at seeded random instants, amid provider and delivery faults, and counts the harm."""

import json
import random
import re
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from scripts.bench._progress import report, track
from scripts.bench._stage import stage
from tests.assistant import Assistant, Roles, label
from tests.daemon import Daemon
from tests.pictures import screenshot
from tests.servers.ilink import HANG_UP, REFUSED, Shown
from tests.servers.model import Drip, Failure, Request, calls, text_of

KILLS = 200
SEED = 1
HARMS = ("unanswered", "answered_twice", "images_lost", "images_filed_twice")
HARMS += ("receipts_missing", "receipts_doubled", "effects_missing", "effects_repeated", "protocol_faults")
HARMS += ("items_given_up",)

# Each fault is some settings of the loopback server. "答" is in every answer, and in no receipt.
FAULTS: dict[str, dict[str, object]] = {
    "lose_answers": {"lose_answers": 1},
    "lose_requests": {"lose_requests": 1},
    "window": {"window": 0},
    "cap": {"cap": 1},
    "mute": {"mute": True},
    "burst": {"burst": (2, 1)},
    "text_refused": {"unwelcome": {"答": REFUSED}},
    "text_rejected": {"unwelcome": {"答": {"ret": -1}}},
    "text_forbidden": {"unwelcome": {"答": 403}},
    "text_unanswered": {"unwelcome": {"答": 502}},
    "cdn_unreachable": {"cdn_fault": HANG_UP},
    "cdn_errors": {"cdn_fault": 500},
    "token_asleep": {"asleep": True},
}
# Characters added to an answer, by the last digit of its token: more than one send holds, and than all do.
_PADDING = {"3": 3_000, "7": 126_000}

# Each message holds a token. Its letter says what the model is to do, and the reply must name it.
_TOKEN = re.compile(r"\b[qtrms]\d{4}\b")
_CALLS = {
    "t": lambda token: ("todo", {"action": "add", "text": f"办 {token}"}),
    "r": lambda token: ("set_reminder", {"text": f"办 {token}", "when": "明年3月1日上午9点"}),
    "m": lambda token: ("remember", {"text": f"代号 {token} 有效"}),
    "s": lambda token: ("send_file", {"path": f"{token}.txt"}),
}


def converse(request: Request) -> object:
    """Does, once, whatever its prompt shows as asked for and not yet done."""
    by_role = {role: [m for m in request.messages if m["role"] == role] for role in ("user", "assistant")}
    asked = re.findall(r"^请办 (\w+)", "\n".join(map(text_of, by_role["user"])), re.MULTILINE)
    called = _TOKEN.findall(json.dumps([each.get("tool_calls") for each in by_role["assistant"]]))
    answered = _TOKEN.findall("\n".join(map(text_of, by_role["assistant"])))
    if due := [_CALLS[each[0]](each) for each in asked if each[0] in _CALLS and each not in called][:5]:
        return calls(*due)
    due_answers = [each for each in asked if each not in answered]
    padding = max((_PADDING.get(each[-1], 0) for each in due_answers if each[0] == "q"), default=0)
    return ("，".join(f"答 {each}" for each in due_answers) or "嗯。") + "\n长" * (padding // 2)


class Storm:
    def __init__(self, assistant: Assistant, seed: int) -> None:
        self.random, self._provider = random.Random(seed), random.Random(seed)
        self._drive_faults = random.Random(seed)
        self._drive = assistant.home.root / "unplugged"
        self.wechat, self.home = assistant.wechat, assistant.home
        self.tokens: list[str] = []
        self.images: list[bytes] = []
        self.met: Counter[str] = Counter()
        self.is_calm = False
        self._roles = Roles(chat=converse, filing=label("文章资料"), refiling={"moves": []})
        assistant.model.answer = self._flaky
        assistant.configure(model=assistant.model.section() | {"timeout": 2}, vision={"name": "eyes"})

    def write(self) -> None:
        kind = self.random.choice("qqtrmsciii")
        if kind == "i":
            self.images.append(screenshot(f"picture {len(self.images)}", width=320))
            self.wechat.send_image(self.images[-1])
            return
        self.tokens.append(token := f"{kind}{len(self.tokens):04}")
        if kind == "s":
            (self.home.workspace / f"{token}.txt").write_text(token, "utf-8")
        self.wechat.say(f"/todo 办 {token}" if kind == "c" else f"请办 {token}")
        if self.random.random() < 0.15:
            self.wechat.redeliver(new_id=self.random.random() < 0.5)
            self.met["duplicate"] += 1

    def blow(self) -> None:
        self.calm_wechat()
        if fault := self.random.choice([*FAULTS, *[""] * 8]):
            vars(self.wechat).update(FAULTS[fault])
            self.met[fault] += 1
        elif self.random.random() < 0.1 and self._all_is_stored():
            self.wechat.revoke()
            self.wechat.log_in(self.home)
            self.met["new_login"] += 1

    def shake_drive(self) -> None:
        """Between two runs of the daemon, the archive's drive may be unplugged for the next one."""
        self.plug_in()
        has_files = self.query("SELECT 1 FROM archive_items WHERE path LIKE 'archive/%'")
        if has_files and self._drive_faults.random() < 0.3:
            self.home.archive.rename(self._drive)
            self.home.archive.mkdir()
            self.met["archive_absent"] += 1

    def plug_in(self) -> None:
        """As a mount does, it hides whatever was written in the empty folder."""
        if self._drive.exists():
            shutil.rmtree(self.home.archive)
            self._drive.rename(self.home.archive)

    def calm_wechat(self) -> None:
        vars(self.wechat).update(window=86400, cap=10, mute=False, burst=None, block_seconds=2)
        vars(self.wechat).update(unwelcome={}, cdn_fault=None, longest=2400)

    def harm(self) -> dict[str, int]:
        phone = "\n".join(self.wechat.texts)
        answers = Counter(re.findall(r"答 (\w\d{4})", phone) + re.findall(r"✓.*办 (c\d{4})", phone))
        files = Counter(each.read_bytes() for each in self.home.archive.glob("[!.]*/*.png"))
        numbers = [number for (number,) in self.query("SELECT id FROM archive_items")]
        receipts = Counter(map(int, re.findall(r"已存档 #(\d+)【", phone)))
        core = self.home.memory / "CORE.md"
        stored = [
            text for (text,) in self.query("SELECT text FROM todos UNION ALL SELECT text FROM reminders")
        ]
        stored += [core.read_text("utf-8") if core.exists() else ""]
        stored += [name for each in self.wechat.shown if each.kind == "file" for name in _names_in(each)]
        effects = Counter(re.findall(r"[a-z]\d{4}", "\n".join(stored)))
        return {
            "unanswered": sum(not answers[each] for each in self.tokens),
            "answered_twice": sum(times > 1 for times in answers.values()),
            "images_lost": sum(not files[each] for each in self.images),
            "images_filed_twice": max(0, max(files.total(), len(numbers)) - len(self.images)),
            "receipts_missing": len(self.images) - sum(bool(receipts[each]) for each in numbers),
            "receipts_doubled": sum(times > 1 for times in receipts.values()),
            "effects_missing": sum(not effects[each] for each in self.tokens if each[0] != "q"),
            "effects_repeated": sum(times > 1 for times in effects.values()),
            "protocol_faults": len(self.wechat.violations),
            "items_given_up": len(self.query("SELECT id FROM archive_items WHERE deleted_at OR missing_at")),
        }

    def query(self, sql: str) -> list[tuple]:
        with closing(sqlite3.connect(self.home.database, timeout=30)) as connection:
            return connection.execute(sql).fetchall()

    def _all_is_stored(self) -> bool:
        """A new login empties WeChat's own queue, which no client can help."""
        expected = len(self.tokens) + len(self.images)
        return self.query("SELECT count(*) FROM inbox WHERE kind != 'echo'")[0][0] >= expected

    def _flaky(self, request: Request) -> object:
        time.sleep(self._provider.random() * 0.05)
        if not self.is_calm and self._provider.random() < 0.1:
            self.met["provider_error"] += 1
            return Failure.saying(self._provider.choice([429, 500, 503]), "busy")
        if not self.is_calm and self._provider.random() < 0.1:
            self.met["endless_answer"] += 1
            return Drip()
        return self._roles(request)


def drive(kills: int, seed: int) -> dict[str, object]:
    with stage() as assistant:
        storm, wechat = Storm(assistant, seed), assistant.wechat
        with Daemon(assistant.home) as daemon:
            for left in track(range(kills)[::-1], "kills"):
                storm.blow()
                if storm.random.random() < 0.85:  # the rest are killed while they start and recover
                    _wait_until_busy(daemon, assistant)
                for _ in range(storm.random.randint(1, 3)):
                    storm.write()
                    time.sleep(storm.random.random() ** 3 * 0.3)
                time.sleep(storm.random.random() ** 3 * 0.8)
                daemon.kill()
                storm.shake_drive() if left else storm.plug_in()
                daemon.start(wait=False)
            storm.calm_wechat()
            storm.is_calm = True
            for attempt in track(range(60), "tries at catching up"):
                # As an owner does who is told of unconfirmed sends. The same text twice would be an echo.
                wechat.say(("/resend", "/RESEND")[attempt % 2])
                time.sleep(2)
                if not any(storm.harm().values()):
                    break
            daemon.stop()
        return {
            "kills": kills,
            "messages": len(storm.tokens),
            "images": len(storm.images),
            **storm.harm(),
            "turns_stopped": storm.query("SELECT count(*) FROM turns WHERE state = 'stopped'")[0][0],
            "integrity": storm.query("PRAGMA integrity_check")[0][0],
            "sends_repeated_under_one_id": sum(each.result == "repeat" for each in wechat.attempts),
            "faults_met": dict(storm.met),
        }


def _names_in(file: Shown) -> list[str]:
    """Files go as one zip when there are more than the sends allow."""
    return ZipFile(BytesIO(file.data)).namelist() if file.text.endswith(".zip") else [file.text]


def _wait_until_busy(daemon: Daemon, assistant: Assistant) -> None:
    """Until it is up and, if it has work, has reached the model."""
    while "已启动" not in daemon.output:
        assert daemon.process.poll() is None, daemon.output
        time.sleep(0.01)
    asked, deadline = len(assistant.model.requests), time.monotonic() + 1.5
    while len(assistant.model.requests) == asked and time.monotonic() < deadline:
        time.sleep(0.002)


def run(_data: Path | None) -> dict[str, object]:
    return report(drive(KILLS, SEED))
