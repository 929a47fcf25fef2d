"""How each search service is asked, and where its answer holds the results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

RESULTS = 5


@dataclass(frozen=True)
class Service:
    title: str
    base_url: str
    path: str
    arguments: Callable[[str], Mapping[str, Any]]
    results_at: tuple[str, ...]
    """The keys that lead to the list of results."""
    longest_query: int = 128
    is_get: bool = False
    """The arguments go in the address, and no key is needed."""
    causes: Mapping[int, str] = field(default_factory=dict)
    """What an HTTP status means at this service."""


SERVICES = {
    "deepseek": Service(
        "DeepSeek 搜索",
        "https://api.deepseek.com",
        "/v1/tools/search",
        lambda query: {"query": query, "count": RESULTS, "need_content": False},
        ("results",),
    ),
    "kimi": Service(
        "Kimi 搜索",
        "https://api.moonshot.cn/v1",
        "/v1/tools/search",
        lambda query: {"text_query": query, "limit": RESULTS, "timeout_seconds": 15},
        ("search_results",),
    ),
    "zhipu": Service(
        "智谱搜索",
        "https://open.bigmodel.cn/api/paas/v4",
        "/web_search",
        lambda query: {
            "search_query": query,
            "search_engine": "search_std",
            "search_intent": False,
            "count": RESULTS,
        },
        ("search_result",),
        longest_query=70,
    ),
    "bocha": Service(
        "博查搜索",
        "https://api.bochaai.com",
        "/v1/web-search",
        lambda query: {"query": query, "count": RESULTS, "summary": True, "freshness": "noLimit"},
        ("data", "webPages", "value"),
    ),
    "tavily": Service(
        "Tavily",
        "https://api.tavily.com",
        "/search",
        lambda query: {"query": query, "max_results": RESULTS},
        ("results",),
    ),
    "searxng": Service(
        "SearXNG",
        "",
        "/search",
        lambda query: {"q": query, "format": "json"},
        ("results",),
        is_get=True,
        causes={403: "要在它的 settings.yml 里给 search.formats 加上 json"},
    ),
}

TITLE_KEYS = ("title", "name")
ADDRESS_KEYS = ("url", "link")
TEXT_KEYS = ("summary", "content", "snippet")
DATE_KEYS = ("date", "publish_date", "datePublished", "publishedDate", "published_date")
