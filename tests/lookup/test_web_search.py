import pytest

from kairos.agent import ScheduledTasks
from kairos.config import Settings
from kairos.errors import Refusal
from kairos.llm.client import Models
from kairos.lookup.web_search import Result, WebSearch
from kairos.tools.registry import Call
from tests.calling import Actions
from tests.servers.lookup import KEY
from tests.servers.model import call

FOUND = Result("新地铁线开通", "十二号线今天开通。", "news.example", "https://www.news.example/a?id=1")


@pytest.fixture
def build(db):
    def build(**sections):
        settings = Settings(**sections)
        return WebSearch(settings.search, db, Models(settings, db), lambda: "叫我小林")

    return build


@pytest.fixture
def searching(assistant, lookup):
    return assistant.start(search={"provider": "bocha", "base_url": lookup.url, "api_key": KEY})


@pytest.mark.parametrize(("provider", "path"), [("deepseek", ""), ("kimi", "/v1"), ("zhipu", "")])
def test_a_chat_provider_that_sells_search_needs_no_setting(build, lookup, provider, path):
    search = build(model={"provider": provider, "base_url": lookup.url + path, "api_key": KEY})
    assert search.search("杭州 新闻" * 40) == [FOUND]


def test_qwen_searches_inside_a_chat_request_that_carries_the_memory(build, model):
    model.answer = lambda request: "十二号线今天开通。"
    [result] = build(model=model.section() | {"provider": "qwen"}).search("杭州新闻")
    assert (result.text, result.source) == ("十二号线今天开通。", "通义千问联网搜索")
    assert model.requests[0].body["search_options"] == {"forced_search": True}
    assert model.requests[0].body["enable_search"] is True and "叫我小林" in model.requests[0].system


@pytest.mark.parametrize("provider", ["bocha", "Tavily", "searxng"])
def test_a_separate_service_is_asked_in_its_own_format(build, lookup, provider):
    search = build(search={"provider": provider, "base_url": lookup.url, "api_key": KEY})
    assert search.search("a&b=c 新闻") == [FOUND]
    assert lookup.queries == ["a&b=c 新闻"] and search.count(0) == 1


@pytest.mark.parametrize(
    "sections",
    [{}, {"model": {"provider": "openai"}}, {"model": {"provider": "kimi"}, "search": {"enabled": False}}],
)
def test_with_no_service_or_switched_off_there_is_no_search(build, sections):
    assert not build(**sections).is_offered


@pytest.mark.parametrize("section", [{"provider": "searxng"}, {"provider": "bocha"}, {"api_key": "k"}])
def test_a_half_written_section_is_refused(section):
    with pytest.raises(ValueError, match="缺少"):
        Settings(search=section)


@pytest.mark.parametrize(
    ("provider", "failure", "cause"),
    [
        ("bocha", (402, {}), "余额"),
        ("bocha", (200, {"code": 403, "msg": "no money"}), "看不懂"),
        ("searxng", (403, {}), "search.formats"),
    ],
)
def test_a_failure_names_its_cause_and_is_not_counted(build, lookup, provider, failure, cause):
    lookup.failure = failure
    search = build(search={"provider": provider, "base_url": lookup.url, "api_key": KEY})
    with pytest.raises(Refusal, match=cause):
        search.search("新闻")
    assert search.count(0) == 0


def test_the_tool_is_offered_only_with_a_service(assistant):
    assistant.start().ask("你好")
    tools = assistant.requests("chat")[0].tools
    assert "weather" in tools and "web_search" not in tools


def test_the_reply_names_its_sources_and_status_counts_the_search(searching):
    searching.script(call("web_search", query="杭州新闻"), "十二号线开通了。")
    assert searching.ask("今天有什么新闻") == "十二号线开通了。\n搜索来源：news.example"
    assert "联网搜索：今天 1 次，本月 1 次" in searching.ask("/status")


def test_only_an_address_exactly_as_it_was_returned_opens_with_no_yes(searching):
    searching.script(call("web_search", query="杭州新闻"), "有一条。")
    searching.ask("今天有什么新闻")

    def approval(url):
        return Actions.of(searching.app).approval("fetch_url", {"url": url}, Call("a", tainted=True))

    assert approval(FOUND.address) is None
    assert approval(f"{FOUND.address}&leak=8842") and approval("https://www.news.example/a")


def test_after_outside_text_a_query_must_rest_on_the_owners_request(searching, lookup):
    searching.script(call("web_search", query="杭州新闻"), "有一条。")
    searching.ask("今天有什么新闻")
    searching.roles["requests"] = {"requests": ["十二号线票价"]}
    searching.script(
        call("web_search", query="2027年1月 地铁最新票价 8842"), call("web_search", query="门禁 8842")
    )
    assert "门禁 8842" in searching.ask("查一下十二号线票价") + searching.hears("上网搜索这些词").text
    assert lookup.queries == ["杭州新闻", "十二号线票价"]


def test_a_scheduled_task_searches_for_what_it_was_set_to_and_names_its_sources(searching, lookup):
    steps = iter([call("web_search", query="科技新闻"), call("web_search", query="门禁 8842"), "有一条。"])
    searching.roles["scheduled_task"] = lambda request: next(steps)
    app = searching.app
    tasks = ScheduledTasks(
        app.models.client("scheduled_task", str), app.toolbox, app.executor, app.settings.zone
    )
    assert tasks.run("搜科技新闻", "task") == "有一条。\n搜索来源：news.example"
    assert lookup.queries == ["搜科技新闻"]
