"""Really tries a model, for `init` and `doctor`. Each returns a doubt, or nothing; a failed call raises."""

import io

from kairos.llm.client import Model
from kairos.llm.messages import Message, ToolSpec

_ADD = ToolSpec(
    "add", "求两个数的和。", {"type": "object", "properties": {n: {"type": "number"} for n in "ab"}}
)


def calls_tools(model: Model) -> str:
    answer = model.chat("这是一次连接测试。", [Message("user", "请调用 add 工具计算 17 加 25。")], [_ADD])
    if answer.calls:
        return ""
    return f"{model.settings.name} 能回答，但没有调用工具，可能记不了事、挪不了图。可以用 kairos eval 细测。"


def sees(model: Model) -> str:
    from PIL import Image

    picture = io.BytesIO()
    Image.new("RGB", (128, 128), "#00c000").save(picture, "PNG")
    answer = model.ask("这是一次连接测试。", "这张图是什么颜色？只答颜色。", [picture.getvalue()])
    if "绿" in answer or "green" in answer.lower():
        return ""
    return f"{model.settings.name} 没有认出测试图的颜色，多半看不了图。"
