"""From a message to its requests: clause by clause, through each family in turn."""

import re
from itertools import pairwise

from kairos.plain import intent, times
from kairos.plain.families import (
    bills,
    editing,
    finding,
    general,
    memory,
    memos,
    model_only,
    reminders,
    rewording,
    todos,
    weather,
)
from kairos.plain.request import PlainRequest, Situation, ask
from kairos.text.folding import fold
from kairos.text.sentence import Sentence

LONGEST_MESSAGE = 320
"""A longer one is a pasted text. The limit is also what bounds the time that the patterns take."""
MOST_CLAUSES = 12
LONGEST_FIXED_FORM = 60
"""Only a request with a free text, such as a reminder's, is longer than this."""
FAMILIES = tuple(
    each.FAMILY
    for each in (
        general,
        bills,
        memory,
        rewording,
        todos,
        reminders,
        weather,
        model_only,
        editing,
        finding,
        memos,
    )
)
"""The first that knows a sentence has it."""

_REMARK = (
    "(?:好像|刚才|刚刚|我|你|都|又){0,3}(?:[弄搞放分存发归删点记移挪]错[了啦]?|不对|错了|算了|等等|等一下"
    "|不好意思)"
    "|(?:已经)?(?:没用|不要|用不[着上到]|重复|太糊|过期)了|(?:我?怕|免得|省得|别|不然)我?(?:会|又)?忘.{0,3}"
    "|我?(?:急|要|等着|有)用|很?急|好|行|对|是的|早|收到|知道了|我?(?:在|正在?|现在)"
    "(?:忙|开会|开车|外面|路上)着?呢?"
    "|我?(?:现在)?(?:没空|不方便|有点忙|有事)|还没[呢有]?|还没.{1,2}呢?|"
)
"""Clauses that change nothing about the request beside them."""
_SETS_TERMS = (
    f"{intent.CONDITION}|{intent.QUESTION_WORD}|{intent.PERSON}.{{0,4}}[说让叫]|[别除留]|^等|[以之]?[后前]$"
    "|的时候|先不"
)
_NAMES_ANOTHER = "[0-9]|[一二两三四五六七八九十][号张点]|[这那][张个些]"
_A_REASON = "[我了没]|^(?:现在|刚|因为|最近)"
_AN_ACTION = "删|[放挪移归][到进]|改|提醒|记"
_ANOTHER_ITEM = re.compile("(?<![0-9号和跟与到至把将给第月我 #-])[0-9]+号(?=[放挪移删])")
_LEFT_OUT = ((0, 1), (1, 0), (0, 2), (1, 1), (2, 0), (2, 1), (3, 0))
_CONNECTED = re.compile("然后|顺便|另外|并且|还有|再")
_BEFORE_MODEL = re.compile("记一?下|记录|存|收藏|便[签笺]|备忘|追加|补|加一|字|文本|ocr|帮助|help")
_ONE_AT_A_TIME = "这句话我没有全看懂，所以什么都没动。请一次说一件事。"


def read(text: str, situation: Situation | None = None) -> list[PlainRequest]:
    """The requests in a message, in order. None for chatter, a question or other people's words."""
    situation = situation or Situation()
    by_clause = _read_by_clause(text, situation) if len(text) <= LONGEST_MESSAGE else []
    return memos.in_whole_message(text, situation, by_clause) or by_clause


def may_go_before_model(text: str) -> bool:
    """A quick look, which spares most messages the whole grammar."""
    return bool(_BEFORE_MODEL.search(fold(f"{text[:LONGEST_MESSAGE]} {text[-LONGEST_MESSAGE:]}")))


def subject_asked_for(text: str) -> str:
    """The 我车位 of 我车位是多少. Any other question stays whole, and what is no question gives nothing."""
    if len(text) > LONGEST_MESSAGE:
        return ""
    message = Sentence.of(text)
    if asked := memos.ask_for(message.trimmed(), Situation()):
        return asked[0].text
    return text if message.has(intent.QUESTION_WORD) or intent.is_question(message) else ""


def _read_by_clause(text: str, situation: Situation) -> list[PlainRequest]:
    message = Sentence.of(text)
    if intent.is_quoted(message) or len(message.clause_starts()) > MOST_CLAUSES:
        return []
    requests = [each for group in _groups(message, situation) for each in _read_group(group, situation)]
    changes = [each.change for each in requests if each.change]
    if changes and intent.is_question(message):
        return []
    if changes and intent.is_taken_back(message):
        return ask("你中途改了口，我怕弄错，所以没有动。请把最后的意思再说一遍。")
    if "undo" in changes and len(changes) > 1:
        # 刚才那步不算，撤回一下 says one undo twice.
        return general.undo(message.trimmed(), situation) or ask(_ONE_AT_A_TIME, "undo")
    return reminders.with_shared_day(list(dict.fromkeys(requests)))


def example_for(text: str) -> str:
    """Something that can be said, as near as may be to a message that was not understood."""
    message = Sentence.of(text[:LONGEST_MESSAGE])
    return next((each for each in FAMILIES if message.has(each.cues)), reminders.FAMILY).example


def _read_one(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if not (sentence := sentence.trimmed()).words:
        return []
    is_long = len(sentence.words) > LONGEST_FIXED_FORM
    readers = (each for family in FAMILIES for each in (family.free_readers if is_long else family.readers))
    found = (reader(sentence, situation) for reader in readers)
    return next(filter(None, found), [])


def _groups(message: Sentence, situation: Situation) -> list[Sentence]:
    """The message, cut wherever another request begins."""
    cuts = [0]
    for start, end in pairwise([*_possible_cuts(message), len(message.words)]):
        earlier = _read_group(message.part(cuts[-1], start), situation)
        if not any(each.command for each in earlier):
            continue
        # 然后明天8点，提醒我开会 begins with a clause that is no request alone.
        later = _read_one(message.part(start, end), situation)
        if _CONNECTED.match(message.words, start) and not any(each.stands_alone for each in later):
            later = _read_one(message.part(start), situation)
        if later and _are_apart(earlier[0], later[0]):
            cuts.append(start)
    return [message.part(start, end) for start, end in pairwise([*cuts, len(message.words)])]


def _possible_cuts(message: Sentence) -> list[int]:
    """With no commas, a second request may also begin at its time or at its item's number."""
    cuts = {*message.clause_starts(), *(each.start() for each in _ANOTHER_ITEM.finditer(message.words))}
    if message.words.count("提醒我") > 1:
        cuts |= {start for start, _ in times.spans(message)}
    return sorted(cuts - {0})[:MOST_CLAUSES]


def _are_apart(earlier: PlainRequest, later: PlainRequest) -> bool:
    if earlier.takes_more:
        return earlier.stands_alone and later.stands_alone
    if earlier.command == later.command == "snooze" and earlier.text.split()[:1] == later.text.split()[:1]:
        return False  # 等会儿吧，十分钟后再叫我 puts one reminder off once.
    # In 9号放错了，挪到出行 and 找到9号，删了 the second clause alone would mean another item.
    return bool(later.command) and not (later.items and not later.stands_alone)


def _read_group(group: Sentence, situation: Situation) -> list[PlainRequest]:
    """One request, with the clauses around it that are none."""
    if whole := _read_one(group, situation):
        return whole
    bounds = [*group.clause_starts(), len(group.words)]
    clauses = [group.part(start, end) for start, end in pairwise(bounds)]
    for first, last in _runs(len(clauses)):
        if requests := _read_one(group.part(bounds[first], bounds[last]), situation):
            return _beside(requests, clauses[:first], clauses[last:])
    return []


def _runs(count: int) -> list[tuple[int, int]]:
    """The runs of clauses that leave a few out at either end, the longest first."""
    runs = [(first, count - dropped) for first, dropped in _LEFT_OUT]
    return [(first, last) for first, last in runs if first < last]


def _beside(
    requests: list[PlainRequest], before: list[Sentence], after: list[Sentence]
) -> list[PlainRequest]:
    """A clause that was not understood is named, and stops a change that it may bear on."""
    before, after = _without_remarks(before), _without_remarks(after)
    if any(each.has(intent.REPORTING) for each in before + after):
        return []
    if requests[0].takes_more and any(each.has(intent.PERSON) for each in before):
        return []  # 我妈真啰嗦，每天十点催我睡觉
    if not requests[0].command:
        return requests
    if requests[0].change in ("", "send"):
        skipped = [each for each in after if each.has(_AN_ACTION)]
    elif any(map(_may_bear_on_it, before + after)) or any(map(_may_limit_it, after)):
        return ask(_ONE_AT_A_TIME)
    else:
        skipped = [each for each in before if not each.has(_A_REASON)] + after
    words = "，".join(each.typed for each in skipped)[:30]
    return [*requests, *ask(f"“{words}”这句没有处理，要办的话请单独说一次。")] if skipped else requests


def _without_remarks(clauses: list[Sentence]) -> list[Sentence]:
    return [each.trimmed() for each in clauses if not each.trimmed().match(_REMARK)]


def _may_bear_on_it(clause: Sentence) -> bool:
    return clause.has(f"{_SETS_TERMS}|{_NAMES_ANOTHER}") or times.is_only_time(clause)


def _may_limit_it(clause: Sentence) -> bool:
    return clause.has("[不没]") or times.names_time(clause)
