"""From a message to its requests: clause by clause, through each family in turn."""

import re
from itertools import pairwise

from kairos.db.fulltext import fold
from kairos.plain import intent
from kairos.plain.families import editing, finding, general, memory, memos, reminders, todos, workspace
from kairos.plain.request import PlainRequest, Situation, ask
from kairos.plain.sentence import Sentence

LONGEST_MESSAGE = 320
"""A longer one is a pasted text. The limit is also what bounds the time that the patterns take."""
MOST_CLAUSES = 12
FAMILIES = tuple(
    each.FAMILY for each in (general, memory, todos, reminders, workspace, editing, finding, memos)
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
_MAY_BEAR_ON_IT = re.compile(
    f"{intent.PERSON}|{intent.CONDITION}|{intent.QUESTION_WORD}"
    "|[0-9]|[一二两三四五六七八九十][号张点]|[这那][张个些]|[不别没除留]|[今明后昨]天|[以之][后前]|等|说"
)
_CONNECTED = re.compile("然后|顺便|另外|并且|还有|再")
_BEFORE_MODEL = re.compile("记一?下|记录|存|收藏|便[签笺]|备忘|追加|补|加一|字|文本|ocr")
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
        return ask(_ONE_AT_A_TIME, "undo")
    return list(dict.fromkeys(requests))


def example_for(text: str) -> str:
    """Something that can be said, as near as may be to a message that was not understood."""
    message = Sentence.of(text[:LONGEST_MESSAGE])
    return next((each for each in FAMILIES if message.has(each.cues)), reminders.FAMILY).example


def _read_one(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if not (sentence := sentence.trimmed()).words:
        return []
    found = (reader(sentence, situation) for family in FAMILIES for reader in family.readers)
    return next(filter(None, found), [])


def _groups(message: Sentence, situation: Situation) -> list[Sentence]:
    """The message, cut wherever another request begins."""
    cuts = [0]
    for start, end in pairwise([*message.clause_starts()[1:], len(message.words)]):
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


def _are_apart(earlier: PlainRequest, later: PlainRequest) -> bool:
    if earlier.takes_more:
        return earlier.stands_alone and later.stands_alone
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
            return _beside(requests, [*clauses[:first], *clauses[last:]])
    return []


def _runs(count: int) -> list[tuple[int, int]]:
    """The runs of clauses that leave some out, the longest first."""
    return [(first, first + size) for size in range(count - 1, 0, -1) for first in range(count - size + 1)]


def _beside(requests: list[PlainRequest], others: list[Sentence]) -> list[PlainRequest]:
    """A clause that was not understood is named, and stops a change that it may bear on."""
    unread = [each.trimmed() for each in others if not each.trimmed().match(_REMARK)]
    change = requests[0].change
    if any(each.has(intent.REPORTING) for each in unread):
        return []
    if not unread or change in ("", "send") or not requests[0].command:
        return requests
    if any(_MAY_BEAR_ON_IT.search(each.words) for each in unread):
        return ask(_ONE_AT_A_TIME)
    skipped = "，".join(each.typed for each in unread)[:30]
    return [*requests, *ask(f"“{skipped}”这句没看懂，没有处理。")]
