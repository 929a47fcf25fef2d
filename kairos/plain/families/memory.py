"""Remembering, forgetting, and rules for filing."""

import re

from kairos.archive.rule_sentences import (
    KIND,
    PICTURE,
    PLACING,
    PLACING_BRIEFLY,
    category_in,
    read_rules,
    rule_in,
)
from kairos.plain import intent, times
from kairos.plain.families.memos import memo_of
from kairos.plain.request import Family, PlainRequest, Situation, ask
from kairos.text.sentence import Match, Sentence
from kairos.when import past

_NOTE = (
    "(?:你?(?:要|得|可要|一定要|给我)?)(?:记住|牢记|记好|记着点?|记牢|记一?下来?|记录一?下|记一笔|记上)"
    "(?:一?下)?[啊哈哦呀]?"
)
_NOT_A_FACT = (
    f"^(?:[了啦的过来得没就也才]|不[了住得清]|这么|那么|你[是很])|{intent.QUESTION_WORD}"
    "|(?:[好真太很挺]|有点|不)(?:难|累|麻烦|容易|简单)了?$"
)
_HOW_TO_ANSWER = (
    "(?:以后|今后|从现在起)你?(?:都|就|请|要)?(?:(?:叫|喊|称呼)我(?![起去吃上].).{1,6}|"
    "(?:回复|回答|跟我说话).{2,30})"
)
_FORGET = "(?:忘掉|忘记|忘了|别记|不用记|不要记)"
_MEMORY = "(?:[这那]一?[条个件])?(?:记忆|规则|规矩)"


def remember(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_NOTE}(?P<fact>.*)",
        "(?:别忘[了记]|记得)(?P<fact>我(?:不吃|不喝|不喜欢|喜欢|对|是|住|的|家).+)",
        f"把?(?P<fact>.{{4,}}?)(?:这个|这点|这件事)?(?:你|帮我|给我|请|麻烦你?|你帮我){{1,2}}{_NOTE}",
        f"(?P<fact>{_HOW_TO_ANSWER})",
    ) or _said_afterwards(sentence)
    if not match or (fact := match["fact"]).has("提醒我|^(?:个|一?条)?待办"):
        return []
    if not fact.words:
        return ask("要记什么？比如：记住我不吃香菜", "remember", takes_more=True)
    if (
        len(fact.words) < 3
        or fact.has(_NOT_A_FACT)
        or fact.has(f"{intent.PERSON}(?:让|叫)我?$|^把?[这那][张个]$")
    ):
        return []
    if times.is_something_to_do(fact) and not sentence.has("记住|牢记") and not rule_in(fact):
        return [PlainRequest("todo", f"add {fact.typed}", "todo", takes_more=True)]
    is_standing = sentence.has("记住|牢记") or fact.has("^(?:以后|今后|从现在起)") or rule_in(fact)
    if sentence.has("记一?下|记录") and not is_standing:
        return [memo_of(fact.typed)]
    return [PlainRequest("remember", fact.typed, "remember", takes_more=True)]


def _said_afterwards(sentence: Sentence) -> Match | None:
    """我不吃香菜，记住. With no pause, it may be 我没记住."""
    match = sentence.match(f"(?P<fact>.{{4,}}?){_NOTE}")
    return match if match and len(match["fact"].words) in sentence.pauses() else None


def forget(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if situation.last_memory and sentence.match(
        f"(?:忘掉|删掉|删除|去掉)(?:刚才|刚刚)?的?(?:它|[这那][条个]){_MEMORY}?|把?(?:刚才|刚刚)?的?"
        f"(?:它|[这那][条个])(?:{_MEMORY})?(?:忘|删|去)[掉了]了?"
    ):
        return [PlainRequest("forget", situation.last_memory, "forget")]
    match = sentence.match(
        f"(?:删掉|删除|去掉|取消|清除)(?:关于)?(?P<fact>.+?)的?{_MEMORY}",
        f"把?(?:关于)?(?P<fact>.+?)的?{_MEMORY}(?:给我?)?(?:删|去|取消|清|忘)[掉除了]*",
        "把?记忆[里中]的?(?P<fact>.+?)(?:[这那]条)?(?:删|去|清)[掉除了]+",
        "(?:从记忆[里中]|记忆[里中]的?)(?:删掉|删除|去掉)(?P<fact>.+)",
        "把(?P<fact>.+?)(?:[这那][条件个]事?|的事)?从记忆[里中](?:删|去|清)[掉除了]+",
        (
            "(?:忘掉|别再?记着?|不[用要]再?记[着住]?)(?:关于)?(?P<fact>.+?)"
            "(?:[这那]一?[条件个](?:事|记忆|规则)?|的事)?了?"
        ),
        "把(?P<fact>.+?)(?:[这那]一?[条件个]事?|的事)?(?:给我?)?忘掉了?",
        "(?P<fact>.+?)[这那]一?[条件个]事?(?:忘掉|忘了|不用记了|别记了)",
        "忘记(?P<fact>.+?)[这那](?:件事|条)",
        "把?(?P<fact>我.+?)[这那]条删[掉了]了?",
    )
    # 忘了带伞 and 把钥匙忘了 are news. With 吧 they are requests.
    if not match and (sentence.after.startswith("吧") or re.search("请|帮我|麻烦", sentence.text)):
        match = sentence.match(f"{_FORGET}(?P<fact>.+?)(?:[这那][条件个]事?|的事)?", "把(?P<fact>.+?)忘了")
    if not match:
        return []
    fact = match["fact"]
    if (
        len(fact.words) < 2
        or fact.pauses()
        or fact.has("把")
        or fact.has(f"{_NOT_A_FACT}|^(?:[他她它]|过去|烦恼|一切)")
    ):
        return []
    said = re.sub("^我(?:之前|以前|刚才)?(?:跟你)?说过?的", "", fact.typed)
    return [PlainRequest("forget", said or fact.typed, "forget")]


def filing_rule(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if not (rule := rule_in(sentence)):
        return []
    subject = Sentence.of(rule.subject)
    is_one_item = subject.has(
        "[这那][一两几]?[张个份些]|[0-9一二三四五六七八九十]号|#|刚|最[新后]|第.[张个]"
        "|[0-9一两二三四五六七八九十几]张|^它|^[0-9 ]+$"
    )
    is_a_clause = subject.has(f"^(?:我|你|{intent.PERSON})(?!.*的)|{intent.QUESTION_WORD}|提醒|待办|已经")
    is_by_words = subject.has("^(?:带|含|包含|有|写|标题|内容|里面|提到|出现).+")
    is_about_items = is_by_words or subject.has(f"{KIND}|{PICTURE}") or rule.names_a_folder
    if is_one_item or is_a_clause or (sentence.has("了$") and not sentence.has("好了$|[别不]")):
        return []
    if rule.is_standing and subject.has("^(?:这|那)[种类样]"):
        return ask("“这种”我认不出来。请说出是哪一类，比如：以后发票放到报销", "rule")
    if sentence.has("^[把将]") and not sentence.has("以后|今后|往后|下次|每次"):
        question = f"是哪几张？请带上编号。要是以后都这样，就说“以后{rule.subject}放到{rule.category}”。"
        return ask(question, "move") if is_about_items and rule.is_standing else []
    is_standing = rule.is_standing or _is_a_kind_of_photo(subject)
    if is_standing and (is_about_items or rule.category in situation.categories or subject.has("的$")):
        return [PlainRequest("remember", sentence.typed, "rule", takes_more=True)]
    if is_about_items and (is_by_words or subject.match(f"{KIND}{PICTURE}?")):
        example = f"以后{rule.subject}放到{rule.category}"
        return ask(f"是只挪一张，还是以后都这样？可以说“这张放到{rule.category}”，或者“{example}”。", "rule")
    return []


def _is_a_kind_of_photo(subject: Sentence) -> bool:
    """猫的照片 means every such photo. 昨天的照片 and 身份证的照片 mean certain ones."""
    is_certain = past.without_date(subject.words) != subject.words or subject.has(
        f"{KIND}|[发传拍存]的|[之以]前|上[次回]"
    )
    return bool(subject.match(".{1,8}的[照相]片")) and not is_certain


def change_of_rule(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    """还是放到编程吧, right after a rule."""
    match = sentence.match(
        f"(?:算了|不对)?(?:以后)?(?:还是|都|改成?)*(?:{PLACING}|{PLACING_BRIEFLY}|改[到成为])(?P<place>.+)"
    )
    rules = read_rules(situation.last_memory) if match and not sentence.has("存一?下") else []
    if not (match and len(rules) == 1 and (named := category_in(match["place"]))):
        return []
    before, _, after = situation.last_memory.rpartition(rules[0].category)
    return [PlainRequest("remember", before + named[0] + after, "rule")]


def listing(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    asked = sentence.match(
        "你?(?:都|现在)*(?:记住|记得|记着|记)了?(?:我的?|关于我的)?些?(?:什么|啥|哪些)(?:事情?|东西|内容)?了?呢?",
        (
            "(?:看一?下|看看|查看|列出)(?:你的|我的)?(?:记忆|规则)|(?:我|现在|都)*有(?:什么|啥|哪些)"
            "(?:记忆|规则)"
        ),
    )
    return [PlainRequest("memory", stands_alone=False)] if asked else []


FAMILY = Family(
    (listing, forget, remember, change_of_rule, filing_rule), "记住|忘掉|以后", "记住我不吃香菜", (remember,)
)
