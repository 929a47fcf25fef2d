"""Web search, through the chat provider's own service or the one in `[search]`."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, Column, Float, Integer, Table, func, insert, select

from kairos.config import SearchSettings
from kairos.db import Database, metadata
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model, Models
from kairos.llm.providers import provider_of
from kairos.lookup import json_api, search_services
from kairos.lookup.search_services import RESULTS, SERVICES, Service
from kairos.text.patterns import regex

LONGEST_TEXT = 600
ADDRESS_LIFETIME = 24 * 3600.0
"""How long an address that a search returned may be opened with no yes."""

_ADDRESS = regex(r"https?://(?P<host>[\w.-]{1,100})(?::\d+)?(?:[/?#]\S{0,1900})?")

searches = Table(
    "web_searches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Float, nullable=False, index=True),
    Column("addresses", JSON, nullable=False),
)


@dataclass(frozen=True)
class Result:
    title: str
    text: str
    source: str
    """The site's host name, or the name of a service that gives no addresses."""
    address: str = ""
    date: str = ""


class WebSearch:
    def __init__(
        self, settings: SearchSettings, db: Database, models: Models, core: Callable[[], str]
    ) -> None:
        self._db = db
        self.gate = models.gate
        self._ask = _chosen_service(settings, models, core) if settings.enabled else None

    @property
    def is_offered(self) -> bool:
        return self._ask is not None

    def search(self, query: str) -> list[Result]:
        if self._ask is None:
            raise Refusal("没有开通联网搜索。")
        if not (query := " ".join(self.gate.blanked(query, " ").split())):
            raise Refusal("要搜什么？")
        results = self._ask(query)
        row = {"at": time.time(), "addresses": [each.address for each in results if each.address]}
        with self._db.write() as connection:
            connection.execute(insert(searches), row)
        return results

    def returned(self, address: str) -> bool:
        recent = select(searches.c.addresses).where(searches.c.at > time.time() - ADDRESS_LIFETIME)
        with self._db.read() as connection:
            return any(address in addresses for addresses in connection.scalars(recent))

    def count(self, since: float) -> int:
        with self._db.read() as connection:
            return connection.execute(select(func.count()).where(searches.c.at >= since)).scalar_one()


def _chosen_service(
    settings: SearchSettings, models: Models, core: Callable[[], str]
) -> Callable[[str], list[Result]] | None:
    """The chat model's key goes only to the chat model's address."""
    if settings.provider:
        service = SERVICES[settings.provider]
        base_url, key = settings.base_url or service.base_url, settings.api_key.get_secret_value()
        return lambda query: _search(service, base_url, key, query)
    if not (endpoint := models.endpoint("model")):
        return None
    chat = endpoint.settings
    if (provider := provider_of(chat)) in SERVICES:
        return lambda query: _search(
            SERVICES[provider], chat.base_url, chat.api_key.get_secret_value(), query
        )
    if provider == "qwen":
        # Unless it is forced, the model may answer from memory, and nothing would show it.
        options = chat.extra_body.get("search_options", {}) | {"forced_search": True}
        switches = {"enable_search": True, "search_options": options}
        searching = chat.model_copy(update={"extra_body": chat.extra_body | switches})
        model = Model("search", models.connect(searching), core)
        return lambda query: _ask_searching_model(model, query)
    return None


def _search(service: Service, base_url: str, key: str, query: str) -> list[Result]:
    # Vendors give their address with and without its version.
    url = (base_url.removesuffix("/v1") if service.path.startswith("/v1/") else base_url) + service.path
    arguments = service.arguments(query[: service.longest_query])
    params, body = (arguments, None) if service.is_get else (None, arguments)
    answer = json_api.request(service.title, url, params=params, body=body, key=key, causes=service.causes)
    results = (_result(each) for each in _listed_in(answer, service) if isinstance(each, dict))
    return [each for each in results if each][:RESULTS]


def _listed_in(answer: Any, service: Service) -> list[Any]:
    """An error can come with HTTP 200, and must not read as "nothing found"."""
    for key in service.results_at:
        if not isinstance(answer, dict) or key not in answer:
            raise json_api.unreadable(service.title)
        if (answer := answer[key]) is None:
            return []
    if not isinstance(answer, list):
        raise json_api.unreadable(service.title)
    return answer


def _result(entry: Mapping[str, Any]) -> Result | None:
    def first(keys: Sequence[str], longest: int) -> str:
        values = (entry.get(key) for key in keys)
        return next(
            (" ".join(each.split())[:longest] for each in values if each and isinstance(each, str)), ""
        )

    title, text = first(search_services.TITLE_KEYS, 100), first(search_services.TEXT_KEYS, LONGEST_TEXT)
    date = first(search_services.DATE_KEYS, 10)
    if address := _ADDRESS.fullmatch(first(search_services.ADDRESS_KEYS, 4000)):
        return Result(title, text, address["host"].removeprefix("www."), address[0], date)
    return Result(title, text, "未注明", date=date) if text else None


def _ask_searching_model(model: Model, query: str) -> list[Result]:
    """Qwen searches inside a chat request, and its OpenAI-compatible endpoint returns no sources."""
    return [Result(query, model.ask(prompt("kairos.lookup", "search"), query)[:3000], "通义千问联网搜索")]
