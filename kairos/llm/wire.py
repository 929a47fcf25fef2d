"""Messages to and from the JSON that every OpenAI-compatible endpoint accepts."""

import base64
import json
import re
import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from kairos.config import ModelSettings
from kairos.llm.messages import Message, ToolCall, ToolSpec
from kairos.llm.providers import Fault, ModelError, Quirk, diagnose, provider_of
from kairos.privacy.gate import Gate
from kairos.text.patterns import regex

Json = dict[str, Any]

_REASONING = ("reasoning_content", "reasoning", "reasoning_details")
_WHOLE = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence", "tool_use")
_BROKEN_OFF = ("insufficient_system_resource", "aborted", "abort", "error", "network_error")
_BYTES_A_TOKEN = 4
"""Seldom more, in Chinese, English or JSON."""
# A model's own markup for a call, which its server failed to parse.
_RAW_CALL = regex(r"^<(?:(?:\w+:)?tool_call>|function=|[|｜](?:DSML|tool.calls))", re.MULTILINE)
# Names, ids and what a vendor has signed.
_NO_TEXT = {"model", "tools", "role", "type", "name", "id", "tool_call_id", "image_url"}
_NO_TEXT |= {"extra_content", "reasoning_details", "encoding_format"}
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def request(
    settings: ModelSettings,
    system: str,
    messages: Sequence[Message],
    tools: Sequence[ToolSpec],
    quirks: Collection[Quirk],
) -> Json:
    """No temperature, tool choice, response format or output limit: each is refused by some provider."""
    history = [_encode(message, settings.base_url, quirks) for message in repaired(messages)]
    body: Json = {"model": settings.name, "messages": [{"role": "system", "content": system}, *history]}
    if tools:
        body["tools"] = [{"type": "function", "function": vars(spec)} for spec in tools]
        if Quirk.NO_EFFORT_WITH_TOOLS in quirks:
            body["reasoning_effort"] = "none"
    if Quirk.NO_THINKING in quirks:
        body["enable_thinking"] = False
    body = settings.extra_body | body
    if Quirk.NEWER_TOKEN_LIMIT in quirks and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if Quirk.STREAM_ONLY in quirks:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body


def through(gate: Gate, body: Json) -> Json:
    """A request with placeholders for its secrets. Pictures are the archive's to check."""
    texts: list[Any] = []
    _with_texts(body, texts.append)
    hidden = iter(gate.hidden(texts))
    return dict(_with_texts(body, lambda text: next(hidden)))


def _with_texts(value: Any, change: Callable[[Any], Any], key: str = "") -> Any:
    if key in _NO_TEXT:
        return value
    if key == "arguments":
        return json.dumps(change(json.loads(value)), ensure_ascii=False)
    if isinstance(value, dict):
        return {name: _with_texts(each, change, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def repaired(messages: Sequence[Message]) -> list[Message]:
    """A history that no endpoint refuses: it starts with the user, and each call has its one result."""
    whole: list[Message] = []
    for position, message in enumerate(messages):
        if message.role == "user":
            if whole and whole[-1].role == "user":
                earlier = whole.pop()
                content = f"{earlier.content}\n{message.content}"
                message = Message("user", content, images=earlier.images + message.images)
            whole.append(message)
        elif message.role == "assistant" and whole and (message.calls or message.text):
            whole.append(message)
            whole.extend(_results(message, messages[position + 1 :]) if message.calls else ())
    return whole


def _results(asking: Message, later: Sequence[Message]) -> list[Message]:
    found = {}
    for message in later:
        if message.role == "assistant":
            break
        found[message.call_id] = message
    return [found.get(call.id) or Message("tool", "（没有执行）", call_id=call.id) for call in asking.calls]


def _encode(message: Message, endpoint: str, quirks: Collection[Quirk]) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.content or "（空）"}
    if message.role == "user":
        pictures = [{"type": "image_url", "image_url": {"url": _data_url(each)}} for each in message.images]
        parts = [*pictures, {"type": "text", "text": message.content}]
        return {"role": "user", "content": parts if pictures else message.content}
    own = message.endpoint == endpoint
    encoded: Json = {"role": "assistant", "content": message.content if own else message.text}
    if Quirk.WANTS_REASONING in quirks:
        encoded["reasoning_content"] = ""
    if message.calls:
        encoded["tool_calls"] = [_encode_call(call, own) for call in message.calls]
        if Quirk.WANTS_SIGNATURE in quirks:
            encoded["tool_calls"][0].setdefault("extra_content", _UNSIGNED)
    return {**encoded, **message.extra} if own else encoded


def _encode_call(call: ToolCall, own: bool) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function, **(call.extra if own else {})}


def _data_url(image: bytes) -> str:
    kind = "png" if image.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def check(answer: Json, request: Json, settings: ModelSettings) -> None:
    """Raises for an HTTP 200 that holds an error, half an answer, or an answer to half the request."""
    is_refused = (answer.get("base_resp") or {}).get("status_code")  # MiniMax
    if is_refused or not (answer.get("choices") or answer.get("data")):
        raise failure_in(answer)
    for choice in answer.get("choices") or ():
        if choice.get("error"):
            raise failure_in({"error": choice["error"]})
        # A server that leaves the field out altogether never gives a reason.
        if (finish := str(choice.get("finish_reason", "stop")).lower()) in _BROKEN_OFF:
            raise broke_off(finish)
        if finish not in (*_WHOLE, "length"):
            named = diagnose(400, finish)
            raise broke_off(finish, Fault.BAD_ANSWER) if named.fault is Fault.REQUEST else named
        if provider_of(settings) == "ollama":
            _check_all_was_read(answer, request, settings.context_tokens)


def _check_all_was_read(answer: Json, request: Json, room: int) -> None:
    """Ollama may drop what does not fit in silence. Its count of what it read gives that away."""
    text = json.dumps(request, ensure_ascii=False, separators=(",", ":"))
    sent = len(re.sub(r'data:image/[^"]+', "", text).encode()) // _BYTES_A_TOKEN
    if ((answer.get("usage") or {}).get("prompt_tokens") or 0) <= room < sent:
        advice = (
            f"Ollama 只读得下 {room} 个 token，可以调大 OLLAMA_CONTEXT_LENGTH 和设置里的 context_tokens。"
        )
        raise ModelError(Fault.TOO_LONG, f"about {sent} tokens were cut to {room}", advice)


def broke_off(reason: str, fault: Fault = Fault.OUTAGE) -> ModelError:
    return ModelError(fault, f"finish_reason: {reason}", "它的回答中途断了。")


def failure_in(body: Json) -> ModelError:
    error = body.get("error") or {}
    code = error.get("code") if isinstance(error, dict) else None
    return diagnose(code if isinstance(code, int) else 500, json.dumps(body, ensure_ascii=False))


def answer(body: Json, endpoint: str, history: Sequence[Message]) -> Message:
    if not body.get("choices"):
        raise failure_in(body)
    choice = body["choices"][0]
    said = choice.get("message") or {}
    used = {call.id for message in history for call in message.calls}
    content = said.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    message = Message(
        "assistant",
        content,
        calls=tuple(_decode_call(call, used) for call in said.get("tool_calls") or ()),
        extra={key: said[key] for key in _REASONING if said.get(key) is not None},
        endpoint=endpoint,
    )
    if not (message.text or message.calls):
        raise ModelError(Fault.BAD_ANSWER, f"empty, finish_reason={choice.get('finish_reason')}")
    if not message.calls and _RAW_CALL.search(message.text.partition("```")[0]):
        raise ModelError(Fault.BAD_ANSWER, "a tool call written as text")
    if str(choice.get("finish_reason")).lower() == "length" and not message.calls:
        return replace(message, content=f"{message.content}\n（模型的回答到这里被截断了）", is_cut=True)
    return message


def _decode_call(call: Json, used: set[str]) -> ToolCall:
    call_id = call.get("id")
    if not call_id or call_id in used:
        call_id = f"call_{secrets.token_hex(8)}"
    used.add(call_id)
    function = call.get("function") or {}
    arguments: Any = function.get("arguments") or {}
    try:
        # Not repaired: cut-off arguments made whole would write half a file.
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        json.dumps(arguments, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        arguments = None
    garbled = not isinstance(arguments, dict)
    extra = {"extra_content": call["extra_content"]} if call.get("extra_content") else {}
    return ToolCall(call_id, function.get("name") or "unnamed", {} if garbled else arguments, garbled, extra)
