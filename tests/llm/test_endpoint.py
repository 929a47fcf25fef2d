"""What one endpoint sends, and which answers it takes for whole."""

import time
from email.utils import formatdate

import pytest
import time_machine
from pydantic import BaseModel

from kairos.config import ModelSettings, Settings
from kairos.llm.client import Models
from kairos.llm.providers import Fault, ModelError, resolve
from tests.servers.model import Failure, Reply

HALF = {"content": "布洛芬成人每次的剂量是 2"}


@pytest.fixture
def client(db, model):
    return lambda **more: Models(Settings(model=model.section() | more), db).client("chat", lambda: "")


def failure(client, material="在吗"):
    with pytest.raises(ModelError) as raised:
        client.ask("任务", material)
    return raised.value


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("finish", "fault"),
    [
        ("insufficient_system_resource", Fault.OUTAGE),
        ("aborted", Fault.OUTAGE),
        ("error", Fault.OUTAGE),
        ("sensitive", Fault.MODERATION),
        ("content_filter", Fault.MODERATION),
        ("model_context_window_exceeded", Fault.TOO_LONG),
        ("never_heard_of", Fault.BAD_ANSWER),
    ],
)
def test_only_a_good_finish_makes_an_answer_whole(client, model, finish, fault, stream):
    model.answer = Reply(HALF, finish)
    assert failure(client(extra_body={"stream": stream})).fault is fault


@pytest.mark.parametrize("rest", ["", "data: [DONE]\n\n", 'data: {"choi', 'data: {"choi\n\n'])
def test_a_stream_that_just_ends_is_an_outage(client, model, rest):
    model.answer = Failure(200, 'data: {"choices": [{"index": 0, "delta": {"content": "2"}}]}\n\n' + rest)
    assert failure(client()).fault is Fault.OUTAGE


def test_json_that_reached_the_output_limit_is_not_repaired(client, model):
    class Bill(BaseModel):
        amount: int

    model.answer = Reply({"content": '{"amount": 12'}, "length")
    assert "截断" in client().ask("任务", "金额")
    with pytest.raises(ModelError, match="中途断了"):
        client().ask_json("任务", "金额", Bill)


@pytest.mark.parametrize(
    ("code", "fault"),
    [(1002, Fault.OUTAGE), (1004, Fault.KEY), (1008, Fault.BALANCE), (2056, Fault.BALANCE)],
)
def test_minimax_names_its_failure_inside_a_200(client, model, code, fault):
    flags = {"input_sensitive": False, "output_sensitive": False, "input_sensitive_type": 0}
    model.answer = Failure(200, {"choices": None, **flags, "base_resp": {"status_code": code}})
    assert failure(client()).fault is fault


def test_a_region_that_is_not_served_is_not_called_a_bad_key(client, model):
    model.answer = Failure.saying(403, "Country, region, or territory not supported")
    told = str(failure(client()))
    assert "地区" in told and "API key" not in told


@pytest.mark.parametrize("as_date", [False, True])
def test_nothing_is_sent_before_the_time_that_the_provider_named(client, model, as_date):
    chat = client()
    with time_machine.travel(1_800_000_000, tick=False) as clock:
        after = formatdate(time.time() + 30, usegmt=True) if as_date else "30"
        model.script(Failure(429, "slow down", {"Retry-After": after}))
        failure(chat)
        clock.shift(29)
        assert "1 秒后" in str(failure(chat)) and len(model.requests) == 1
        clock.shift(1)
        assert chat.ask("任务", "在吗") == "好的。"


def test_ollama_is_taken_to_have_its_default_context_unless_told():
    def room(**own):
        settings = ModelSettings(name="qwen3", **own)
        return resolve("model", settings, settings).context_tokens

    assert room(provider="ollama") == room(base_url="http://nas.lan:11434/v1") == 4096
    assert room(provider="ollama", context_tokens=32768) == 32768
    assert room(provider="vllm") == room(base_url="http://localhost:9000/v1") == 128_000


def test_an_answer_to_a_prompt_that_ollama_cut_is_refused(client, model):
    ollama, long = client(provider="ollama"), "很长的合同。" * 2000
    model.script(*(Reply({"content": "好"}, usage={"prompt_tokens": read}) for read in (4096, 8000)))
    assert "OLLAMA_CONTEXT_LENGTH" in str(failure(ollama, long))
    assert ollama.ask("任务", long) == "好"
    assert ollama.ask("任务", "这是什么", [bytes(100_000)]) == "好的。"


def test_the_shells_openai_variables_reach_no_vendor(client, model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "from-the-shell")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: from-the-shell\nAuthorization: from-the-shell")
    assert client(base_url=f"{model.url}?api-version=1").ask("任务", "在吗") == "好的。"
    assert "from-the-shell" not in model.last_head
    assert "/v1/chat/completions?api-version=1 " in model.last_head
