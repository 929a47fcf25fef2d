"""The types of an action's arguments. Each has one parser, whichever surface the value came from."""

import inspect
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    create_model,
)

from kairos.errors import Refusal
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex
from kairos.when import periods

MOST_NUMBERS = 5000
_LONGEST_RANGE = 500
# `*+` never gives back what it took, which keeps a long run of spaces linear.
_NUMBER = regex(
    r"(?P<gap>[\s,、]*+(?:(?<=[\d号 ])和)?)\s*+(?P<mark>#?)\s*+(?P<first>\d{1,15}+)"
    r"(?:(?:[~到至-]| [~-] )#?(?P<last>\d{1,7}+))?号?"
)
# A number may run into words, as in `9到报销`, but 12 is none in `12月账单`.
_INTO_WORDS = regex(r"(?![年月日号元]|[到至]\d)[一-鿿【→]")


@dataclass(frozen=True)
class Numbered:
    """Marks a parameter that holds numbers, which lead a slash command's text."""

    most: int | None = None
    of_items: bool = False
    """Quoting an archive item stands for its number."""


def leading_numbers(text: str, most: int | None = None, *, may_run_on: bool = False) -> tuple[list[int], str]:
    """The numbers that a text starts with, such as `＃９, 10` or `3-5`, and what follows them."""
    folded, position, is_spaced = folded_in_place(text), 0, False
    found: list[int] = []
    while len(found) != most and (match := _NUMBER.match(folded, position)):
        first, last = int(match["first"]), int(match["last"] or match["first"])
        # After `9 `, digits that run on belong to their words, as in `9 2班` and `9 3-5岁绘本`.
        is_spaced |= bool(found) and match["gap"].isspace() and not match["mark"]
        following = folded[match.end() : match.end() + 2]
        runs_on = may_run_on and _INTO_WORDS.match(following) and (not is_spaced or following[0] == "到")
        if not (runs_on or re.match(r"$|[\s,、#。]|:(?!\d)|和[\d #]", following)) or (most and match["last"]):
            break
        if match["last"] and not 0 < last - first < _LONGEST_RANGE:
            raise Refusal(f"“{match[0].strip()}”不是一段编号：要从小到大，最多 {_LONGEST_RANGE} 个。")
        found += range(first, last + 1)
        position = match.end()
        if len(found) > MOST_NUMBERS:
            raise Refusal(f"编号太多（一次最多 {MOST_NUMBERS} 个），这次没有执行。请分几次发。")
    return found, re.sub(r"^[:：。]?[\s,，、]*" if found else r"^[\s,，、]*", "", text[position:]).strip()


def _numbers(value: Any) -> list[int]:
    text = " ".join(map(str, _as_list(value)))
    numbers, rest = leading_numbers(re.sub(r"\.0\b", "", text))
    if rest:
        raise Refusal(f"“{rest[:20]}”不是编号。")
    return list(dict.fromkeys(numbers))


def _number(value: Any) -> int:
    if len(numbers := _numbers(value)) != 1:
        raise Refusal("一次只能是一项，所以没有动。请给出一个编号。")
    return numbers[0]


def _period(value: Any, info: ValidationInfo) -> periods.Period | None:
    if not value:
        return None
    if not (period := periods.named(str(value), now_in(info))):
        raise Refusal(f"看不懂日期“{str(value)[:30]}”。可以写成 上周、12月、上季度 或 2026-03-15。")
    return period


Numbers = Annotated[list[int], BeforeValidator(_numbers), Numbered()]
Number = Annotated[int, BeforeValidator(_number), Numbered(1)]
ItemIds = Annotated[list[int], BeforeValidator(_numbers), Numbered(of_items=True)]
ItemId = Annotated[int, BeforeValidator(_number), Numbered(1, of_items=True)]
Period = Annotated[periods.Period | None, PlainValidator(_period, json_schema_input_type=str)]
"""A stretch of days that has begun."""
When = Annotated[
    str, Field(description="照抄主人的说法，连同提前、起止、催到…为止；看不懂再用 ISO 8601 或 cron")
]
"""A coming time, as it was said. It is read as the action runs: it may lean on the time that it changes."""


def now_in(info: ValidationInfo) -> datetime:
    """For a type's parser: the owner's time."""
    assert isinstance(info.context, datetime)
    return info.context


def shape_of(name: str, inputs: Iterable[inspect.Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        each.name: (_lenient(each.annotation), ... if each.default is each.empty else each.default)
        for each in inputs
    }
    return create_model(name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


def validated(shape: type[BaseModel], arguments: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    try:
        return dict(shape.model_validate({k: v for k, v in arguments.items() if v is not None}, context=now))
    except ValidationError as error:
        if (first := error.errors()[0])["type"] in ("int_parsing", "float_parsing"):
            raise Refusal(
                f"参数有误：{first['loc'][0]} 要写数字，“{str(first['input'])[:20]}”不是。"
            ) from None
        problems = "；".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
        raise Refusal(f"参数有误：{problems}") from None


def _lenient(annotation: Any) -> Any:
    return Annotated[annotation, BeforeValidator(_as_list)] if get_origin(annotation) is list else annotation


def _as_list(value: Any) -> Any:
    """Models put a list inside a string, or give one value for a list of one."""
    if isinstance(value, str) and value.startswith("["):
        value = json.loads(value)
    return value if isinstance(value, list | tuple) else [value]
