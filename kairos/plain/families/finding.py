"""Finding archive items, and having them sent."""

from kairos.archive.rule_sentences import KIND, PICTURE
from kairos.plain.intent import PERSON, QUESTION_WORD
from kairos.plain.pointing import items_in, query_of
from kairos.plain.request import Family, Items, PlainRequest, Situation
from kairos.text.sentence import Sentence

_SEND = (
    "(?:再|重新|也|都)?(?:[发传](?:送)?(?:给?我|过来|回来)|给我(?:看看|看一?下|发)?|调出来)"
    "(?:一[下份遍次]|下|看看|看一?下|过来)?"
)
_ITS_TEXT = "(?:[里上中]面?)?写?的?(?:所有|全部)?的?(?:文字|文本|全文|字)(?:内容)?"
_EXTRACT = "(?:提取|识别|复制|ocr|[抠读导打])(?:一?下|出来?|下来)?"
_SEARCH = "(?:搜索|查找|搜搜|找找|搜|找)(?:一?下|一找|一搜|出|找?看)?"
_LOOK = "(?:查询|查查|查看|查|翻翻|翻|看看|看)(?:一?下|一眼|出)?"
_STORED = f"{KIND}|截图|截屏|图片?$|照片|文件|存档|[那这]张|存[的过]"
_NOT_A_QUERY = (
    f"^(?:[到不了着过你谁]|我$|个|点|人|时间|机会|工作|对象|感觉|房子|借口|死|茬|{PERSON}(?!.*(?:{_STORED})))"
    f"|{QUESTION_WORD}|[了难累]$|天气|附近|新闻|网上|找不到|没找"
)


def send(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        (
            f"[把将]?(?P<items>.{{1,60}}?)的?(?:原图|原件|原文件)?(?:找出来)?"
            f"(?:你|帮我|麻烦|能不能|可以|能)*{_SEND}"
        ),
        (
            "(?:再|重新)?(?:发给?我|发|传给?我|我?要|看看|看|打开|查看)(?:一?下)?(?P<items>.{1,60}?)的?"
            "(?:原图|原件|原文件)?(?:给我|过来)?"
        ),
    )
    if not match or not (items := items_in(match["items"], situation)):
        return []
    is_sending = sentence.has("发|传|给我")
    if items.query and not items.latest:
        query = _in_category(match["items"], situation) or items.query
        return [PlainRequest("find", query, "send" if sentence.has("发给?我") else "", stands_alone=False)]
    if not (is_sending or match["items"].has("[号#张]")):
        return []
    return [PlainRequest("get", change="send", items=items, stands_alone=bool(items.numbers))]


def send_text(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"[把将]?(?P<items>.{{0,40}}?){_ITS_TEXT}(?:你|帮我|给我|麻烦|都|全部)*"
        f"(?:{_EXTRACT}(?:{_SEND}|给我)?|{_SEND}|给我)",
        f"(?:{_EXTRACT}|发给?我|我要)(?P<items>.{{0,40}}?){_ITS_TEXT}(?:{_SEND}|给我)?",
        f"[把将]?(?P<items>.{{0,40}}?)(?:帮我|给我)?(?:转[成为换]{{0,2}}|提取|识别成?)文[字本](?:{_SEND}|给我)?",
    )
    if not match:
        return []
    named = match["items"]
    items = Items() if named.match("图片?|截图|照片") else items_in(named, situation)
    return [PlainRequest("text", items=items, stands_alone=False, before_model=True)] if items else []


def similar(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    asking = f"(?:再|还)?(?:{_SEARCH}|{_LOOK}|有没有|还?有)"
    alike = (
        f"(?:比较|很|长得)?(?:类似|相似|相近|差不多|一样|相?像)的?(?:{PICTURE}|{KIND})?(?:{_SEND})?[吗呢]?"
    )
    match = sentence.match(
        f"{asking}(?:有没有|几张|一?些|别的|其他的?|更多)*(?:[和跟与像](?P<items>.{{1,40}}?))?{alike}",
        f"(?P<items>.{{1,40}}?){asking}(?:别的|其他的?)?{alike}",
    )
    # Of 还有类似的吗, the first word is gone by now, taken as one that joins two requests.
    match = match or sentence.match("(?P<items>)(?:类似|相似)的吗")
    if not match:
        return []
    items = items_in(match["items"], situation) if match["items"].words else Items()
    return [PlainRequest("similar", items=items, stands_alone=False)] if items else []


def overview(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if sentence.match(
        f"(?:{_LOOK})?我?(?:现在|都|一共)*(?:有(?:哪些|什么|啥|几个|多少个?))?分类(?:列表|都?有哪些)?呢?"
    ):
        return [PlainRequest("categories", stands_alone=False)]
    if sentence.match(
        f"(?:{_LOOK})?我?最近都?(?:[存发]了些?(?:什么|啥|哪些)|[存发]?的(?={PICTURE})|存的){PICTURE}?呢?"
    ):
        return [PlainRequest("recent", stands_alone=False)]
    if sentence.match(f"(?:{_LOOK}|打开)?回收站(?:里面?)?(?:有些?(?:什么|啥))?"):
        return [PlainRequest("restore", stands_alone=False)]
    match = sentence.match(
        (
            f"(?:{_LOOK})?(?P<name>.+?)(?:分类|文件夹)?(?:[里下]面?)?"
            f"(?:都?有些?(?:什么|啥|哪些)|的){PICTURE}?呢?"
        ),
        f"{_LOOK}(?P<name>.+?)(?:分类|文件夹)",
    )
    if match and match["name"].typed in situation.categories and sentence.has(f"^{_LOOK}|有"):
        return [PlainRequest("recent", f"@{match['name'].typed}", stands_alone=False)]
    return []


def find(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    within = "(?:[在从]?存档[里中]面?)?"
    match = sentence.match(
        f"{within}{_SEARCH}(?:有没有)?(?P<what>.+?)(?:在哪[里儿]?|出来)?(?:{_SEND})?[吗呢]?",
        f"把?(?P<what>.+?)(?:你|帮我|给我|麻烦)*(?:[找搜翻](?:一?下|出来)|找找)(?:{_SEND})?",
    )
    is_sure = bool(match) and sentence.has("搜|查找|找一?下|找找|找出|^找.{2,4}$")
    match = match or sentence.match(
        f"{_LOOK}(?:有没有)?(?P<what>.+?)[吗呢]?",
        "(?P<what>.+?)(?:[放存]在?|在|去)哪[里儿]?了?(?:呢|来着)?",
        "我?(?:之前|以前)?(?:有没有|是不是|有)(?:存过?|发过)?(?P<what>.+?)吗?",
        "(?P<what>.+?的.+?)呢",
        "(?P<what>.+?)(?:你那|你)?(?:还在|还有|还?能找到|还?找得到)[吗么不]",
    )
    if not match or (what := match["what"]).has(_NOT_A_QUERY) or len(what.words) > 30:
        return []
    if not (is_sure or what.has(_STORED)) or (
        any(mark in what.typed for mark in "，,。") and not sentence.has("^[搜找]")
    ):
        return []
    if sentence.has("^我?有(?!没有)") and not sentence.has("吗$"):
        return []
    if (items := items_in(what, situation)) and items.numbers and what.has("[号#]"):
        return [PlainRequest("get", items=items, stands_alone=False)]
    query = _in_category(what, situation) or query_of(what)
    return [PlainRequest("find", query, stands_alone=False)] if query else []


def _in_category(what: Sentence, situation: Situation) -> str:
    """The query for 报销里的发票."""
    match = what.match("(?P<name>.+?)(?:(?:分类|文件夹)[里下中]?|[里下中])面?的?(?P<rest>.*)")
    if not match or match["name"].typed not in situation.categories:
        return ""
    return f"{query_of(match['rest'])} @{match['name'].typed.replace(' ', '')}".strip()


FAMILY = Family((similar, overview, send_text, send, find), "找|搜|发给?我", "找一下上个月的发票")
