"""Searches the web. A query can carry data out, so outside text must not choose one unasked."""

from kairos.lookup.web_search import Result, WebSearch
from kairos.owner import Receipt
from kairos.text.terms import share
from kairos.tools.registry import Call, Done, tool
from kairos.workspace.texts import visible

_ACTION = "上网搜索或查询：要查的新闻、资料或问题（提问也算），写成搜索词"


def _as_requested(call: Call, query: str) -> str | None:
    """With outside text in the prompt, the owner's own request that the query is closest to.

    Models pad a query with dates and synonyms. A loose match does no harm, since only the request is sent.
    """
    if not call.tainted:
        return query
    closest = max(call.requests(_ACTION), key=lambda request: share(request, query), default="")
    return closest if share(closest, query) else None


def _searching(call: Call, query: str) -> str | None:
    if _as_requested(call, query):
        return None
    return f"上网搜索这些词（不是你说的，会发给搜索服务）：\n{visible(query)}"


@tool(approval=_searching)
def web_search(search: WebSearch, call: Call, query: str) -> str | Done:
    """联网搜索新闻和资料。"""
    results = search.search(_as_requested(call, query) or query)
    if not results:
        return "没有搜到。可以换个说法。"
    # Code names the sources under the reply, whether or not the model does.
    sources = "、".join(dict.fromkeys(each.source for each in results))
    receipt = Receipt("", "搜索来源", detail=f"：{sources}", foreign=True, marked=False)
    return Done(receipt, "\n\n".join(map(_shown, results)), foreign=True)


def _shown(result: Result) -> str:
    return "\n".join(filter(None, [f"{result.title} {result.date}".strip(), result.address, result.text]))
