"""Finds what a reply says was done, and holds it against the receipts.

A claim is a clause whose subject is Kairos or one of its things, with a verb of change in the perfect.
`快递已经发出了` has another subject, `要我记下吗` no perfect, and quoted text is somebody else's.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from kairos.owner import Receipt

LONGEST_CLAUSE = 120
LONGEST_NAME = 24
APOLOGY = "抱歉，这件事我没有做成："


@dataclass(frozen=True)
class Claim:
    verbs: str
    backed_by: tuple[str, ...]
    """Kinds of change. `look` is a read-only command. `run` and `undo` may do anything, so back any."""
    recalls: tuple[str, ...]
    """The kinds of earlier receipt that it may be speaking of."""
    admission: str
    english: str = "(?!)"
    promise: str = "(?!)"
    """Wording that needs no perfect to count."""


_ASSENT = "^(?:好的?|放心)?"
_SETTING = (
    "[设定订](?:置|定|好|上|了|在|成|为)|添加|[创新]建|建好|加(?:上|好|到|入|进|了)|列入"
    "|取消|推迟|延后|关[掉闭]"
)
REMINDING = Claim(
    "(?!)",
    ("reminder", "todo"),
    ("reminder", "todo"),
    "没有设置或更改任何提醒、待办。可以发 /remind 时间 事情",
    promise=_ASSENT + "(?!.*(?:可以|能|[想需]要|要我|不|没|无法|建议|先|得|再|顺便|只是|想|让))"
    r"(?:(?:.{0,16}我.{0,16}|[\d\s:上下中午早晚今明后每天周点分半钟小时号月日一二三四五六七八九十两]*)会.{0,12}"
    "|.*(?:点|到时候?|分钟后|小时后|准时|按时)半?我?就?来?)(?:提醒|通知|叫醒?|喊)[你您](?!一[下句]$)"
    r"|(?i:^\W*I(?:'ll|’ll| will) remind you)",
)
REMEMBERING = Claim(
    "记(?:下|住|好|上|牢|录|在|到|进|入|着了|$)|(?:保存|[存写加])(?:进|入|到)了?(?:长期)?记忆",
    ("remember", "label", "reminder", "todo", "file", "bill"),
    ("remember", "label", "reminder", "todo", "bill"),
    "没有记下任何东西。可以再说一次，或者发 /remember 加上要记的话",
    "noted|remembered|memori[sz]ed",
    _ASSENT + r"(?:这[点个条]|[我都]|以后|一定)*会(?:牢牢)?(?:记住|记得|记着|牢记)"
    "|^我记一下|^(?:以后|今后|往后)(?!.*[不没]).*(?:我|都)会?(?<=[我会])(?:自动|帮你|都)*(?:[放归存]到|叫你)"
    r"|(?i:^\W*I(?:'ll|’ll| will) remember)",
)
DELETING = Claim(
    "删(?:除|掉|好|了)|清(?:除|空|理|掉)|移除|[去勾划]掉",
    ("delete", "remember", "forget", "label", "reminder", "todo", "file"),
    ("delete", "forget", "reminder", "todo"),
    "没有删除任何东西",
    "deleted|removed",
)
EDITING = Claim(
    f"{_SETTING}|安排|标记|改(?:好|成|为|到|名|完|过来|了)|修改|更新|重命名|合并|写(?:入|进|到)|保存|存(?:好|到|进|档|下)"
    "|恢复|(?<=提醒|规则)(?:搞定|生效)|(?<=提醒已|规则已)生效",
    ("remember", "forget", "move", "label", "delete", "reminder", "todo", "file", "bill"),
    ("remember", "move", "label", "delete", "reminder", "todo", "file", "bill", "archive"),
    "没有改动任何东西",
    "renamed|updated|saved|edited|set|scheduled|added|created|cancell?ed",
)
FORGETTING = Claim(
    "忘掉|从记忆[里中]", ("forget", "remember"), ("forget",), "没有删掉任何记忆。可以用 /forget", "forgotten"
)
MOVING = Claim(
    "[挪移](?:动|到|至|过|进|入|好|回|去|完|了)|[放归转](?:到|至|过去|进|入|好|回)|归类|(?:完成)?归档|分[类到好]",
    ("move", "delete", "file"),
    ("move", "archive"),
    "没有移动任何图片。可以发 /move 编号 分类",
    "moved|refiled",
)
SENDING = Claim("发(?:给|送|过去|出|你|您)", ("send",), ("send",), "没有发出图片或文件", "sent")
RUNNING = Claim(
    "运行|执行(?!.*(?:步|计划))|跑[完过了]", ("look",), ("run",), "没有运行任何命令", "ran|executed"
)
CLAIMS = (
    REMEMBERING,
    FORGETTING,
    MOVING,
    DELETING,
    SENDING,
    REMINDING,
    EDITING,
    RUNNING,
    Claim(
        "撤销",
        ("forget", "move", "label", "delete", "reminder", "todo", "file"),
        ("undo",),
        "没有撤销任何改动。可以发 /undo",
        "undone",
    ),
    Claim(
        "(?!)",
        (),
        ("run",),
        "我不能下单、付款或打电话",
        promise=r"^\W*(?:我|已经?)*[帮给为替][你您](?:下单|下好单|点好|付款|支付|转账|预订|买好|打了?电话)"
        r"(?:.*[了啦]|成功)",
    ),
)

_QUOTED = re.compile(
    r"```.*?```|“[^“”]*”|「[^「」]*」|『[^『』]*』|《[^《》]*》|\"[^\"\n]*\"|^[ \t]*>[^\n]*", re.S | re.M
)
_STORED = (
    "提醒|闹钟|待办|定时任务|简报|图片?|截图|照片|文件|规则|记忆|标题|备注|分类|命令|脚本|测试|要求|偏好|习惯"
    r"|称呼|[#＃]\s?\d+|\d\s?[号张条]|\.[a-z]{1,5}\b"
)
_ANOTHERS = (
    r"[你您他她](?!的)|对方|系统|平台|商家|官方|作者|显示|写着|说|看起来|应该|可能|好像|如果"
    "|[里中上]的?[^，]*[是有]"
)
_THING = (
    rf"(?:(?!{_ANOTHERS}|已).){{0,24}}?(?:{_STORED})"
    r"|(?:刚才|刚刚)?[这那][两几]?[张条个些份项点事件]{0,2}(?:发票|小票|账单)?|它们?|发票|[两三几][张条个]"
)
_FILLER = (
    r"[^\w#＃]|好[的嘞啦哒]?|嗯|收到|明白|行|ok|放心|主人|我|都|也|全部?|就|现在|刚才|刚刚?"
    r"|之前|先前|上次|昨天|早就?|已经?|成功|顺便|重新|牢牢|自动|[帮给为替][你您它]|按照?[你您](?:说的|的?要求)"
)
_LEAD = rf"(?:(?:{_FILLER})*+(?:{_THING}))??(?:{_FILLER})*+(?:[把将给].{{1,40}}?(?:{_FILLER})*+)??"
_NOT_A_STATEMENT = re.compile(
    r"[吗么没?？吧]\W*$|的话|就[行好对]|即可|试试|了.*会(?![议员])|[了完好](?:之?后|以后|再|才|就|也)|(?<!我)就[^，]{1,2}好了|[你您]可以|^\W*(?:已[^\W你您]{2,3}的|等)"
)
_ENGLISH_SUBJECT = r"(?:I(?:'ve|’ve| have)?(?: just| already)?|(?:the |your )?reminder(?: is| has been)?)"
_ENDS_DONE = re.compile(r"(?:[了啦咯喽]|成功|完成|完毕)[哦哈呀]?\W*$")
_ABOUT_WORDING = re.compile("润色|措辞|改写|翻译|文案|语气|通顺|简历|作文|这段|[句词]|你看看|```")
_EARLIER = re.compile(
    r"(?:之前|先前|此前|刚才|上次|昨天|前面)(?![那这的发])|那次|早就|早已|earlier|already|before", re.I
)
_ASKS_IF_DONE = re.compile(
    r"[了过][^，。]{0,12}(?:吗|没|么|吧\W*[?？]|[?？])|是不是|有没有|在哪|哪[些个]|[有是]什么|[有是]啥|几点"
)
_ASKS_TO_DO = re.compile(r"^(?!.*[了过].{0,12}[吗没么?？]).*(?:提醒我|记住|记一下)")
_CLAUSE_END = re.compile(r"[，,；;：（(～~]|:(?!\d)|\.\s")
_NUMBER = re.compile(r"[#＃]\s?(\d{1,15})")


def find_unbacked(
    reply: str, changes: Collection[str], earlier: Callable[[], Sequence[Receipt]], words: str
) -> list[Claim]:
    """The claims with nothing behind them.

    `changes` are the kinds of this turn's receipts, `earlier` gives the receipts of other turns, and `words`
    is what the owner wrote in this turn.
    """
    if "run" in changes or "undo" in changes:
        return []
    rewords = _ABOUT_WORDING.search(f"{words}\n{reply}")
    doubtful = [
        (sentence, claim)
        for sentence in _sentences(reply)
        for claim in _claims_in(sentence)
        if not set(claim.backed_by) & set(changes) and not (rewords and _is_done_by_writing(sentence, claim))
    ]
    receipts = earlier() if doubtful else ()
    own = [each for each in receipts if each.change in changes]
    found = [
        claim
        for sentence, claim in doubtful
        if not (_repeats(sentence, claim, own) or _recalls(sentence, claim, receipts, words[-200:]))
    ]
    return list(dict.fromkeys(found))


def admission(claims: Sequence[Claim]) -> str:
    return APOLOGY + "；".join(claim.admission for claim in claims) + "。"


def with_warning(reply: str, claims: Sequence[Claim]) -> str:
    return f"{reply}\n⚠ 以上只是回答，" + "；".join(claim.admission for claim in claims) + "。"


def says_nothing_else(reply: str) -> bool:
    """Whether the reply is only claims and assent, so that nothing is lost with it."""
    clauses = [each.strip() for sentence in _sentences(reply) for each in _CLAUSE_END.split(sentence)]
    are_names = all(len(each) <= LONGEST_NAME and "\n" not in each for each in _QUOTED.findall(reply))
    return are_names and all(map(_holds_no_answer, clauses))


def _holds_no_answer(clause: str) -> bool:
    if len(clause) > LONGEST_CLAUSE:
        return False
    if "【" not in clause and re.fullmatch(f"(?:{_FILLER})*+", clause, re.I):
        return True
    # What follows the verb may be the answer itself, as in 已改成 SELECT 1.
    return any(
        claim in (REMINDING, REMEMBERING, FORGETTING, SENDING, MOVING)
        or _NUMBER.search(clause)
        or re.search(rf"(?:{claim.verbs})[好了啦去来]*\W*$", clause)
        for claim in _claims_in(clause)
    )


def unquoted(text: str) -> str:
    """A short quotation is a name, such as a category's, and stays for `_recalls` to compare."""
    return _QUOTED.sub(lambda m: f"【{m[0][1:-1]}】" if re.fullmatch(r"\W\w{1,8}\W", m[0]) else "【】", text)


def _sentences(reply: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^。！!？?\n]+[？?]?", unquoted(reply))))


def _is_done_by_writing(sentence: str, claim: Claim) -> bool:
    """A text that the owner pasted is changed or cut in the reply itself, with no tool."""
    return claim in (DELETING, EDITING) and not re.search(_STORED, sentence)


def _claims_in(sentence: str) -> Iterator[Claim]:
    if re.match(r"\W*(?:如果|要是|只要|假如|比如|例如|if\b)", sentence, re.I):
        return
    if re.match(r"\s*✓\s*(?:提醒|待办)", sentence):
        yield REMINDING
    # What follows `图里写着：` is a report of somebody else's words.
    own = re.split(
        r"(?:写着|写的是|显示|提示|通知|说|内容是|意思是|回复?|这样写|状态|翻译)[：:，]",
        re.sub("【[^【】]*】", "它", sentence),
    )[0]
    for clause in dict.fromkeys(each.strip()[:LONGEST_CLAUSE] for each in _CLAUSE_END.split(own)):
        if not _NOT_A_STATEMENT.search(clause):
            # Only the agenda can make something ring on Friday.
            is_alarm = re.search("提醒|闹钟|待办|reminder", clause, re.I)
            for claim in CLAIMS:
                if _states(clause, claim):
                    yield REMINDING if is_alarm and claim is not REMEMBERING else claim


def _states(clause: str, claim: Claim) -> bool:
    if re.search(claim.promise, clause):
        return True
    if re.match(rf"\W*{_ENGLISH_SUBJECT} (?:{claim.english})\b", clause, re.I):
        return True
    if not re.search(claim.verbs, clause):
        return False
    match = re.match(rf"({_LEAD})(?:{claim.verbs})", clause, re.I)
    if not match or re.search("没|未|不能|无法|不会|别", match[1]):
        return False
    lead, rest = match[1], clause[match.end(1) :]
    if re.search("失败|不了|错了|不成|出错", rest):
        return False
    # `把这行删了` with no subject is advice.
    is_advice = re.search("[把将]", lead) and not re.search("我|[帮给为替][你您]|好了|过去了", clause)
    # In `脚本创建了一个目录` the thing is the doer.
    is_described = re.search(_STORED, lead) and not re.search("我|[帮给为替][你您]", lead)
    is_perfect = _ENDS_DONE.search(rest) or (re.match(".{1,3}了", rest) and not is_described)
    return "已" in lead or bool(is_perfect and not is_advice)


def _repeats(sentence: str, claim: Claim, receipts: Sequence[Receipt]) -> bool:
    """A change of a kind that no claim lists backs what its own receipt says, as 已记账 does 记好了."""
    verb = re.search(claim.verbs, sentence)
    unlisted = (each for each in receipts if not any(each.change in one.backed_by for one in CLAIMS))
    return bool(verb) and any(verb[0][0] in each.words for each in unlisted if verb)


def _recalls(sentence: str, claim: Claim, earlier: Sequence[Receipt], words: str) -> bool:
    """Whether the sentence speaks of an earlier receipt, not of what was asked for just now."""
    receipts = [each for each in earlier if each.change in claim.recalls or _repeats(sentence, claim, [each])]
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
