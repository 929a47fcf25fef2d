"""From a message to what is to be done about it: a pasted text, a memo, or one request after another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from kairos.agenda import Todo
from kairos.archive import finding
from kairos.archive.rule_sentences import KIND
from kairos.errors import Refusal
from kairos.facts.changes import LIKELY
from kairos.plain import archive, entries
from kairos.plain.judging import SURE, Judge
from kairos.plain.model import Intent, model
from kairos.plain.parse import ASKS, Parse, Understood
from kairos.plain.reminder_words import day_in, with_time
from kairos.plain.scene import Items, Scene
from kairos.plain.tokens import BREAKS, TIMES, Token, tokens_of
from kairos.text.folding import fold, folded_in_place
from kairos.text.patterns import regex
from kairos.text.sentence import Sentence
from kairos.tools.registry import Request, Toolbox

LONGEST_REQUEST = 160
"""A longer message is a pasted text. The limit also bounds the time that reading takes."""
LONGEST_LOST = 40
"""A longer one is filed unless it changes something, whatever it is taken for."""
LONGEST_CHOICE, LONGEST_ORDER = 12, 9
MOST_CUTS = 12
"""How many are tried in one message."""
CLEAR = 0.85
"""How sure both parts must be, where no word such as 然后 says that a second request begins."""
_FREE_TEXT = ("remind", "memo", "add_todo", "remember", "append_memo", "annotate", "rule")
_ON_AN_EVENT = ("reschedule", "snooze", "time_alone", "remove", "skip", "close_events")
_VAGUE = ("ask", "time_alone", "recent")
_SAID_TWICE = (
    {"snooze", "reschedule", "time_alone"},
    {"undo", "restore"},
    {"skip", "remove", "silence"},
    {"set_company"},
)
"""Two of a kind are one request in other words: 等会儿吧，十分钟后再叫我."""
_HELP = ("帮助", "help")
_SLIP = "不对|不是|[说打]?错了?"
_CUT = regex(
    r"(?P<joined>然后|顺便|另外|并且|还有|再(?=[帮把加记]))|(?<![0-9号和跟与到至把将给第月我、,#-])(?=[0-9]+号)"
    r"|(?<![应该都就])(?=[放挪移归][到进])"
)
_TO_KAIROS = regex(
    "帮我|给我|请你|你[看帮给先]|提醒我|总结|翻译|润色|改写|看看|看一?下|整理|分析|解释|怎么[回办]"
)
_SMS_OR_CHAT_LOG = regex(r"【[^】]{2,12}】.{8}|[^\W\d]{1,6}[：:].+\s[^\W\d]{1,6}[：:].+\s", re.DOTALL)
# 记下了 is an answer, and 存一下这张 is about a file.
_NO_MEMO = regex(r"[了过]|[没吗么呢]\W*$|[这那][两几]?[张份个]|[很真太挺]|(?:一?[个条])?(?:待办|提醒)")
_AROUND_A_MEMO = regex(
    r"^(?:[吧哈啊呗哦]|[这那下][段条句面]话?)?(?:[\s:：,，。!！]+|$)|[，, ]谢谢[你了啦]?\W*$"
)


def read(text: str, scene: Scene, toolbox: Toolbox) -> Understood:
    if (mended := _without_slip(text)) and (again := read(mended, scene, toolbox)).is_a("remind"):
        return again
    reader = _Reader(text, toolbox)
    if not reader.tokens:
        return Understood()
    if fold(text) in _HELP:
        return Understood([toolbox["show_help"]()], intents=[Intent("show_help", before_model=True)])
    if len(text) > LONGEST_REQUEST:
        return reader.verbatim(reader.tokens, scene) or reader.pasted()
    is_forwarded = _SMS_OR_CHAT_LOG.match(text) and not _TO_KAIROS.search(text[-20:])
    if is_forwarded or _changes_an_event(text, scene, toolbox):
        kept = Understood(is_kept=True, intents=[model().intents["forwarded"]], pasted=text)
        return reader.verbatim(reader.tokens, scene) or kept
    understood = reader.read(reader.tokens, scene)
    changes = understood.is_sure and {each.action.changes for each in understood.requests} - {None, "send"}
    if len(text) > LONGEST_LOST and not changes:
        asked = understood.requests if understood.question else ()
        answer = understood.answer if understood.is_kept else ""
        return replace(understood, requests=asked, answer=answer, is_kept=True, may_be_a_question=False)
    if len(text) < LONGEST_CHOICE and not changes:
        return _as_a_choice(text, scene, toolbox) or _as_a_name(text, scene, understood) or understood
    return understood


def is_only_talk(text: str, toolbox: Toolbox) -> bool:
    """Whether a model can have it unread, which spares the tagging and the look-ups."""
    if len(text) > LONGEST_LOST or fold(text) in _HELP or _SMS_OR_CHAT_LOG.match(text):
        return False
    return _Reader(text, toolbox).is_only_talk()


def _changes_an_event(text: str, scene: Scene, toolbox: Toolbox) -> bool:
    """Such words are filed, which makes the change. An entry of the owner's own goes before an event."""
    change = scene.facts.scanner.change_in(text)
    if not change or ASKS.search(text) or any(each.text in text for each in scene.entries):
        return False
    understood = (reader := _Reader(text, toolbox)).read(reader.tokens, scene)
    if len(text) < LONGEST_CHOICE and understood.is_a("remind_of"):
        return False
    is_an_order = understood.is_sure and understood.is_a("remove", "close_events")
    if is_an_order and not change.new and len(text) < LONGEST_ORDER:  # 家长会不去了 needs no memo.
        return False
    # 家长会结束时间推迟到五点 moves neither the event nor its reminder.
    return understood.is_a(*_ON_AN_EVENT) or (
        change.chance >= LIKELY and bool(change.new or not understood.is_sure)
    )


def _without_slip(text: str) -> str:
    """八点啊不对九点 as 九点, with the day of the first. Nothing if no time is taken back."""
    if len(text) > LONGEST_LOST or not re.search(_SLIP, text):
        return ""
    for old, new in pairwise(each for each in tokens_of(text) if each.symbol in TIMES):
        if re.fullmatch(rf"[啊哦呃嗯\W]*(?:{_SLIP})\W*(?:应该)?是?", text[old.end : new.start]):
            time = with_time(text[old.start : old.end], text[new.start : new.end])
            return text[: old.start] + time + text[new.end :]
    return ""


def _as_a_choice(text: str, scene: Scene, toolbox: Toolbox) -> Understood | None:
    """2号 or 吃药那个, after 是哪一个."""
    before, words = replace(scene, previous=""), Sentence.of(text).trimmed().typed
    named = entries.named(words, scene) if scene.previous else []
    choices = read(scene.previous, before, toolbox).choices if named else ()
    if len(chosen := [each for each in named if each in choices]) != 1:
        return None
    thing = f"{'待办' if isinstance(chosen[0], Todo) else '提醒'}{chosen[0].id}"
    reader = _Reader(scene.previous, toolbox, thing)
    return reader.read(reader.tokens, before)


def _as_a_name(text: str, scene: Scene, understood: Understood) -> Understood | None:
    """An item's number, its description or a category by itself is a search, unless it answers a question."""
    name = re.sub("^(?:找|查|看看?)一?下?", "", fold(text).strip())
    is_a_name = re.fullmatch("#[0-9]+|[0-9]+号", name) or name in scene.archive.catalog.choices()
    if understood.is_kept and not scene.is_fresh and re.search(f"的{KIND}$", name):
        names_a_category = any(each in name for each in scene.archive.categories())
        is_a_name = names_a_category or bool(archive.holding(name, scene))
    if not is_a_name or scene.was_refused:
        return None
    return Understood([finding.find(query=name)], intents=[model().intents["find"]])


class _Reader:
    def __init__(self, text: str, toolbox: Toolbox, thing: str = "") -> None:
        self._text, self._folded = text, folded_in_place(text[:LONGEST_REQUEST])
        self._judge = Judge(text, toolbox, thing)
        self._tries = iter(range(MOST_CUTS, 0, -1))
        self.tokens = tokens_of(text[:LONGEST_REQUEST])

    def read(self, tokens: Sequence[Token], scene: Scene) -> Understood:
        return self._in_parts(tokens, scene) or self.verbatim(tokens, scene) or self._judge(tokens, scene)

    def is_only_talk(self) -> bool:
        """Of several requests the first must be one, so it is enough to try each beginning."""
        if not (tokens := self.tokens) or self._memo_start(0):
            return False
        ends = [len(tokens), *(at for at, _ in self._cuts(tokens))]
        return not any(self._judge.may_be_a_request(tokens[:end]) for end in ends)

    def verbatim(self, tokens: Sequence[Token], scene: Scene) -> Understood | None:
        """Whatever follows 记一下 is a memo."""
        intent, start = model().intents["memo"], tokens[0].start
        end = tokens[-1].end if tokens[-1] != self.tokens[-1] else len(self._text)
        if not (at := self._memo_start(start)) or _NO_MEMO.match(rest := self._text[at:end]):
            return None
        rest = _AROUND_A_MEMO.sub("", rest).rstrip("，,")
        try:
            step = archive.keeping(rest.strip(), self._text[start:end], scene)
        except Refusal as refusal:
            return Understood(answer=str(refusal), intents=[intent])
        asks_for_more = re.search("提醒我|^以后", rest) and "\n" not in rest
        alone = read(rest, scene, self._judge.toolbox) if asks_for_more else Understood()
        more = alone.requests if alone.is_sure and alone.is_a("remind", "rule", "remember") else ()
        return Understood([*step.requests, *more], intents=[intent], certainty=1, is_verbatim=True)

    def pasted(self) -> Understood:
        """A long text is the owner's own if it starts or ends by speaking to Kairos."""
        certainty, intent = model().classify([each.symbol for each in self.tokens])[0]
        lead = re.match(r".{2,40}?[:：\n]\s*", self._text)
        if lead and _TO_KAIROS.search(lead[0]):
            pasted = self._text[lead.end() :]
        else:
            ends = self._text[:30] + self._text[-30:]
            is_own = intent.name != "forwarded" and (_TO_KAIROS.search(ends) or ASKS.search(ends[-12:]))
            pasted = "" if is_own or _TO_KAIROS.search(self._text[:4]) else self._text
        answer = "只是存了下来，别的没有做：这么长的话要有模型才办得了。" * (pasted != self._text)
        intents = [intent] * (intent.name == "forwarded")
        return Understood(answer=answer, is_kept=True, intents=intents, certainty=certainty, pasted=pasted)

    def _memo_start(self, start: int) -> int | None:
        spoken = [at for at, each in enumerate(self._folded[start : start + 30], start) if each.isalnum()]
        asking = re.match(model().intents["memo"].verbatim, "".join(self._folded[at] for at in spoken))
        return spoken[asking.end() - 1] + 1 if asking else None

    def _in_parts(self, tokens: Sequence[Token], scene: Scene) -> Understood | None:
        """Cut at the first place that has a whole request on either side."""
        for at, is_joined in self._cuts(tokens):
            if not next(self._tries, 0):
                break
            first = self.verbatim(tokens[:at], scene) or self._judge(tokens[:at], scene, requests_only=True)
            if not first.is_sure or not self._is_complete(first, tokens[:at]):
                continue
            if first.is_a("remind") and (corrected := self._corrected(first, tokens[at:])):
                return corrected
            rest = self.read(tokens[at:], _after(first, scene))
            if self._is_complete(rest, tokens[at:]) and _are_two(first, rest, is_joined=is_joined):
                requests = [*first.requests, *(each for each in rest.requests if each not in first.requests)]
                question = rest.question and f"{first.proposal}\n{rest.question}".strip()
                intents = [*first.intents, *rest.intents]
                return replace(
                    rest, requests=requests, question=question, intents=intents, is_verbatim=False, choices=()
                )
        return None

    def _cuts(self, tokens: Sequence[Token]) -> Iterator[tuple[int, bool]]:
        """Where another request may begin, and whether a word such as 然后 says that one does."""
        has_two = len(re.findall("(?:提醒|叫)我", self._folded[tokens[0].start : tokens[-1].end])) > 1
        for at, token in enumerate(tokens[2:-1], 2):
            cut = _CUT.match(self._folded, token.start)
            if cut or tokens[at - 1].symbol in BREAKS or (has_two and token.symbol in TIMES):
                yield at, bool(cut and cut["joined"])

    def _is_complete(self, understood: Understood, tokens: Sequence[Token]) -> bool:
        """A reminder needs its time, and beside another clause its subject too."""
        if not understood.requests or understood.intents[0].name != "remind":
            return bool(understood.requests or understood.answer)
        words = self._folded[tokens[0].start : tokens[-1].end]
        text = understood.requests[0].arguments.get("text", "提醒我")
        lacks_subject = re.search("(?:时间到了|提醒我.?)$", text)
        has_time = any(each.symbol in TIMES for each in tokens)
        return not lacks_subject and (has_time or tokens[0].start > 0) and not re.match("(然后)?提前", words)

    def _corrected(self, first: Understood, rest: Sequence[Token]) -> Understood | None:
        """八点提醒我吃药，不对，九点."""
        if not re.search(f"{_SLIP}|还是|改", self._folded[rest[0].start : rest[-1].end]):
            return None
        symbols = [each.symbol for each in rest]
        certainty, intent = model().classify(symbols)[0]
        parse = Parse(self._text, intent, rest, model().tag(symbols, intent))
        if intent.name != "reschedule" or certainty < SURE or parse["thing"] or not parse["when"]:
            return None
        *others, last = first.requests
        arguments = {**last.arguments, "text": with_time(last.arguments["text"], parse["when"])}
        return replace(first, requests=[*others, Request(last.action, arguments)])


def _are_two(first: Understood, rest: Understood, *, is_joined: bool) -> bool:
    """Some words look like a request by chance, above all beside a free text."""
    names = {first.intents[0].name, rest.intents[0].name}
    if rest.is_kept or (any(names <= each for each in _SAID_TWICE) and names != {"remove"}):
        return False
    if rest.is_a("undo") or (names == {"move"} and _ids(first) == _ids(rest)):
        return False
    changes = bool(rest.requests) and all(each.action.changes for each in rest.requests)
    if is_joined:
        is_refused = not rest.requests and bool(rest.intents[0].slots) and rest.certainty > CLEAR
        return changes or is_refused or (bool(rest.requests) and not first.is_a(*_FREE_TEXT))
    if (
        not rest.requests
        or min(first.certainty, rest.certainty) < CLEAR
        or names & {*_VAGUE}
        or rest.is_a("describe")
    ):
        return False
    names_its_own = rest.intents[0].name in (*_FREE_TEXT, "remove", "move", "retitle")
    return not first.is_a(*_FREE_TEXT) or (rest.is_sure and names_its_own)


def _ids(understood: Understood) -> object:
    arguments = understood.requests[-1].arguments if understood.requests else {}
    return arguments.get("ids") or arguments.get("id")


def _after(first: Understood, scene: Scene) -> Scene:
    """A later part of a message is about what the earlier one was about."""
    last, blank = first.requests[-1], replace(scene, topic="", about=(), last=None, was_refused=False)
    if first.is_a("remind"):
        return replace(blank, day=day_in(last.arguments["text"]))
    ids = _ids(first)
    if not isinstance(ids, list) or last.action.changes in ("reminder", "todo"):
        return blank

    def numbers(items: Items) -> list[int]:
        return ids if replace(items, no_memo=False, kind="", in_view=1) == Items() else scene.numbers(items)

    return replace(scene, topic="items", about=ids, numbers=numbers)
