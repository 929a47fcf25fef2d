"""Adding and listing todos, and finishing, changing or dropping one."""

import re

from kairos.agenda.sentences.subjects import ACTION
from kairos.plain import intent, times
from kairos.plain.naming import named, says_it_is_done, which
from kairos.plain.request import AgendaEntry, Family, PlainRequest, Situation, ask
from kairos.text.sentence import Sentence
from kairos.when.future import PUNCTUATION
from kairos.when.numerals import number

_TODO = "(?:待办|代办|todo|to-do)(?:事项|清单|列表| ?list)?"
_ADD = "(?:添加|新增|新建|增加|创建|记录|[加记添建写列来设])(?:一下|上|入)?一?[个条项笔下]?新?的?"
_SHOW = "(?:看一?[下眼]|看看|查看|查一?下|查查|列一?下|列出|显示|打开|说说|告诉我|发我?|看)"
_ANY = "(?:都|还)?(?:有|剩)些?(?:什么|啥|哪些|几[个条]|多少|没有)"
_DONE = "(?:已经?|都)?(?:做完|做好|办完|办好|弄完|弄好|搞定|完成|搞完|干完|done)[了啦]?"
_TICK = "(?:(?:标记|标|设|改)[为成]?已?完成|[划勾]掉|打个?勾)了?"
_MOVED_TO = "(?:改|挪|推迟|延期?|调)[到成为至]"
_DROP = "(?:删掉|删除|删了|去掉|取消|移除|不要了|不做了|不用做?了)[掉了]?"
_SEPARATORS = (
    r"(?:^|(?<=[ ，,；;。]))[(（]?[1-9][.．、)）](?![0-9])",
    "[、，,；;。]",
    "[；;。]",
    "[，,；;。]",
    f"[、，,；;。]|(?:和|还有|以及)(?={ACTION})",
    "[、，,；;。 ]",
)
"""The last two are guesses, which only a stated count can confirm."""
_LIST_WORDS = "^(?:还有|然后|以及|另外)?(?:(?:另?一[个条]|第?[一二三四五][个条]?)是)?"


def listing(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    whose = "(?:我的?|现在|目前|所有|全部|当前|的)*"

    def asks_for(noun: str) -> bool:
        return bool(
            sentence.match(
                (
                    f"{_SHOW}?{whose}{noun}(?:列表|清单)?(?:里面?)?"
                    f"(?:{_ANY}|给我看(?:看|一?下)|发我|看一?下|看看|列一?下|是什么)?呢?"
                ),
                (
                    f"{_SHOW}?{whose}(?:{_ANY}|都?[设定][了过]?(?:什么|啥|哪些|几个)|还?有(?=.*吗)){noun}"
                    "(?:没做完?|没完成)?[呢吗]?"
                ),
            )
        )

    if asks_for(_TODO) or sentence.match(
        f"{whose}{_ANY}(?:事情?|活儿?)?(?:没|要|没有)(?:做|办|干|完成)完?的?呢?"
    ):
        return [PlainRequest("todo", stands_alone=False)]
    if asks_for("(?:提醒|闹钟)(?:事项)?"):
        return [PlainRequest("reminders", stands_alone=False)]
    plans = f"(?:安排|日程|计划|事情?|事儿|任务|提醒|{_TODO}|要做的事?)"
    match = sentence.match(
        f"{_SHOW}?我?(?P<day>.{{0,8}}?)我?(?:{_ANY}|有(?=.*吗)){plans}(?:要做|要办|没做)?[呢吗没]?有?",
        (
            f"{_SHOW}?我?的?(?P<day>.{{0,8}}?)(?:的?(?:安排|日程|简报|{_TODO})|的提醒)"
            f"(?:是什么|是啥|{_ANY}|怎么样|发我)?呢?"
        ),
        f"{_SHOW}?我?(?P<day>.{{2,6}}?)我?(?:都|还)?(?:要|得|该)[做干]些?(?:什么|啥|嘛)呢?",
    )
    if not match or sentence.match("有(?:什么|啥)?事.*|安排"):
        return []
    day = match["day"]
    if day.match("今[天日晚早]儿?(?:[上下]午|晚上)?|[上下]午|晚上") or (
        sentence.has("简报") and not day.words
    ):
        return [PlainRequest("brief", stands_alone=False)]
    if times.is_one_day_or_stretch(day):
        return [PlainRequest("reminders", day.typed, stands_alone=False)]
    if sentence.has("简报"):
        return [PlainRequest("brief", stands_alone=False)] if len(day.words) < 5 else []
    if day.match("|最近|接下来|这几天") or times.is_only_time(day):
        return [PlainRequest("reminders", stands_alone=False), PlainRequest("todo", stands_alone=False)]
    return []


def add(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"(?:{_ADD}|我有一?[个条]){_TODO}[啊哈吧呀]?(?:就是|内容是|是|叫)?(?:那个)?(?P<text>.*)",
        "(?:添加|新增|新建|[加记建]一?[个条件])(?:任务|事情?儿?)[啊哈吧呀]?(?P<text>.+)",
        "把(?P<text>.+?)[加记列][到进]我?的?(?:任务)?(?:清单|列表)里?",
        f"[在往给]?我?的?{_TODO}(?:里面?|上|中)?(?:帮我|再|给我)*{_ADD}(?P<text>.*)",
        (
            "[把将]?(?P<text>.+?)(?:这件?事|这个)?(?:帮我|给我|你|也|先|麻烦)*(?:添加|[加记放写列存])"
            f"(?:[到进入在成为个]|一[个条下])?我?的?{_TODO}(?:里面?|上|中)?去?"
        ),
        f"{_ADD}(?P<text>.+?)(?:的|到){_TODO}里?",
    )
    if not match and (match := sentence.match(f"{_TODO}(?P<text>.+)")):
        is_a_heading = len(sentence.words) - len(match["text"].words) in sentence.pauses()
        if not (is_a_heading or match["text"].words.startswith(" ")) or match["text"].has(
            "^#?[0-9]+(?:号|$)"
        ):
            return []
    if not match:
        return []
    text = match["text"]
    if text.has(
        f"^(?:了|的|太|真|好[难麻多])|(?:{intent.QUESTION_WORD})(?:弄|用|加|操作)?$|^(?:怎么|如何)|"
        f"(?:没|不用|不要|别|已经|{intent.PERSON}[让叫]我)$"
    ):
        return []
    if not text.words or text.match("[这那][个条]?|它"):
        return ask("待办写什么？比如：加个待办 买猫粮", "todo", takes_more=True)
    return [PlainRequest("todo", f"add {text.typed}", "todo", takes_more=True)]


def add_several(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    """The list is cut at the first kind of separator that gives as many todos as were announced."""
    match = sentence.match(
        f"(?:添加|新增|新建|[加记建])(?P<count>[两二三四五六七八九2-9几])[个条项]{_TODO}(?P<texts>.+)"
    )
    if not match:
        return []
    count = match["count"].words
    for separator in _SEPARATORS[:-2] if count == "几" else _SEPARATORS:
        pieces = re.split(separator, match["texts"].typed)
        texts = [text for each in pieces if (text := re.sub(_LIST_WORDS, "", each.strip(PUNCTUATION)))]
        is_all = len(texts) > 1 if count == "几" else len(texts) == number(count)
        if is_all and not any(times.is_only_time(Sentence.of(each)) for each in texts):
            return [PlainRequest("todo", f"add {each}", "todo", takes_more=True) for each in texts]
    question = "分不清是哪几条，所以还没有记。请用顿号隔开，比如：加两个待办：买猫粮、交水费"
    return ask(question, "todo", takes_more=True)


def close(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    for verb, before, after in (
        ("done", "(?:完成|做完|[划勾]掉)了?", f"(?:{_DONE}|{_TICK})"),
        ("delete", _DROP, _DROP),
    ):
        match = sentence.match(
            f"{before}{_TODO}(?:里面?的?)?(?P<name>.+)",
            f"{before}(?P<name>.*?){_TODO}",
            f"把?{_TODO}(?:里面?的?)?(?P<name>.+?)(?:给我?|帮我|我)?{after}",
            f"把?(?P<name>.*?)从?{_TODO}(?:里面?|中)?(?:给我?|帮我|我)?{after}",
        )
        if match and not match["name"].has(
            f"^(?:今天|终于|总算|所有|全部|{intent.PERSON}(?:把|已经))|[没不]$"
        ):
            found = named(match["name"], "todo", situation)
            if len(found) != 1:
                return which(found, "todo", "完成待办{}" if verb == "done" else "删掉待办{}")
            return [_closing(verb, found[0])]
    if situation.topic == "todo" and situation.entry and sentence.match(f"把?(?:它|[这那][个条]){_DROP}"):
        return [_closing("delete", situation.entry)]
    return []


def report(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    """猫粮买好了, which says that a todo or a reminder that has rung is done."""
    entries = [each for each in situation.agenda if each.kind == "todo" or each.has_rung or each.is_put_off]
    found: list[AgendaEntry] = []
    if match := sentence.match(
        f"把?(?P<name>.{{2,}}?)我?(?:{_DONE}|{_TICK})", "(?:完成|[划勾]掉)了?(?P<name>.+)"
    ):
        found = [each for kind in ("todo", "reminder") for each in named(match["name"], kind, situation)]
        found = [each for each in found if each in entries and not times.is_only_time(match["name"])]
    if not found and sentence.has("[了啦]$|^我?已"):
        words = "".join(each for each in sentence.words if each not in "我已经刚才都把完好过掉到了啦")
        found = [
            each
            for each in entries
            if says_it_is_done(words, each) and (len(words) > 1 or each.has_rung or each == situation.put_off)
        ]
    if situation.ringing in found and situation.ringing:
        found = [situation.ringing]
    if len(found) > 1:
        return ask("是哪一件做完了？请带上编号，比如：完成待办1，或者：完成提醒1")
    return [_closing("done", each) for each in found]


def change(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    to = f"的?(?:截止)?(?:时间|日期)?{_MOVED_TO}(?P<new>.+)"
    match = sentence.match(f"把?{_TODO}(?P<name>.+?){to}", f"把?(?P<name>.*?){_TODO}{to}")
    if not match and situation.topic == "todo":
        match = sentence.match(f"(?:还是|把?它|把?[这那][个条])?{to}")
    if not match or match["new"].has("了$"):
        return []
    if len(found := named(match["name"], "todo", situation)) != 1:
        return which(found, "todo", "把待办{}改到后天")
    return [PlainRequest("todo", f"change {found[0].id} {match['new'].typed}", "todo")]


def change_by_name(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    """把交材料改到周五 does not say 待办, so it counts only if that name is one todo's and no reminder's."""
    due = "的?截止(?:时间|日期)"
    match = sentence.match(
        f"把?(?:{_TODO})?(?P<name>.+?){due}(?:去掉|删掉|取消|不要了)",
        f"把?(?P<name>.+?){due}{_MOVED_TO}(?P<new>.+)",
        f"把(?P<name>.+?)(?:的时间)?{_MOVED_TO}(?P<new>.+)",
    )
    if not match or (match["new"].words and not times.is_only_time(match["new"])):
        return []
    name, found = match["name"], named(match["name"], "todo", situation)
    may_be_another = name.match("它|[这那][个条]|[#0-9号]+") or named(name, "reminder", situation)
    if len(found) != 1 or (may_be_another and not sentence.has("截止")):
        return []
    return [PlainRequest("todo", f"change {found[0].id} {match['new'].typed or '无'}", "todo")]


def _closing(verb: str, entry: AgendaEntry) -> PlainRequest:
    return PlainRequest("todo" if entry.kind == "todo" else "remind", f"{verb} {entry.id}", entry.kind)


FAMILY = Family(
    (listing, change_by_name, close, change, add_several, add, report),
    "[待代]办|todo|安排",
    "加个待办 买猫粮",
    (add_several, add),
)
