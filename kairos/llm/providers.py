"""Provider presets, and how each provider words its failures."""

import re
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import urlsplit

from pydantic import SecretStr

from kairos.config import ModelSettings
from kairos.errors import Refusal
from kairos.text.patterns import regex


@dataclass(frozen=True)
class Preset:
    title: str
    base_url: str
    chat: str = ""
    vision: str = ""
    needs_key: bool = True
    context_tokens: int | None = None
    """Where the server's default is less than the setting's."""


_DOUBAO = "doubao-seed-2-1-turbo-260628"
PRESETS = {
    "deepseek": Preset("DeepSeek", "https://api.deepseek.com", "deepseek-flash", "deepseek-flash"),
    "qwen": Preset(
        "通义千问", "https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen3.7-plus", "qwen3.7-plus"
    ),
    "zhipu": Preset("智谱 GLM", "https://open.bigmodel.cn/api/paas/v4", "glm-5.3", "glm-5v-turbo"),
    "kimi": Preset("Kimi", "https://api.moonshot.cn/v1", "kimi-k2.6", "kimi-k2.6"),
    "doubao": Preset("豆包", "https://ark.cn-beijing.volces.com/api/v3", _DOUBAO, _DOUBAO),
    "siliconflow": Preset(
        "硅基流动", "https://api.siliconflow.cn/v1", "deepseek-ai/DeepSeek-V4-Flash", "Qwen/Qwen3.6-35B-A3B"
    ),
    "minimax": Preset("MiniMax", "https://api.minimaxi.com/v1", "MiniMax-M3", "MiniMax-M3"),
    "openrouter": Preset(
        "OpenRouter", "https://openrouter.ai/api/v1", "qwen/qwen3.7-plus", "qwen/qwen3.7-plus"
    ),
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "gpt-5.4-mini", "gpt-5.4-mini"),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-3.7-flash",
        "gemini-3.7-flash",
    ),
    "ollama": Preset("Ollama", "http://localhost:11434/v1", needs_key=False, context_tokens=4096),
    "lmstudio": Preset("LM Studio", "http://localhost:1234/v1", needs_key=False),
    "vllm": Preset("vLLM", "http://localhost:8000/v1", needs_key=False),
}

# These answer 200 to an image that they never saw, and then invent its content.
BLIND_MODELS = ("deepseek-v4-pro",)


def resolve(section: str, own: ModelSettings, main: ModelSettings) -> ModelSettings | None:
    """Fill a section in from `[model]` and its preset. None if the owner has not set it."""
    is_main = section == "model"
    if not (own.name or own.provider or own.base_url):
        return None
    inherited = {key: getattr(main, key) for key in main.model_fields_set}
    if (
        not is_main
        and (own.provider or own.base_url)
        and address_of(section, own) != address_of("model", main)
    ):
        # One vendor's key and switches must never travel to another.
        inherited |= {"provider": "", "base_url": "", "api_key": SecretStr(""), "extra_body": {}}
        inherited.pop("context_tokens", None)
    merged = own.model_copy(update={k: v for k, v in inherited.items() if k not in own.model_fields_set})
    preset = PRESETS.get(merged.provider, Preset("", ""))
    name = own.name or {"vision": preset.vision, "embedding": ""}.get(section, preset.chat)
    base_url = address_of(section, merged)
    if not base_url:
        raise Refusal(f"[{section}] 缺少 provider 或 base_url。运行 kairos init 可以设置。")
    if not name:
        raise Refusal(f"[{section}] 缺少 name（模型名）。运行 kairos init 可以设置。")
    merged = merged.model_copy(update={"base_url": base_url, "name": name})
    room = PRESETS.get(provider_of(merged), preset).context_tokens
    if room and "context_tokens" not in merged.model_fields_set:
        return merged.model_copy(update={"context_tokens": room})
    return merged


def provider_of(settings: ModelSettings) -> str:
    """The preset that is named, or else the one at that host. A server of one's own is told by its port."""
    ours = urlsplit(settings.base_url)
    for name, preset in PRESETS.items():
        its = urlsplit(preset.base_url)
        if ours.netloc.endswith(f":{its.port}") if its.port else ours.hostname == its.hostname:
            return settings.provider or name
    return settings.provider


def address_of(section: str, settings: ModelSettings) -> str:
    if settings.provider and settings.provider not in PRESETS:
        raise Refusal(f"[{section}] 的 provider “{settings.provider}” 不认识，可选：{'、'.join(PRESETS)}。")
    return settings.base_url or (PRESETS[settings.provider].base_url if settings.provider else "")


class Fault(StrEnum):
    OUTAGE = "outage"
    KEY = "key"
    BALANCE = "balance"
    FORBIDDEN = "forbidden"
    MODERATION = "moderation"
    TOO_LONG = "too_long"
    NO_VISION = "no_vision"
    NO_TOOLS = "no_tools"
    REQUEST = "request"
    BAD_ANSWER = "bad_answer"


ACCOUNT_FAULTS = (Fault.KEY, Fault.BALANCE, Fault.FORBIDDEN)
"""Every request fails until the owner has mended it."""

_WORDING = {
    Fault.OUTAGE: "模型服务暂时连不上",
    Fault.KEY: "模型的 API key 不对或已失效，请在网页的“设置”里重填，或者运行 kairos init",
    Fault.BALANCE: "模型账户余额不足，请充值",
    Fault.FORBIDDEN: "模型服务不让访问",
    Fault.MODERATION: "模型服务商的内容审核拦下了这段内容",
    Fault.TOO_LONG: "内容超出了模型的上下文长度",
    Fault.NO_VISION: "这个模型看不了图片，请换一个看图模型",
    Fault.NO_TOOLS: "这个模型不能调用工具，请换一个（vLLM 要加 --enable-auto-tool-choice）",
    Fault.REQUEST: "模型服务拒绝了请求",
    Fault.BAD_ANSWER: "模型没有给出可用的回答",
}


def describe(fault: Fault) -> str:
    return _WORDING[fault]


class ModelError(Refusal):
    """Only `Fault.OUTAGE` passes by itself; the client never retries it, its caller does."""

    def __init__(self, fault: Fault, detail: str = "", advice: str = "") -> None:
        shown = f"（{_gist(detail)}）" if fault in (Fault.REQUEST, Fault.FORBIDDEN) else ""
        super().__init__(f"{_WORDING[fault]}{shown}。{advice}")
        self.fault = fault
        self.detail = detail


class ModelTimeout(ModelError):
    def __init__(self, seconds: float, advice: str = "") -> None:
        waited = f"等了 {seconds:g} 秒还没答完，已超时；总是这样的话，请在网页的“设置”里换个快些的模型。"
        super().__init__(Fault.OUTAGE, f"no whole answer in {seconds:g} s", waited + advice)


def _gist(body: str) -> str:
    """The provider's own sentence, without the JSON or the page around it."""
    said = re.search(
        r'"(?:message|(?:status_)?msg|detail)": "((?:[^"\\]|\\.)+)"|<title>(.{1,200}?)</title>', body
    )
    return (said[1] or said[2] if said else body).replace('\\"', '"')[:200]


# The body decides before the status: an empty balance can be a 429, and moderation a 500.
_SIGNS = {
    Fault.OUTAGE: r"allocated quota exceeded|status_code\W+1002\b",
    Fault.KEY: r"status_code\W+(1004|2049)\b|api.key not valid|(invalid|incorrect).api.key",
    Fault.MODERATION: r"content exists risk|inappropriate content|data_?inspection_?failed|content_filter"
    r"|high risk|(?<!case.)(?<!in)sensitive|code\W+1301\b|moderation|flagged",
    Fault.BALANCE: r"insufficient[ _](balance|quota|credits)|balance is insufficient|arrearage|good standing"
    r"|exceeded_current_quota|accountoverdue|code\W+(1113|30001)\b|余额不足|status_code\W+1008\b",
    Fault.TOO_LONG: r"context[ _](length|window|size)|range of input length|token length too long"
    r"|model token limit|max message tokens|(less|fewer) than \d+ tokens|code\W+1261\b|prompt 超长",
    Fault.NO_VISION: r"unknown variant .image_url|not a vlm|support image|image input|multimodal",
    Fault.NO_TOOLS: r"enable-auto-tool-choice|does not support tools|support tool use",
    Fault.REQUEST: r"status_code\W+2013\b",
}
# A field that says no, such as MiniMax's `"input_sensitive": false`, is no sign.
_DENIED_FIELD = regex(r'"\w+":\s*(?:false|null|0|"")(?=\s*[,}])')
_WITH_ADVICE = {
    r"freetieronly": (Fault.BALANCE, "免费额度用完了，还要在服务商的控制台关掉“仅用免费额度”。"),
    r"set inference limit": (Fault.BALANCE, "也可能只是到了你设的用量上限，可以在服务商的控制台调高。"),
    r"status_code\W+2056\b": (Fault.BALANCE, "也可能只是套餐这一时段的额度用完了，过后会恢复。"),
    r"unsupported_country|(territory|location)( is)? not supported|in your (region|country)": (
        Fault.FORBIDDEN,
        "它不向你所在的地区提供服务，请换一家服务商，或者设置代理。",
    ),
}
_CHECK_NAMES = "请核对模型名和地址（多以 /v1 结尾，不带 /chat/completions）。"
_STATUSES = {
    401: Fault.KEY,
    402: Fault.BALANCE,
    403: Fault.FORBIDDEN,
    408: Fault.OUTAGE,
    413: Fault.TOO_LONG,
    429: Fault.OUTAGE,
}


def diagnose(status: int, body: str) -> ModelError:
    said = _DENIED_FIELD.sub("", body)
    for signs, (fault, advice) in _WITH_ADVICE.items():
        if re.search(signs, said, re.IGNORECASE):
            return ModelError(fault, body, advice)
    for fault, signs in _SIGNS.items():
        if re.search(signs, said, re.IGNORECASE):
            return ModelError(fault, body)
    fault = _STATUSES.get(status, Fault.OUTAGE if status >= 500 else Fault.REQUEST)
    is_misnamed = status in (404, 405) or re.search(r"model\b.{0,60}not.(exist|found)|模型不存在", body, re.I)
    return ModelError(fault, body, _CHECK_NAMES if fault is Fault.REQUEST and is_misnamed else "")


class Quirk(StrEnum):
    """A demand that an endpoint reveals by refusing a request. Kairos then meets it from there on."""

    WANTS_REASONING = r"reasoning_content. (in the thinking mode must|field)|reasoning_content is missing"
    WANTS_SIGNATURE = r"missing a thought_signature"
    NO_EFFORT_WITH_TOOLS = r"function tools with reasoning_effort"
    NO_THINKING = r"enable_thinking must be set to false"
    STREAM_ONLY = r"only support stream mode"
    NEWER_TOKEN_LIMIT = r"use .max_completion_tokens. instead"


def quirk_in(body: str) -> Quirk | None:
    return next((quirk for quirk in Quirk if re.search(quirk, body, re.IGNORECASE)), None)
