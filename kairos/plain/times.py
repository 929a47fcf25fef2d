"""Where a sentence speaks of a time. What that time is, `kairos.when` says."""

import re

from kairos.text.sentence import Sentence
from kairos.when import future, grammar, parts
from kairos.when.clocks import LENGTH

_BESIDE_A_TIME = (
    f"(?:提前|提早|每隔?|过|等|连续|接下来|未来|今后|往后|最近|这)?(?:{LENGTH})|左右|的时候|之?[前后]|以[前后]|开始|为止|除外|整|钟"
    "|大概|大约|准时"
    "|[在从到和的起共 ]|每天|工作日|周末"
)


def spans(sentence: Sentence) -> list[tuple[int, int]]:
    return [(each.start, each.end) for each in grammar.phrases(sentence.words)]


def names_time(sentence: Sentence) -> bool:
    return bool(spans(sentence)) or sentence.has(LENGTH)


def day_named(sentence: Sentence) -> str:
    """The 明天 of 明天上午9点 or of 明早, in the first time that is named. Empty if that has no day."""
    phrase = next(grammar.phrases(sentence.words), None)
    if not phrase or phrase.is_made_of(parts.ahead) or phrase.is_made_of(parts.every_length):
        return ""
    starts = (match.start() for _, match in phrase.steps)
    hours = (start for start in starts if future.is_time_of_day(sentence.words[start : phrase.end]))
    day = sentence.words[phrase.start : next(hours, phrase.end)]
    return f"{day}天" if day in ("今", "明", "后", "每") else day


def before_time(sentence: Sentence) -> Sentence:
    """What is left when the words about time are taken off its end."""
    marked = list(sentence.words)
    for start, end in spans(sentence):
        marked[start:end] = "\0" * (end - start)
    rest = re.sub(_BESIDE_A_TIME, lambda each: "\0" * len(each[0]), "".join(marked))
    return sentence.part(0, len(rest.rstrip("\0")))


def is_only_time(sentence: Sentence) -> bool:
    return names_time(sentence) and not before_time(sentence).words


def is_one_day_or_stretch(sentence: Sentence) -> bool:
    """明天下午 and 下周 are. 3点, 每天 and 最近三天 are not."""
    is_one_phrase = spans(sentence) == [(0, len(sentence.words))]
    return is_one_phrase and bool(day_named(sentence)) and not sentence.has("每|天天|工作日")


def is_something_to_do(sentence: Sentence) -> bool:
    """周五要交报告, and not 我妈生日是3月5号 or 每周三限行."""
    found = spans(sentence)
    starts_with_time = bool(found) and sentence.words[: found[0][0]] in ("", "我")
    is_a_fact = sentence.has("是|每|昨|前天|上个?[周月]|生日|[了过]|[0-9][元块]")
    return (starts_with_time or sentence.has("^我?[要得]")) and not is_a_fact
