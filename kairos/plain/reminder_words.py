"""A reminder's words as the sentences that the agenda reads: one for each time, with no filler."""

import re
from dataclasses import replace

from kairos.plain.parse import Parse
from kairos.plain.tokens import AHEAD, BREAKS, CLOCK, DAY, REPEAT, SPAN, TIMES
from kairos.text.folding import folded_in_place
from kairos.when import future, grammar, parts

_WITHIN_A_DAY = (parts.period, parts.clock, parts.another_clock)


def day_in(text: str) -> str:
    """The 明天 of 明天上午9点 or of 明早, in the first time that is named."""
    phrase = next(grammar.phrases(folded := folded_in_place(text)), None)
    if not phrase or phrase.is_made_of(parts.ahead) or phrase.is_made_of(parts.every_length):
        return ""
    hours = (match.start() for reader, match in phrase.steps if reader in _WITHIN_A_DAY)
    day = folded[phrase.start : next(hours, phrase.end)]
    return f"{day}天" if day in ("今", "明", "后", "每") else day


def with_time(text: str, said: str) -> str:
    """`text` with a time that the owner gave afterwards, which adds to the first one or takes its place."""
    old = next(grammar.phrases(folded_in_place(text)), None)
    new = next(grammar.phrases(folded_in_place(said)), None)
    if not (old and new) or parts.ahead in (each for each, _ in new.steps):
        return said + re.sub("^.*?(?=提醒我)", "", text) if "提醒我" in text else f"{said} {text}"
    given = _by_grain(new)
    return (
        text[: old.start]
        + "".join((_by_grain(old) | given).get(each, "") for each in range(3))
        + text[old.end :]
    )


def with_two_subjects(parse: Parse, labels: list[str]) -> tuple[list[str], bool]:
    """The labels of 10点站会3点面试都提醒我, and whether it may yet be one reminder, having no 都."""
    clocks = [at for at, each in enumerate(parse.tokens) if each.symbol == CLOCK]
    if len(clocks) != 2 or "cue" in labels[: clocks[1]] or "cue" not in labels[clocks[1] :]:
        return labels, False
    cue = labels.index("cue", clocks[1])
    first, second = parse.typed(clocks[0] + 1, clocks[1]), parse.typed(clocks[1] + 1, cue)
    second, ending = re.findall("(.*?)((?:都|分别)?(?:要|记?得)?)$", second)[0]
    if not all(re.fullmatch(r"(?![的之前左到就])[^\W\d]{2,}", each) for each in (first, second)):
        return labels, False
    middle = ["when" if e.symbol in TIMES else "text" for e in parse.tokens[clocks[0] : cue - len(ending)]]
    return [*labels[: clocks[0]], *middle, *[""] * len(ending), *labels[cue:]], not re.match(
        "都|分别", ending
    )


def one_for_each(parse: Parse) -> list[Parse]:
    """明天10点站会下午3点面试都提醒我 is two. A later time that sets the reminder itself starts none."""
    runs = [each for each in parse.runs() if each[0]]
    starts = [0]
    for at, (label, start, end) in enumerate(runs[2:-1], 2):
        earlier = [each[0] for each in runs[:at] if each[1] >= starts[-1]]
        is_apart = not parse.labels[start - 1] or ("cue" in parse.labels and "cue" not in earlier)
        is_a_time = any(each.symbol in (CLOCK, REPEAT) for each in parse.tokens[start:end])
        if (
            label == "when"
            and is_a_time
            and is_apart
            and {"when", "text"} <= {*earlier}
            and (
                runs[at + 1][0] == "text"
                or ("cue" in earlier and runs[at + 1][0] == "cue" and runs[at + 2 :])
            )
        ):
            starts.append(start)
    bounds = zip(starts, [*starts[1:], len(parse.tokens)], strict=True)
    return [replace(parse, tokens=parse.tokens[a:b], labels=parse.labels[a:b]) for a, b in bounds]


def sentence_of(parse: Parse) -> str:
    text, pause, times = "", "", parse.each("when")
    # 明天晚上叫我包礼物，九点吧
    if (
        times[1:]
        and parse.runs()[-1 - (not parse.labels[-1])][0] == "when"
        and future.is_time_of_day(times[1])
    ):
        first = next(at for at, each in enumerate(parse.labels) if each == "when")
        if parse.tokens[first].symbol == DAY:
            return with_time(times[0], times[1]) + "提醒我" + "，".join(parse.each("text"))
    for label, start, end in parse.runs():
        if label in ("", "why", "other"):
            has_comma = any(each.symbol in BREAKS for each in parse.tokens[start:end])
            pause = "，" if has_comma and parse.typed(start, end).strip() else pause or " " * (not label)
            continue
        words = parse.typed(start, end)
        if label == "cue" and (parse["text"] or not re.search("[叫喊唤]", words)):
            words = "提醒我"
        elif label == "when" and text and not parse["cue"] and len(parse.each("when")) == 1:
            words += "提醒我"  # So that it is the reminder's time, on the day of any before it.
        is_joined = label == "cue" or text.endswith("提醒我")
        text += ("" if not text or (is_joined and pause == " ") else pause) + words
        pause = ""
    symbols = [each.symbol for each, label in zip(parse.tokens, parse.labels, strict=True) if label == "when"]
    if symbols == [SPAN]:
        text = text.replace(parse["when"], f"{parse['when']}后", 1)
    if (
        not parse["text"]
        and sum(each not in TIMES for each in symbols) < 4
        and not re.search("[叫喊唤]|提前", text)
        and ({SPAN, CLOCK, AHEAD, REPEAT} & {*symbols} or "闹" in parse.text)
    ):
        text += " 闹钟" if "闹" in parse.text else " 时间到了"
    return re.sub("[吗么][?？]?$" if re.search("能|可以", parse.text) else "$^", "", text.strip(" ，"))


def _by_grain(phrase: grammar.Phrase) -> dict[int, str]:
    """Its day, its part of the day and its clock."""
    pieces: dict[int, str] = {}
    for reader, match in phrase.steps:
        grain = 1 if reader is parts.period else 2 if reader in (parts.clock, parts.another_clock) else 0
        if period := reader is parts.another_clock and grain not in pieces and match["period"]:
            pieces[1] = period
        pieces[grain] = pieces.get(grain, "") + match[0].replace(period or "", "", 1)
    return pieces | ({0: pieces[0] + "天"} if pieces.get(0) in ("今", "明", "后", "每") else {})
