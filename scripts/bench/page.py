"""How long the page's requests take at 100,000 items of generated text, over loopback HTTP."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx2

from kairos.app import App
from kairos.config import Settings, WebSettings
from scripts.bench._progress import report, track
from scripts.bench.archive import scratch_home
from scripts.bench.search import Texts, _p95, fill

SIZE = 100_000
ROUNDS = 40


def run(data: Path | None) -> dict:
    texts = Texts()
    with scratch_home() as (home, db):
        fill(db, texts, range(1, SIZE + 1))
        with closing(App(home, Settings(web=WebSettings(port=0)))) as app:
            print(f"{SIZE:,} items, 95th percentile in ms")
            return measure(app, texts)


def measure(app: App, texts: Texts) -> dict[str, float]:
    link, pick, marker = app.open_page(), texts.random, app.archive.catalog.version()
    categories, months = list(app.archive.categories()), list(app.archive.browsing.months())

    def after(number: int) -> dict:
        return {"at": app.archive.get(number).dated_at, "id": number}

    cases: dict[str, Callable[[], tuple[str, dict]]] = {
        "the first cards, with all counts": lambda: ("/archive/cards", {}),
        "a category": lambda: ("/archive/cards", {"category": pick.choice(categories)}),
        "a month": lambda: ("/archive/cards", {"month": f"{pick.choice(months):%Y-%m}"}),
        "the next cards, at any depth": lambda: ("/archive/cards", after(pick.randint(100, SIZE))),
        "a search": lambda: ("/archive/cards", {"q": texts.chinese(1), "known": marker}),
        "an item": lambda: (f"/items/{pick.randint(1, SIZE)}", {}),
        "asking for news, with none": lambda: ("/archive/news", {"marker": marker}),
    }
    url, token = link.split("/?token=")
    with httpx2.Client(
        base_url=url, headers={"X-Kairos-Token": token}, trust_env=False, timeout=60
    ) as client:

        def get(path: str, query: dict) -> None:
            client.get(path, params=query).raise_for_status()

        figures = {}
        for name, make in track(cases.items(), "kinds of request"):
            figures |= report({name: _p95([partial(get, *make()) for _ in range(ROUNDS)])})
        return figures
