"""Each provider's quirk, produced by the loopback server and met by the whole app."""

import json

import pytest
from pydantic import BaseModel

from kairos.config import ModelSettings
from kairos.errors import Refusal
from kairos.llm.client import read_json
from kairos.llm.providers import PRESETS, Fault, diagnose, resolve
from tests.assistant import label
from tests.pictures import screenshot
from tests.servers.model import Failure, Reply, call
from tests.waiting import until


@pytest.fixture
def kairos(assistant):
    return assistant.start()


def calculating(identifier="c1", arguments='{"expression": "1+1"}', extra=None, **fields):
    made = {"id": identifier, "type": "function", "function": {"name": "calculate", "arguments": arguments}}
    return Reply({"content": None, "tool_calls": [made | (extra or {})], **fields}, "tool_calls")


def test_reasoning_and_signatures_go_back_even_after_a_restart_but_to_no_other_endpoint(kairos, model):
    signature = {"extra_content": {"google": {"thought_signature": "sig"}}}
    kairos.script(calculating(extra=signature, reasoning_content="先算一下"), "是 2。")
    kairos.ask("算算")
    kairos.restart().ask("谢谢")
    replayed = kairos.requests("chat")[-1].messages[2]
    assert replayed["reasoning_content"] == "先算一下"
    assert replayed["tool_calls"][0]["extra_content"] == signature["extra_content"]
    kairos.start(model=model.section() | {"base_url": model.url.replace("127.0.0.1", "localhost")}).ask(
        "再见"
    )
    assert "先算一下" not in str(kairos.requests("chat")[-1].body)


DEMANDS = {
    "The `reasoning_content` in the thinking mode must be passed back to the API.": lambda body: all(
        "reasoning_content" in each for each in body["messages"] if each["role"] == "assistant"
    ),
    "Function call is missing a thought_signature in functionCall parts": lambda body: all(
        "extra_content" in each["tool_calls"][0] for each in body["messages"] if "tool_calls" in each
    ),
    "Function tools with reasoning_effort are not supported": lambda body: (
        body.get("reasoning_effort") == "none"
    ),
    "parameter.enable_thinking must be set to false for non-streaming calls": lambda b: (
        "enable_thinking" in b
    ),
    "This model only support stream mode": lambda body: body.get("stream"),
    "Use 'max_completion_tokens' instead.": lambda body: body.get("max_completion_tokens") == 9000,
}


@pytest.mark.parametrize("complaint", DEMANDS)
def test_a_demand_that_an_endpoint_reveals_is_met_from_then_on(assistant, model, complaint):
    def fussy(request):
        if not DEMANDS[complaint](request.body):
            return Failure.saying(400, complaint)
        return "是 2。" if request.after_tool else call("calculate", expression="1+1")

    assistant.roles["chat"] = fussy
    assert (
        assistant.start(model=model.section() | {"extra_body": {"max_tokens": 9000}}).ask("算算") == "是 2。"
    )
    assert len(assistant.requests("chat")) == 3


def test_thinking_is_never_shown(kairos):
    for number, content in enumerate(["<think>嗯</think>\n答案", "嗯</think>答案", "答案<think>没想完"]):
        kairos.script(content)
        assert kairos.ask(f"第 {number} 问") == "答案"


def test_broken_arguments_and_missing_or_repeated_ids_do_not_poison_the_history(kairos):
    kairos.script(
        calculating(arguments='{"expression": "1+'), calculating(""), calculating("c1", "null"), "是 2。"
    )
    assert kairos.ask("算算") == "是 2。"
    assert "JSON" in kairos.requests("chat")[1].last
    assert kairos.ask("谢谢") == "好的。"


def test_an_empty_answer_is_asked_for_again_and_then_owned_up_to(kairos):
    kairos.script("", "有了。", "", "")
    assert kairos.ask("一") == "有了。"
    assert "没有给出可用的回答" in kairos.ask("二")
    assert kairos.ask("三") == "好的。"


def test_a_moderation_refusal_does_not_poison_later_turns(kairos):
    kairos.roles["chat"] = lambda r: (
        Failure.saying(400, "Content Exists Risk") if "敏感" in r.text else "好的。"
    )
    assert "审核" in kairos.ask("敏感的话")
    assert kairos.ask("上次说的那个，继续") == "好的。"


def test_an_overlong_context_loses_old_turns_and_not_the_question(kairos):
    for number in range(4):
        kairos.ask(f"第 {number} 句")
    too_long = Failure.saying(400, "This model's maximum context length is 4096 tokens")
    kairos.roles["chat"] = lambda request: too_long if len(request.messages) > 4 else request.last[:4]
    assert kairos.ask("最后一问") == "最后一问"


def test_an_outage_is_told_once_and_the_message_is_answered_afterwards(kairos, wechat):
    in_the_body = Failure(200, {"error": {"code": 502, "message": "upstream"}})
    kairos.script(Failure.saying(503, "busy"), Failure.saying(429, "slow down"), in_the_body, "回来了。")
    assert "连不上" in kairos.ask("在吗")
    kairos.hears("回来了。")
    assert len(wechat.texts) == 2
    assert "连不上" in kairos.ask("/status")


def test_a_wrong_key_is_named_and_images_are_still_filed(assistant, model, wechat, home):
    assistant.start(model=model.section() | {"api_key": "sk-wrong-key"}, vision={"name": "eyes"})
    assert "API key" in assistant.ask("你好")
    wechat.send_image(screenshot("Traceback (most recent call last):"))
    assert "API key" in assistant.hears("已存档 #1").text
    assert "sk-wrong-key" not in (home.logs / "kairos.log").read_text("utf-8")


def test_a_text_only_model_given_an_image_gets_its_text_instead(assistant, wechat):
    blind = Failure.saying(400, "unknown variant `image_url`, expected `text`")
    assistant.roles["filing"] = lambda r: blind if r.images else label("报销" if "invoice" in r.last else "?")
    assistant.start(vision={"name": "chat"})
    wechat.send_image(screenshot("invoice 128.50"))
    assert "看不了图片" in assistant.hears("已存档 #1【报销】").text


@pytest.mark.parametrize(
    "reported",
    [
        {"prompt_tokens_details": {"cached_tokens": 64}},
        {"prompt_cache_hit_tokens": 64},
        {"cached_tokens": 64},
    ],
)
def test_cache_hits_are_read_wherever_they_are_reported(kairos, reported):
    kairos.script(Reply({"content": "一"}, usage=reported), Reply({"content": "二"}, usage=None))
    assert [kairos.ask("甲"), kairos.ask("乙")] == ["一", "二"]
    assert until(lambda: kairos.app.models.usage.totals(0))[0].cached_tokens == 64


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (402, "Insufficient Balance", Fault.BALANCE),
        (429, '{"code": "1113"}', Fault.BALANCE),
        (429, '{"code": "1302"}', Fault.OUTAGE),
        (429, "exceeded_current_quota_error", Fault.BALANCE),
        (429, "insufficient_quota", Fault.BALANCE),
        (429, "insufficient_quota: Allocated quota exceeded", Fault.OUTAGE),
        (403, "AccountOverdueError", Fault.BALANCE),
        (400, "Arrearage", Fault.BALANCE),
        (403, "Sorry, your account balance is insufficient", Fault.BALANCE),
        (500, "input new_sensitive (1026)", Fault.MODERATION),
        (400, "Input data may contain inappropriate content", Fault.MODERATION),
        (400, "InputTextSensitiveContentDetected", Fault.MODERATION),
        (400, '{"code": "1301"}', Fault.MODERATION),
        (400, "Range of input length should be [1, 30720]", Fault.TOO_LONG),
        (400, "context window exceeds limit (2013)", Fault.TOO_LONG),
        (400, "The model is not a VLM", Fault.NO_VISION),
        (404, "No endpoints found that support image input", Fault.NO_VISION),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', Fault.NO_TOOLS),
        (401, "bad key", Fault.KEY),
        (403, '{"code": "AllocationQuota.FreeTierOnly"}', Fault.BALANCE),
        (429, "Your account has reached the set inference limit for the model", Fault.BALANCE),
        (400, "Total tokens of image and text exceed max message tokens", Fault.TOO_LONG),
        (400, "request (4200 tokens) exceeds the available context size (4096 tokens)", Fault.TOO_LONG),
        (400, "Unknown model. Names are case-sensitive", Fault.REQUEST),
        (400, "API key not valid. Please pass a valid API key.", Fault.KEY),
        (403, '{"code": "unsupported_country_region_territory"}', Fault.FORBIDDEN),
        (400, "User location is not supported for the API use.", Fault.FORBIDDEN),
        (403, "<title>Attention Required</title>", Fault.FORBIDDEN),
        (413, "input must have less than 512 tokens", Fault.TOO_LONG),
    ],
)
def test_the_body_names_a_failure_before_the_status_does(status, body, fault):
    assert diagnose(status, body).fault is fault


def test_a_section_inherits_the_key_only_at_the_same_endpoint():
    main = ModelSettings(provider="DeepSeek", api_key="sk-1")
    assert resolve("model", main, main).base_url == PRESETS["deepseek"].base_url
    assert resolve("vision", ModelSettings(name="eyes"), main).api_key.get_secret_value() == "sk-1"
    assert not resolve("vision", ModelSettings(provider="qwen"), main).api_key
    with pytest.raises(Refusal, match="deepseak"):
        resolve("model", ModelSettings(provider="deepseak"), main)


@pytest.mark.parametrize(
    ("status", "message"), [(404, "Not Found"), (400, "Model Not Exist"), (400, "模型不存在，请检查模型代码")]
)
def test_a_wrong_name_or_address_is_told_in_words_with_the_next_step(kairos, status, message):
    kairos.script(Failure.saying(status, message, type="invalid_request_error"))
    assert f"（{message}）。请核对模型名和地址" in kairos.ask("你好")


def test_a_tool_call_written_as_text_is_asked_for_again_and_never_shown(kairos):
    raw = '<tool_call>\n{"name": "calculate", "arguments": {"expression": "1+1"}}\n</tool_call>'
    kairos.script(f"我算一下。\n{raw}", "是 2。", f"格式是：\n```\n{raw}\n```")
    assert kairos.ask("算算") == "是 2。"
    assert raw in kairos.ask("它的格式是什么")


def test_a_spent_free_tier_is_not_called_a_bad_key(kairos):
    kairos.script(Failure.saying(403, "exhausted", code="AllocationQuota.FreeTierOnly"))
    told = kairos.ask("你好")
    assert "免费额度" in told and "API key" not in told


HALF = "\ud83d"


@pytest.mark.parametrize(
    "answer",
    [
        Reply({"content": f"好{HALF}", "reasoning_content": HALF, "reasoning_details": [{HALF: HALF}]}),
        calculating(f"c{HALF}", f'{{"expression": "{HALF}"}}', {"extra_content": {"signature": HALF}}),
        calculating(arguments='{"expression": "\\ud83d"}'),
        call(f"calculate{HALF}"),
        Failure.saying(400, f"好{HALF}"),
        Failure(200, {"error": {"code": 400, "message": f"好{HALF}"}}),
    ],
    ids=["reasoning", "call", "escaped arguments", "name", "error", "error in a 200"],
)
def test_a_lone_surrogate_anywhere_in_an_answer_costs_only_itself(kairos, answer):
    kairos.script(answer)
    assert "好" in kairos.ask("在吗")
    assert kairos.ask("再问一句") == "好的。"


def test_a_lone_surrogate_in_a_models_json_becomes_a_replacement_character():
    class Titled(BaseModel):
        title: str

    assert read_json('{"title": "猫\\ud83d"}', Titled).title == "猫\ufffd"


def test_a_stream_mends_a_character_cut_in_two_and_never_passes_off_half_an_answer(kairos):
    def stream(*events):
        return Failure(200, "\n" + "".join(f"data: {json.dumps(each)}\n\n" for each in events))

    first, second = ({"choices": [{"index": 0, "delta": {"content": half}}]} for half in (HALF, "\ude00"))
    end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
    kairos.script(stream(first, {"error": {"code": 502}}), stream(first), stream(first, second, end))
    assert kairos.ask("笑一个") == "😀"
    assert "连不上" in kairos.ask("/status")
