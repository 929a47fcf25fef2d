"""Arithmetic on exact fractions, so that sums of money come out right. Nothing here runs code."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from datetime import date
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from kairos.errors import Refusal
from kairos.text.patterns import regex
from kairos.tools.registry import tool

LONGEST_EXPRESSION = 2000
MOST_DIGITS = 4000
_MOST_BITS = int(MOST_DIGITS * math.log2(10))
_SHOWN_DIGITS = 15
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "π": "pi", "。": ".", "¥": None})
_DATE = regex(r"(?<![\d.])([12]\d{3})(?:-(?=\d\d-\d\d)|年)(\d\d?)[-月](\d\d?)(?![\d.])[日号]?")

Number = Fraction | float


@tool()
def calculate(expression: str) -> str:
    """精确计算；日期（2027-02-10）可相减、加天数。"""
    from simpleeval import InvalidExpression

    if len(expression) > LONGEST_EXPRESSION:
        raise Refusal(f"算式太长（上限 {LONGEST_EXPRESSION} 字），请分几次算。")
    try:
        return _with_dates(expression) if _DATE.search(expression) else _written(_value(expression))
    except ZeroDivisionError:
        raise Refusal("除数是 0，没法算。") from None
    except OverflowError:
        raise Refusal(f"数太大（上限 {MOST_DIGITS} 位），没有算。") from None
    except ValueError:
        raise Refusal("有数不在函数的定义域里，比如给负数开平方。") from None
    except (SyntaxError, TypeError, InvalidExpression, RecursionError, MemoryError):
        raise Refusal(
            f"看不懂这个算式。只能用数字、+ - * / // % **、括号和 {' '.join(_FUNCTIONS)}。"
        ) from None


def _with_dates(expression: str) -> str:
    """A date counts as its day's number. The result is a date too if it moves with them, day for day."""

    def value(shift: int) -> Number:
        return _value(
            _DATE.sub(lambda day: str(date(*map(int, day.groups())).toordinal() + shift), expression)
        )

    try:
        if (pace := value(1) - value(0)) == 1:
            day = date.fromordinal(_whole(value(0)))
            return f"{day} 周{'一二三四五六日'[day.weekday()]}"
    except ValueError:
        raise Refusal("有个日期不存在，或者天数不是整数。") from None
    if pace:
        raise Refusal("日期只能相减，或者加减天数。")
    return _written(value(0))


def _value(expression: str) -> Number:
    return _evaluate(_as_python(expression))


def _as_python(expression: str) -> str:
    # Normalising alone would turn 3² into 32.
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", lambda found: f"**({found[0]})", expression)
    text = re.sub("[¼-¾⅐-⅞]", lambda found: f"({found[0]})", text)
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/").translate(_SIGNS).lower()
    text = " ".join(text.split()).rstrip("=? ").replace("math.", "")
    if not re.search("[a-z]", text):
        text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    if "#" in text or not text.isprintable():
        raise SyntaxError
    return re.sub(r"(?<![\w.])([\d.]+) ?%(?! ?[\w(.])", r"(\1/100)", text)


def _evaluate(text: str) -> Number:
    from simpleeval import SimpleEval

    def number(node: ast.Constant) -> Number:
        if type(node.value) is int:
            return _bounded(Fraction(node.value))
        if type(node.value) is not float:
            raise TypeError
        # From the digits as written: the parser's float has already lost some.
        written = Decimal(text.encode()[node.col_offset : node.end_col_offset].decode())
        if abs(written.adjusted()) > MOST_DIGITS:
            raise OverflowError
        return _bounded(Fraction(written))

    evaluator = SimpleEval(
        operators={kind: _checked(function) for kind, function in _OPERATORS.items()},
        functions={name: _checked(function) for name, function in _FUNCTIONS.items()},
        names={"pi": math.pi, "e": math.e},
    )
    kinds = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name)
    evaluator.nodes = {kind: evaluator.nodes[kind] for kind in kinds} | {ast.Constant: number}
    if re.search(r"e[-+]?[\d_]{6}", text):
        raise OverflowError
    return _bounded(evaluator.eval(text, previously_parsed=ast.parse(text, mode="eval").body))


def _checked(function: Callable[..., Any]) -> Callable[..., Number]:
    return lambda *values: _bounded(function(*values))


def _bounded(value: object) -> Number:
    if isinstance(value, complex):
        raise ValueError
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        return value
    if not isinstance(value, int | Fraction):
        raise TypeError
    if _bits(Fraction(value)) > _MOST_BITS:
        raise OverflowError
    return Fraction(value)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _power(base: Number, exponent: Number) -> Any:
    """The size is judged before the work is done. Long compound interest goes on in floating point."""
    if isinstance(base, Fraction) and _bits(base) * abs(float(exponent)) > 2 * _MOST_BITS:
        return float(base) ** float(exponent)
    result = base**exponent
    return float(result) if isinstance(result, Fraction) and _bits(result) > _MOST_BITS else result


def _whole(value: Number, most: float = math.inf) -> int:
    if value != int(value):
        raise ValueError
    if abs(int(value)) > most:
        raise OverflowError
    return int(value)


def _round(value: Number, digits: Number = 0) -> Fraction:
    """Half goes up, as on a bill; Python's own rounds to even."""
    scale = Fraction(10) ** _whole(digits, MOST_DIGITS)
    return (-1 if value < 0 else 1) * math.floor(abs(Fraction(value)) * scale + Fraction(1, 2)) / scale


def _written(value: Number) -> str:
    exact = Fraction(value)
    if isinstance(value, Fraction) and exact.denominator == 1:
        return str(exact)
    whole = len(str(int(exact))) if isinstance(value, Fraction) else 0
    context = Context(prec=max(_SHOWN_DIGITS, whole + 4))
    near = context.divide(exact.numerator, exact.denominator).normalize(context)
    digits = f"{near:f}" if -10 < near.adjusted() < context.prec else f"{near:e}"
    return digits if near == exact else f"≈ {digits}"


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FROM_MATH = "sqrt exp log log2 log10 sin cos tan asin acos atan radians degrees floor ceil"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "ln": math.log,
    "abs": abs,
    "min": min,
    "max": max,
    "pow": _power,
    "round": _round,
    "factorial": lambda n: math.factorial(_whole(n, MOST_DIGITS)),
    "comb": lambda n, k: math.comb(_whole(n, _MOST_BITS), _whole(k)),
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
}
