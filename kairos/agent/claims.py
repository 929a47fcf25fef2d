"""Finds what a reply says was done, and holds it against the receipts.

A trained classifier reads each clause. Quoted and reported words are somebody else's, and never reach it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from kairos.agent.claim_reader import LONGEST_CLAUSE, clauses_of, likelihoods
from kairos.owner import Receipt
from kairos.text.patterns import regex

SURE = 0.7
MOST_CLAUSES = 400
LONGEST_NAME = 24
APOLOGY = "抱歉，这件事我没有做成："


@dataclass(frozen=True)
class Claim:
    backed_by: tuple[str, ...]
    """Kinds of change. `look` is a read-only command. `run` and `undo` may do anything, so back any."""
    recalls: tuple[str, ...]
    """The kinds of earlier receipt that it may be speaking of."""
    admission: str


_AGENDA = ("reminder", "todo")
REMINDING = Claim(_AGENDA, _AGENDA, "没有设置或更改任何提醒、待办。可以发 /remind 时间 事情")
REMEMBERING = Claim(
    ("remember", "label", *_AGENDA, "file", "bill"),
    ("remember", "label", *_AGENDA, "bill"),
    "没有记下任何东西。可以再说一次，或者发 /remember 加上要记的话",
)
DELETING = Claim(
    ("delete", "remember", "forget", "label", *_AGENDA, "file", "bill"),
    ("delete", "forget", *_AGENDA),
    "没有删除任何东西",
)
EDITING = Claim(
    ("remember", "forget", "move", "label", "delete", *_AGENDA, "file", "bill"),
    ("remember", "move", "label", "delete", *_AGENDA, "file", "bill", "archive"),
    "没有改动任何东西",
)
FORGETTING = Claim(("forget", "remember"), ("forget",), "没有删掉任何记忆。可以用 /forget")
MOVING = Claim(("move", "delete", "file"), ("move", "archive"), "没有移动任何图片。可以发 /move 编号 分类")
SENDING = Claim(("send",), ("send",), "没有发出图片或文件")
RUNNING = Claim(("look",), ("run",), "没有运行任何命令")
CLAIMS = {
    "remember": REMEMBERING,
    "forget": FORGETTING,
    "move": MOVING,
    "delete": DELETING,
    "send": SENDING,
    "reminder": REMINDING,
    "edit": EDITING,
    "run": RUNNING,
    "undo": Claim(
        ("forget", "move", "label", "delete", *_AGENDA, "file"), ("undo",), "没有撤销任何改动。可以发 /undo"
    ),
    "outside": Claim((), ("run",), "我不能下单、付款或联系别人"),
}
"""By their names in `claims.toml`."""
_KNOWN = {kind for claim in CLAIMS.values() for kind in claim.backed_by + claim.recalls} | {"", "plan"}

_QUOTED = regex(
    r"```.*?```|“[^“”]*”|「[^「」]*」|『[^『』]*』|《[^《》]*》|\"[^\"\n]*\"|^[ \t]*>[^\n]*", re.S | re.M
)
_STORED = (
    "提醒|闹钟|待办|定时任务|简报|图片?|截图|照片|文件|规则|记忆|标题|备注|分类|命令|脚本|测试|要求|偏好|习惯"
    r"|称呼|[#＃]\s?\d+|\d\s?[号张条]|\.[a-z]{1,5}\b"
)
_ASSENT = regex(r"(?:\W|好[的嘞啦哒]?|嗯|收到|明白|行|ok|放心吧?|没问题|搞定|主人)*+", re.I)
_ENDS_DONE = regex(r"(?:[了啦]|成功|完成|完毕|^已.{2,3})\W*$")
_ABOUT_WORDING = regex("润色|措辞|改写|翻译|文案|语气|通顺|简历|作文|这段|[句词]|你看看|```")
_EARLIER = regex(
    r"(?:之前|先前|此前|刚才|上次|昨天|前面)(?![那这的发])|那次|早就|早已|earlier|already|before", re.I
)
_ASKS_IF_DONE = regex(
    r"[了过][^，。]{0,12}(?:吗|没|么|吧\W*[?？]|[?？])|是不是|有没有|在哪|哪[些个]|[有是]什么|[有是]啥|几点"
)
_ASKS_TO_DO = regex(r"^(?!.*[了过].{0,12}[吗没么?？]).*(?:提醒我|记住|记一下)")
# Without a word of completion or a promise, whatever the classifier finds is noise.
_MAY_CLAIM = regex("[了啦已记叫喊催盯]|成功|完|提醒|通知|查收|在上面|附件|会.*[放归存发]|[a-zA-Z]")
_REPORTING = regex("(?:写着|写的是|显示|提示|通知|说|内容是|意思是|回复?|这样写|状态|翻译)[：:，]")
_NUMBER = regex(r"[#＃]\s?(\d{1,15})")


def find_unbacked(
    reply: str, changes: Collection[str], earlier: Callable[[], Sequence[Receipt]], words: str
) -> list[Claim]:
    """The claims with nothing behind them.

    `changes` are the kinds of this turn's receipts, `earlier` gives the receipts of other turns, and `words`
    is what the owner wrote in this turn.
    """
    if "run" in changes or "undo" in changes:
        return []
    # An added action's change, such as 已记账, backs the vaguer claims.
    kinds = {each if each in _KNOWN else "label" for each in changes}
    unbacked = [name for name, claim in CLAIMS.items() if not kinds.intersection(claim.backed_by)]
    rewords = _ABOUT_WORDING.search(f"{words}\n{reply}")
    doubtful = [
        (sentence, claim)
        for sentence, features in islice(_own_clauses(reply), MOST_CLAUSES)
        if (claim := _claim_in(features, unbacked)) and not (rewords and _is_done_by_writing(sentence, claim))
    ]
    receipts = earlier() if doubtful else ()
    found = (claim for sentence, claim in doubtful if not _recalls(sentence, claim, receipts, words[-200:]))
    return list(dict.fromkeys(found))


def admission(claims: Sequence[Claim]) -> str:
    return APOLOGY + "；".join(claim.admission for claim in claims) + "。"


def with_warning(reply: str, claims: Sequence[Claim]) -> str:
    return f"{reply}\n⚠ 以上只是回答，" + "；".join(claim.admission for claim in claims) + "。"


def says_nothing_else(reply: str) -> bool:
    """Whether the reply is only claims and assent, so that nothing is lost with it."""
    are_names = all(len(each) <= LONGEST_NAME and "\n" not in each for each in _QUOTED.findall(reply))
    clauses = (each for sentence in _sentences(reply) for each in clauses_of(_without_names(sentence)))
    return are_names and all(_holds_no_answer(*each) for each in clauses)


def _holds_no_answer(clause: str, features: list[str]) -> bool:
    if _ASSENT.fullmatch(clause):
        return True
    if len(clause) > LONGEST_CLAUSE or not (claim := _claim_in(features, CLAIMS)):
        return False
    # What follows the verb may be the answer itself, as in 已改成 SELECT 1.
    return claim is not EDITING or bool(_NUMBER.search(clause) or _ENDS_DONE.search(clause))


def unquoted(text: str) -> str:
    """A short quotation is a name, such as a category's, and stays for `_recalls` to compare."""
    return _QUOTED.sub(lambda m: f"【{m[0][1:-1]}】" if re.fullmatch(r"\W\w{1,8}\W", m[0]) else "【】", text)


def _sentences(reply: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^。！!？?\n]+[？?]?", unquoted(reply))))


def _is_done_by_writing(sentence: str, claim: Claim) -> bool:
    """A text that the owner pasted is changed or cut in the reply itself, with no tool."""
    return claim in (DELETING, EDITING) and not re.search(_STORED, sentence)


def _without_names(sentence: str) -> str:
    return re.sub("【[^【】]*】", "它", sentence)


def _own_clauses(reply: str) -> Iterator[tuple[str, list[str]]]:
    """The features of each, with its sentence. A condition claims nothing, nor what follows `图里写着：`."""
    for sentence in _sentences(reply):
        if not re.match(r"\W*(?:如果|要是|只要|假如|比如|例如|if\b)", sentence, re.I):
            own = re.sub(r"^\s*✓\s*(提醒|待办)", r"\1已添加，", _REPORTING.split(_without_names(sentence))[0])
            yield from (
                (sentence, features) for clause, features in clauses_of(own) if _MAY_CLAIM.search(clause)
            )


def _claim_in(features: list[str], among: Collection[str]) -> Claim | None:
    """It need only be sure that the claim is one of these, since some are told apart by little."""
    likely = {name: each for name, each in likelihoods(features).items() if name in among}
    return CLAIMS[max(likely, key=likely.__getitem__)] if sum(likely.values()) > SURE else None


def _recalls(sentence: str, claim: Claim, earlier: Sequence[Receipt], words: str) -> bool:
    """Whether the sentence speaks of an earlier receipt, not of what was asked for just now."""
    receipts = [each for each in earlier if each.change in claim.recalls or each.change not in _KNOWN]
    numbers = set(map(int, _NUMBER.findall(sentence)))
    if numbers:
        receipts = [each for each in receipts if numbers & set(each.items)]
    if not receipts:
        return False
    if _EARLIER.search(sentence) or (_ASKS_IF_DONE.search(words) and not _ASKS_TO_DO.search(words)):
        return True
    if re.fullmatch(r"\W*(?:(?:好的?|行|嗯|谢谢你?|谢啦|多谢|辛苦了|别忘了|ok|thanks)\W*)+", words, re.I):
        return True
    names = [each.category for each in receipts if each.category]
    verbatim = any(replace(each, marked=False, titles=()).text in sentence for each in receipts)
    return verbatim or (bool(numbers) and any(name in sentence for name in names))
