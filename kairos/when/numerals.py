"""Numbers as they are written in dates and durations."""

_DIGITS = {each: value for value, each in enumerate("零一二三四五六七八九")} | {
    "〇": 0,
    "两": 2,
    "俩": 2,
    "仨": 3,
}
_UNITS = {"十": 10, "廿": 20, "卅": 30, "百": 100, "千": 1000}

SMALL = "(?:[0-9]{1,2}(?![0-9])|[二三四五]?十[一二三四五六七八九]?|[零〇]?[一二三四五六七八九]|[两零〇])"
"""A month, a day, an hour or a minute."""
COUNT = "(?:[0-9]{1,6}|[一二两俩仨三四五六七八九十][零一二两三四五六七八九十百千]{0,7})"
NUMERAL = "[0-9零〇一二两三四五六七八九十百千万廿卅]"


def number(text: str) -> int:
    """Reads 25, 二十五, 廿五, 一百二 and, digit by digit, 二〇二七."""
    if text.isascii():
        return int(text)
    if not _UNITS.keys() & set(text):
        return int("".join(str(_DIGITS[each]) for each in text))
    total = digit = 0
    place = 1
    for each in text:
        if each in _UNITS:
            total += (digit or 1) * _UNITS[each]
            digit, place = 0, _UNITS[each] // 10 if each in "百千" else 1
        else:
            digit = _DIGITS[each]
            place = place if digit else 1
    return total + digit * place
