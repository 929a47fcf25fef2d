"""Finds what a reply says was done, and holds it against the receipts.

A claim is a clause whose subject is Kairos or one of its things, with a verb of change in the perfect.
`快递已经发出了` has another subject, `要我记下吗` no perfect, and quoted text is somebody else's.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from kairos.tools.registry import Change


@dataclass(frozen=True)
class Claim:
    verbs: str
    backed_by: tuple[Change, ...]
    earlier_receipt: str
    """How a receipt for this reads."""
    admission: str
    english: str
    promise: str = "(?!)"
    """Wording that needs no perfect to count."""


_ANY_EDIT: tuple[Change, ...] = ("remember", "move", "label", "reminder", "todo", "file", "run")
CLAIMS = (
    Claim(
        "记(?:下|住|好|着|上|牢|录|在|到|进|入)|[存写加](?:进|入|到)了?(?:长期)?记忆",
        ("remember", "label", "reminder", "todo", "file"),
        "记住|备注|提醒|待办",
        "没有记下任何东西。可以再说一次，或者发 /remember 加上要记的话",
        "noted|remembered|memori[sz]ed",
        "^(?:好的?|放心)?我?(?:以后|一定|都)*会(?:牢牢)?(?:记住|记得|记着|牢记)",
    ),
    Claim(
        "忘(?:掉|记|了)|从记忆[里中]",
        ("forget", "remember"),
        "忘",
        "没有删掉任何记忆。可以用 /forget",
        "forgotten",
    ),
    Claim(
        "[挪移搬](?:动|到|至|过|进|入|好|回|去|完|了)|[放归转](?:到|至|过去|进|入|好|回)|(?:重新)?(?:归类|分类|归档)[到至为好]",
        ("move", "file", "run"),
        "移动|存档|合并",
        "没有移动任何图片。可以发 /move 编号 分类",
        "moved|refiled",
    ),
    Claim(
        "删(?:除|掉|好|了)|清(?:除|空|理)|移除",
        ("delete", "forget", "label", "reminder", "todo", "file", "run"),
        "删|忘|取消",
        "没有删除任何东西",
        "deleted|removed",
    ),
    Claim("发(?:给|送|过去|出|你|您)", ("send",), "发", "没有发出图片或文件", "sent"),
    Claim(
        "[设定订](?:置|定|好|上|了)|安排|(?:添加|创建|新建|加上|加好|加到|加入|加进)|取消|推迟|延后",
        _ANY_EDIT,
        "提醒|待办|简报|写入|记住",
        "没有设置或更改任何提醒、待办。可以发 /remind 时间 事情",
        "set|scheduled|added|created|cancell?ed",
        "^(?:好的?|放心)?(?!.*(?:可以|能|要|不|没|无法))(?:.{0,16}我?会.{0,16}|我.{0,16}|到时候?.{0,4})提醒[你您]",
    ),
    Claim(
        "改(?:好|成|为|到|名|完|过来|了)|修改|更新|重命名|合并|写(?:入|进|到)|保存",
        _ANY_EDIT,
        "改|记住|合并|写入|移动|提醒|存档",
        "没有改动任何东西",
        "renamed|updated|saved|edited",
    ),
    Claim("运行|执行", ("run",), "运行", "没有运行任何命令", "ran|executed"),
)

_QUOTED = re.compile(
    r"```.*?```|“[^”]*”|「[^」]*」|『[^』]*』|《[^》]*》|\"[^\"\n]*\"|^\s*>[^\n]*", re.S | re.M
)
_THING = (
    r"[#＃]\s?\d+|第?\d+\s?[号张条个]图?|[这那][两几]?[张条个些件份项点事]?(?:[^\W已你他她]{1,4}?)??|它们?"
    r"|[你您]的(?:要求|偏好|习惯|规则)|图片?|截图|照片|发票|(?:[^\W已你他她]{1,12}?)??(?:提醒|待办)|闹钟|文件|规则|记忆"
    r"|标题|备注|分类|命令|脚本|[A-Za-z_][\w/-]{0,40}+\.[A-Za-z]{1,5}+"
)
_FILLER = (
    r"[\s✓✔✅☑️👌*`~～、和—-]|好[的嘞啦哒]?|嗯|收到|明白|行|ok|放心|主人|我|都|也|全部?|就|现在|刚才|刚刚?|之前|先前|上次"
    r"|昨天|早就?|已经?|成功|顺便|重新|[帮给为替][你您]|按[你您](?:说的|的要求)"
)
_LEAD = rf"(?:(?:{_FILLER})*+(?:{_THING})){{0,4}}?(?:{_FILLER})*+(?:[把将].{{1,40}}?(?:{_FILLER})*+)??"
_NOT_A_STATEMENT = re.compile(
    r"[吗么没?？吧]\W*$|的话|就行|就好|即可|试试|[了完好](?:之?后|以后|再|才|就)|[你您]可以"
)
_EARLIER = re.compile(r"之前|先前|此前|刚才|上次|那次|昨天|早就|早已|前面|earlier|already|before", re.I)
_ASKS_IF_DONE = re.compile(r"(?:了|过|好)[^，。]{0,12}(?:吗|没|么|吧|[?？])|是不是|有没有|哪|什么|啥|几点")
_NUMBER = re.compile(r"[#＃]\s?(\d+)")


def unbacked(reply: str, changes: Collection[Change], earlier: Sequence[str], words: str) -> list[Claim]:
    """The claims with nothing behind them.

    `changes` are the kinds of this turn's receipts, `earlier` the receipts of other turns, and `words` what
    the owner wrote in this turn.
    """
    found = [
        claim
        for sentence in _sentences(reply)
        for claim in _claims_in(sentence)
        if not set(claim.backed_by) & set(changes) and not _recalls(sentence, claim, earlier, words)
    ]
    return list(dict.fromkeys(found))


def admission(claims: Sequence[Claim]) -> str:
    return "抱歉，这件事我没有做成：" + "；".join(claim.admission for claim in claims) + "。"


def _sentences(reply: str) -> list[str]:
    # A short quotation is a name, such as a category's, and stays for `_recalls` to compare.
    bare = _QUOTED.sub(lambda m: f"【{m[0][1:-1]}】" if re.fullmatch(r"\W\w{1,8}\W", m[0]) else "【】", reply)
    return re.findall(r"[^。！!？?\n]+[？?]?", bare)


def _claims_in(sentence: str) -> Iterator[Claim]:
    if re.match(r"\W*(?:如果|要是|假如|比如|例如|if\b)", sentence, re.I):
        return
    if re.match(r"\W*✓\s*(?:提醒|待办)", sentence):
        sentence = "已设置"
    nameless = re.sub("【[^】]*】", "它", sentence)
    for clause in (each.strip()[:120] for each in re.split(r"[，,；;：:（(]|\.\s", nameless)):
        if not _NOT_A_STATEMENT.search(clause):
            yield from (claim for claim in CLAIMS if _states(clause, claim))


def _states(clause: str, claim: Claim) -> bool:
    if re.search(claim.promise, clause):
        return True
    if re.match(rf"\W*I(?:'ve|’ve| have)?(?: just| already)? (?:{claim.english})\b", clause, re.I):
        return True
    if not re.search(claim.verbs, clause):
        return False
    match = re.match(rf"({_LEAD})(?:{claim.verbs})", clause, re.I)
    if not match or re.search("没|未|不能|无法", match[1]):
        return False
    lead, rest = match[1], clause[match.end(1) :]
    if "已" in lead:
        return True
    # `把这行删了` with no subject is advice.
    is_advice = re.search("[把将]", lead) and not re.search("我|[帮给为替][你您]|好了|过去了", clause)
    return not is_advice and bool(re.search(r"^.{1,3}了|(?:[了啦咯喽]|成功|完成)[哦哈呀]?\W*$", rest))


def _recalls(sentence: str, claim: Claim, earlier: Sequence[str], words: str) -> bool:
    """Whether the sentence speaks of an earlier receipt, not of what was asked for just now."""
    receipts = [each for each in earlier if re.search(claim.earlier_receipt, each)]
    numbers = set(_NUMBER.findall(sentence))
    if numbers:
        receipts = [each for each in receipts if numbers & set(_NUMBER.findall(each))]
    if not receipts:
        return False
    if _EARLIER.search(sentence) or _ASKS_IF_DONE.search(words):
        return True
    names = [name for each in receipts for name in re.findall("【([^】]+)】", each)[-1:]]
    verbatim = any(each.strip("✓ ") in sentence for each in receipts)
    return verbatim or (bool(numbers) and any(name in sentence for name in names))
