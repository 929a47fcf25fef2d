"""From words about bills and claims to their requests."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from kairos.bills import actions
from kairos.bills.arguments import Decision, expense_in, keys_in, query_in
from kairos.bills.expenses import Stage
from kairos.errors import Refusal
from kairos.plain.archive import ask, pointed_at
from kairos.plain.parse import Parse, Step
from kairos.plain.pointing import items_in, query_of
from kairos.plain.scene import Scene
from kairos.text.folding import fold, folded_in_place
from kairos.text.patterns import regex
from kairos.text.sentence import Sentence
from kairos.tools.registry import Request

_VALUES = ("amount", "day", "seller", "kind", "currency", "number", "claimed", "refunded", "decision")
_SUM = r"(\d[\d,]*(?:\.\d+)?(?:块钱?\d?|元)?)\W*$"
_MONEY_CAME = regex(
    rf"(到账|打款|[款钱]到|下来)(?:(?:[^#\w]|[了啦一总共合计金额实际只才是有到账打给来])*{_SUM})?"
)
_HOW_FAR = regex(
    r"(?!.*(?:[哪几啥能要]|多少|可以|提醒|[到进在成为]报))我?(?P<thing>.*?)的?(?:都|已经)*"
    r"(?P<whether>是不是|有没有|(?P<twice>.)没(?=(?P=twice)))?(?:已经)?"
    r"(?P<verb>报销?|到账?|(?:提?交|[报批打发])?(?:[上下过][去来]|给?财务)|提?交|打款)"
    r"(?(whether)[了过]*|(?:[了过]+[吗么嘛?]|[了过]*没有?))[啊呀呢]?\W*"
)


def sum_bills(parse: Parse, scene: Scene) -> Step | None:
    which = _which(parse, scene)
    if not which and (
        parse.run_in[1:] or (parse.unknown[1:] and not re.search("票|报|账|花|共", parse.text))
    ):
        return ask(parse, scene)  # The words that are left over name something else.
    has_none = isinstance(which, str) and which != "" and not _has_bills(which, scene)
    return Step([actions.sum_bills(query=which)], is_doubtful=has_none)


def show_company(parse: Parse, scene: Scene) -> Step | None:
    return Step([actions.show_company()], is_doubtful=not scene.bills.corrections.company().name)


def set_company(parse: Parse, scene: Scene) -> Step | None:
    is_given = re.search(r"(?:[是为成:： ]|税号)$", parse.text.partition(name := parse["company"] or "\0")[0])
    return Step([actions.set_company(company=name)]) if parse["company"] and is_given else None


def pack(parse: Parse, scene: Scene) -> Step | None:
    return Step([actions.pack(query=_which(parse, scene))])


def start_claim(parse: Parse, scene: Scene) -> Step | None:
    if not (_has_bills(which := _which(parse, scene), scene) or re.search("报销|出差", parse.text)):
        return None
    return Step([actions.start_claim(query=which)], f"要把{_named(which)}做成报销单吗？")


def add_to_claim(parse: Parse, scene: Scene) -> Step | None:
    follows_bills = scene.last and scene.last.action in vars(actions).values()
    if not re.search("[报加算带添漏少]|出差" + "|进[去来]" * bool(follows_bills), parse.text):
        return None
    return _on_bills(actions.add_to_claim(), parse, scene, "要把{}加进报销单吗？")


def leave_out(parse: Parse, scene: Scene) -> Step | None:
    if not re.search("[不别私拿剔]|自[己费]|个人|家里|下[次回个]|以后|去掉|移出", parse.text):
        return None
    request = actions.leave_out(for_good=not re.search("下[次回个]|这[次回]|先|以后|去掉|拿", parse.text))
    return _on_bills(request, parse, scene, "{}不报吗？")


def correct_bill(parse: Parse, scene: Scene) -> Step | None:
    values = {name: parse[name] for name in _VALUES if parse[name]}
    if re.search("多少|什么|[啥哪几]", "".join(values.values())) or (
        "seller" in values and "商" not in parse.text
    ):
        return None
    if values.get("decision", "") not in get_args(Decision):
        values["decision"] = "没错"
    said = "、".join(values.values()).replace("{", "").replace("}", "")
    return (
        _on_bills(actions.correct_bill(**values), parse, scene, f"要改{{}}吗（{said}）？") if values else None
    )


def hand_in(parse: Parse, scene: Scene) -> Step | None:
    """A bare 交上去了 is about a claim only while one is open."""
    is_open = scene.last and scene.last.action is actions.sum_bills
    is_open = is_open or any(each.stage is Stage.OPEN for each in scene.bills.claims.all())
    if not (is_open or "报销" in parse.text):
        return None
    return Step([actions.hand_in(query=_which(parse, scene))], "报销单交上去了吗？", bool(is_open))


def mark_reimbursed(parse: Parse, scene: Scene) -> Step | None:
    is_due = any(each.stage is Stage.HANDED_IN for each in scene.bills.claims.all())
    if not (parse["thing"] or parse["query"] or "报销" in parse.text or scene.topic == "items" or is_due):
        return None  # A bare 报了 may be about anything.
    money = _MONEY_CAME.search(folded_in_place(parse.message))
    if money and money[2]:
        at = sum(each.start < money.end(1) for each in parse.tokens)
        parse = replace(parse, tokens=parse.tokens[:at], labels=parse.labels[:at])
    which = _which(parse, scene) or "报销单" * bool(money and is_due)  # whatever list is in view
    return Step([actions.mark_reimbursed(query=which, received=money and money[2])])


def how_far(parse: Parse, scene: Scene) -> Step | None:
    """报销到账了吗, which the classifier cannot tell from the order in the same words."""
    if not (asked := _HOW_FAR.fullmatch(text := fold(parse.text))):
        return None
    is_of_claims, which = re.search("报销|财务", text), None
    parse = replace(parse, thing=re.sub(r"的?(?:(?<!号)报销[单款]?+(?!\d)|钱$|财务)", "", asked["thing"]))
    with suppress(Refusal):
        if parse.thing and (is_of_claims or "报" in asked["verb"]):
            which = _which(parse, scene) or pointed_at(parse, scene, several=True)
    which = which if which and _has_bills(which, scene) else ""
    return Step([actions.list_claims(query=which)]) if which or is_of_claims else None


def spending(parse: Parse, scene: Scene) -> Step | None:
    """For a note that ends by saying what something cost."""
    is_spent = re.fullmatch(f"[^\n]{{2,30}}花了{_SUM}", fold(parse.text))
    return add_expense(replace(parse, labels=["text"] * len(parse.tokens)), scene) if is_spent else None


def unmark_reimbursed(parse: Parse, scene: Scene) -> Step | None:
    return Step([actions.unmark_reimbursed(query=which)]) if (which := _which(parse, scene)) else None


def add_expense(parse: Parse, scene: Scene) -> Step | None:
    """A debt or an income is a memo."""
    with suppress(Refusal):
        if not re.search("[借欠赊]|还[了给我]|收[了到]|进账|工资", text := parse["text"]):
            expense_in(text, scene.agenda.wording.now())
            return Step([actions.add_expense(text=text)], f"要记一笔支出“{text}”吗？")
    return None


def _on_bills(request: Request, parse: Parse, scene: Scene, question: str) -> Step | None:
    """None unless the words point at a bill."""
    which = _which(parse, scene) or (not parse["thing"] and pointed_at(parse, scene))
    if not which or not (_has_bills(which, scene) or re.search("票据|报|金额|日期是", parse.text)):
        return None
    given = replace(request, arguments={"query": which, **request.arguments})
    return Step([given], question.format(_named(which)), is_grounded=_has_bills(which, scene))


def _which(parse: Parse, scene: Scene) -> str | list[int]:
    """Nothing means the bills that were just listed."""
    if (found := keys_in(parse["query"]))[0] and found[1] in ("报", "报销"):
        parse = replace(parse, thing=parse["query"].removesuffix(found[1]))
    elif parse["query"]:  # The reader may cut 一共 in two, and every pack has the originals.
        terms = (each[:-1] if f"{each}共" in parse.text else each for each in parse.each("query"))
        return " ".join(each.removesuffix("都") for each in terms if not each.endswith("原件"))
    words = re.sub("(?<=[0-9]) [^0-9号]$", "", parse["thing"])  # It may run on into the next word: #12 日.
    if re.fullmatch("|[这那]些(?:发票|票据?)?|它们", words) and not (
        scene.topic == "items" and scene.is_fresh
    ):
        return ""
    keys, rest = keys_in(words)
    if any("." in each for each in keys) and not rest:
        return " ".join(keys)
    items = items_in(words, scene)
    if (not items or items.query) and _has_bills(named := " ".join(query_of(Sentence.of(words))), scene):
        return named.strip()
    return pointed_at(replace(parse, thing=words), scene, several=True) or words


def _has_bills(which: str | list[int], scene: Scene) -> bool:
    with suppress(Refusal):
        if words := _named(which).strip("“” "):
            found = scene.bills.claims.select(query_in(words, scene.agenda.wording.now()))
            return bool(found.expenses or found.omitted)
    return False


def _named(which: str | list[int]) -> str:
    if isinstance(which, list):
        return "".join(f" #{each}" for each in which) + " "
    return f"“{which}”" if which else "这些"
