"""Plays scenarios over the terminal's channel, each in a home of its own that is then thrown away."""

import io
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from loguru import logger

from kairos.app import App
from kairos.config import Home, Settings
from kairos.errors import Refusal
from kairos.evaluation import judging
from kairos.evaluation.card import Result
from kairos.evaluation.scenarios import File, Scenario
from kairos.gateway.channel import Incoming
from kairos.gateway.connection import Connection
from kairos.llm import trial
from kairos.llm.providers import Fault, ModelError

STEP_SECONDS = 300.0


def evaluate(owners: Settings, scenarios: Sequence[Scenario]) -> Iterator[Result]:
    """Raises `Refusal` if the model cannot be reached, which says nothing about how good it is."""
    # Built from the defaults and not from the environment, so that nothing else of the owner's comes along.
    kept = ("timezone", "model", "vision", "search", "weather")
    settings = Settings.model_construct(**{name: getattr(owners, name) for name in kept})
    with TemporaryDirectory(prefix="kairos-eval-", ignore_cleanup_errors=True) as scratch:
        try:
            blank = Home(Path(scratch).resolve() / "blank")
            tools = _reach_the_model(blank, settings)
            playable = (each for each in scenarios if tools.issuperset(each.calls))
            for number, scenario in enumerate(playable):
                home = Home(shutil.copytree(blank.root, blank.root.with_name(str(number))))
                yield Result(scenario, _play(home, settings, scenario))
        finally:
            logger.remove()  # each App points the log at its own home


def _reach_the_model(home: Home, settings: Settings) -> set[str]:
    """Returns the tools on offer, which include web search only with a service for it."""
    with closing(App(home, settings)) as app:
        if not (model := app.models.client("trial", app.memory.core)):
            raise Refusal("还没有配置模型，没有什么可测的。先运行 kairos init。")
        trial.calls_tools(model)
        return {each.spec.name for each in app.toolbox.tools()}


def _play(home: Home, settings: Settings, scenario: Scenario) -> list[str]:
    (home.memory / "CORE.md").write_text("".join(f"- {line}\n" for line in scenario.core), "utf-8")
    with redirect_stdout(io.StringIO()) as screen, closing(App(home, settings)) as app:
        connection = app.connect_terminal()
        before, replies = judging.lasting(app), []
        for step in scenario.steps:
            seen = screen.tell()
            connection.receive([_incoming(app, step)])
            if not _finishes(app, connection):
                return [f"{STEP_SECONDS:g} 秒还没有做完"]
            replies.append(screen.getvalue()[seen:])
        unextracted = [] if app.memory.catch_up(time.time(), STEP_SECONDS) else ["没能整理记忆"]
        return [*judging.faults(app, scenario, before, replies), *unextracted]


def _finishes(app: App, connection: Connection) -> bool:
    deadline = time.monotonic() + STEP_SECONDS
    while not app.gateway.is_answered() or app.gateway.is_filing() or connection.has_messages():
        if app.conversation.is_in_outage():
            raise ModelError(Fault.OUTAGE)
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


def _incoming(app: App, step: str | File) -> Incoming:
    """A file's name gives nothing away."""
    key = uuid.uuid4().hex
    if isinstance(step, str):
        return Incoming(key, "text", step)
    path = app.home.root / f"{key[:6]}.txt"
    if step.picture and app.models.endpoint("vision"):
        _draw(step.text, path := path.with_suffix(".png"))
    else:
        path.write_text(step.text, "utf-8")
    return Incoming(key, "file", path.name, str(path))


def _draw(text: str, path: Path) -> None:
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (900, 120 + 40 * text.count("\n")), "white")
    ImageDraw.Draw(picture).multiline_text((30, 30), text, "black", spacing=12, font_size=26)
    picture.save(path)
