"""From words about items, memos and the memory to their requests."""

import re
from dataclasses import replace

from kairos.agenda import Todo
from kairos.agenda import actions as planning
from kairos.archive import Item, actions, finding
from kairos.archive.kinds.memo import MEMO
from kairos.archive.rule_sentences import category_in, read_rules
from kairos.errors import Refusal
from kairos.facts.actions import look_up
from kairos.memory import Part
from kairos.memory import actions as remembering
from kairos.plain import actions as texts
from kairos.plain import entries
from kairos.plain.agenda import cancelling
from kairos.plain.parse import ASKS, Parse, Step
from kairos.plain.pointing import items_in, query_of
from kairos.plain.scene import Items, Scene
from kairos.plain.sounds import sound, spoken_of
from kairos.privacy.secrets import holds_credential
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.sentence import Sentence
from kairos.text.terms import coverage, gist, squeezed

LONGEST_NEW_CATEGORY = 6
"""With no commas, more than this is likely a name that runs into the next clause."""
_HENCEFORTH = "以后|今后|往后|之后|下[次回趟]|再有|从现在|凡是|只要|如果|要是|一律|自动|遇到"
_REMOVING = "[删清关停撤扔丢废别不甭没拿移划]|取消|去[掉除了]|算了|干掉|del|回收站"
_PRONOUN = regex("(?:刚才|刚刚?|上面)?说?的?(?:它|[这那][个条](?:规则|记忆)?)?先?")


def pointed_at(
    parse: Parse, scene: Scene, *, several: bool = False, surely: bool = False
) -> list[int] | None:
    """The items that the slot `thing` means, or with none, those in view."""
    if not (words := parse["thing"]):
        if not surely and parse["why"] and (named := _titled(parse["why"], scene, 0.9)):
            return named  # 酒店发票是我老公的，标题改成…
        is_in_view = scene.topic == "items" and not (parse.run_in or parse.unknown[1:])
        return scene.numbers(Items(in_view=None if several else 1)) if is_in_view else None
    if (last := parse.each("thing")[-1]) != words and not items_in(words, scene) and items_in(last, scene):
        words = last if "，" in words else words  # 3号门换了，把便签1…
    names = [words] if re.search("[0-9#]", words) else re.split("(?<=..)(?:[和跟、]|还有)(?=..)", words)
    found = [[] if surely else _titled(each, scene) for each in names]
    if len(names) > 1 and all(found) and len({each[0] for each in found}) > 1:
        return [each[0] for each in found]
    try:
        if items := items_in(words, scene):
            return scene.numbers(items)
    except Refusal:
        if not (len(found) == 1 and found[0]):
            raise
    return found[0] if len(found) == 1 else None


def _titled(words: str, scene: Scene, least: float = 0.5) -> list[int]:
    """The one item whose title shares the most with the words, if that is much of either."""
    query = query_of(Sentence.of(words))[0]
    if len(query) < 2 or re.search("[0-9]号|#", words):
        return []
    near = (*scene.archive.browse(), *holding(query, scene))
    best = spoken_of(query, titles := {each.id: each.title for each in near})
    title, query = sound(titles[best[0]] if len(best) == 1 else ""), sound(query)
    return best if title and max(coverage(query, title), coverage(title, query)) >= least else []


def holding(text: str, scene: Scene) -> list[Item]:
    """The items that hold a part of it."""
    return _holding(sorted(each for each in gist(text) if each[1:]), scene)


def _holding(words: list[str], scene: Scene) -> list[Item]:
    """From the index alone, since a full search may wait for sight or for an embedding model."""
    numbers = scene.archive.exact_search.holding([[each] for each in words[:12]], 20) if words else []
    return scene.archive.originals.kept(numbers)


def headings(ids: list[int], scene: Scene) -> str:
    return "、".join(scene.archive.get(each).heading for each in ids[:5]) + f"等 {len(ids)} 项" * (
        len(ids) > 5
    )


def memo(parse: Parse, scene: Scene) -> Step | None:
    return keeping(parse["text"], parse.text, scene) if len(parse["text"]) != 1 else None


def keeping(text: str, request: str, scene: Scene) -> Step:
    """`request` holds the words that ask, which may point at another message."""
    means_previous = re.search("上面|刚才|[这那]一?[段条句]", request) and not re.search("下面|以下", request)
    if text := text or scene.quoted or (scene.previous if means_previous else ""):
        return Step([actions.add_memo(text=text)], f"要记下“{text[:40]}”吗？")
    if scene.topic == "items":
        raise Refusal(f"已经存好了：{headings(scene.numbers(Items(in_view=None)), scene)}")
    raise Refusal("要记什么？请连内容一起发，比如：记一下：车位 B2-117")


def append_memo(parse: Parse, scene: Scene) -> Step | None:
    if not parse["text"] or not (ids := pointed_at(parse, scene)):
        return None
    if scene.archive.get(ids[0]).file_kind is not MEMO:
        return Step([actions.annotate(id=ids, note=parse["text"])])
    return Step([actions.append_memo(id=ids, text=parse["text"])])


def describe(parse: Parse, scene: Scene) -> Step | None:
    if not (scene.topic == "items" and scene.is_fresh and parse["text"]) or ASKS.search(parse.text):
        return None
    ids = scene.numbers(Items(in_view=None if re.search("这[些两几]", parse.text) else 1))
    subject = re.match("(.{2,}?[这那][张个份].*?)是", parse.text)  # 盒马那张小票是… names its own.
    if subject and {*_titled(subject[1], scene)} - {*ids}:
        return None
    question = f"“{parse['text']}”说的是 {headings(ids, scene)} 吗？"
    return Step([texts.describe(ids=ids, text=parse["text"])], question, is_grounded=True)


def find(parse: Parse, scene: Scene) -> Step | None:
    if not (words := parse["query"]):
        return None
    if (
        (items := items_in(words, scene))
        and not (items.query or items.period)
        and re.search("[号#张]", words)
    ):
        return Step([finding.send_items(ids=scene.numbers(items))])
    named = _titled(words, scene, 1) if re.search("[发传]给?我", parse.text) else []
    if named and fold(scene.archive.get(named[0]).title) == fold(words):
        return Step([finding.send_items(ids=named)], is_grounded=True)
    within = re.fullmatch("(.+?)(?:(?:分类|文件夹)[里下中]?|[里下中])面?的?(.*)", words)
    category = within[1] if within and within[1] in scene.archive.catalog.choices() else ""
    query, period = query_of(Sentence.of(within[2] if within and category else words))
    if query and not _holding(query.split(), scene):
        if ids := _titled(words, scene):
            query = scene.archive.get(ids[0]).title  # It only sounds like the title.
        elif _remembered(query, scene):
            return Step([look_up(question=query)])
    if not query and re.search("[照相]片", words):
        category = "照片"
    return Step([finding.find(query=query, category=category, since=period, until=period)])


def similar(parse: Parse, scene: Scene) -> Step | None:
    ids = re.search("[找看有搜]|的", parse.text) and pointed_at(parse, scene)
    return Step([finding.similar(id=ids)]) if ids else None


def send_items(parse: Parse, scene: Scene) -> Step | None:
    if (items := items_in(parse["thing"], scene)) and (items.query or items.period) and not items.latest:
        return Step([finding.find(query=items.query, since=items.period, until=items.period)])
    return Step([finding.send_items(ids=ids)]) if (ids := pointed_at(parse, scene, several=True)) else None


def move(parse: Parse, scene: Scene) -> Step | None:
    choices = {fold(each): each for each in scene.archive.catalog.choices()}
    # Of several, as in 不是报销，是出行, the last that exists.
    said = sorted((each.rstrip("这那") for each in parse.each("category")), key=lambda e: fold(e) in choices)
    named = category_in(Sentence.of(words := ["", *said][-1]))
    category = choices.get(fold(words)) or (named and choices.get(fold(named[0]), named[0]))
    if category and not parse["thing"] and scene.topic == "memory":  # 还是放到编程吧, right after a rule
        return _changed_rule(category, scene)
    if not category or not (ids := pointed_at(parse, scene, several="都" in parse.text)):
        return None
    is_known = fold(category) in choices
    runs_on = any(category.startswith(each) and len(category) > len(each) + 2 for each in choices)
    is_bare = (
        not re.search("[到进入在至去成为]|分类|文件夹", parse.text) and len(category) > 2
    )  # 这张放大看看
    is_odd = len(category) < 2 or len(category.encode()) > 3 * LONGEST_NEW_CATEGORY or len(said) > 1
    is_doubtful = not is_known and (runs_on or is_bare or is_odd)
    question = f"要把 {headings(ids, scene)} 移到【{category}】吗？"
    request = actions.delete(ids=ids) if category == "回收站" else actions.move(ids=ids, category=category)
    return Step([request], question, is_known, is_doubtful or category == "回收站")


def retitle(parse: Parse, scene: Scene) -> Step | None:
    title, name = parse["title"].strip('“”"「」'), parse["thing"]
    if not title:
        return None
    if entries.NOUN.search(fold(name)) or (scene.entry and _PRONOUN.fullmatch(name)):
        entry = entries.the_one(name, entries.named(name, scene), scene)
        edit = planning.edit_todo if isinstance(entry, Todo) else planning.edit_reminder
        return Step(
            [edit(id=entry.id, text=title)], f"要把{entries.described(entry, scene)} 改成“{title}”吗？"
        )
    if name in scene.archive.categories():
        return Step([actions.rename_category(old=name, new=title)])
    if not (ids := pointed_at(parse, scene)):
        return None
    question = f"要把 {headings(ids, scene)} 改名为《{title}》吗？"
    return Step(
        [actions.retitle(id=ids, title=title)], question, is_doubtful=bool(re.search("[，,。；;]", title))
    )


def remove(parse: Parse, scene: Scene) -> Step | None:
    """What is removed goes by its name, and with a pronoun by what was last spoken of."""
    if not re.search(sound(_REMOVING), sound(parse.text)):
        return None
    name = "".join(parse.each("thing"))
    is_pronoun, is_of_agenda = (
        _PRONOUN.fullmatch(name),
        entries.NOUN.search(fold(name + parse.text)) or "提醒我" in parse.text,
    )
    if is_pronoun and scene.topic == "memory" and scene.last and not _titled(parse.text, scene, 0.3):
        return forget(parse, scene)
    several = [entries.meant(each, each, scene)[0] for each in re.split("(?<=..)[和跟、](?=..)", name)]
    if several[1:] and all(len(each) == 1 for each in several):
        return cancelling(list(dict.fromkeys(each[0] for each in several)), "", scene, 0.9)
    found, fit = entries.meant(
        name or (noun[0] if (noun := entries.NOUN.search(fold(parse.text))) else ""), parse.text, scene
    )
    if re.search("截止|期限", parse.text) and len(found) == 1 and isinstance(found[0], Todo):
        return Step([planning.edit_todo(id=found[0].id, when="无")], "要去掉它的截止时间吗？", True)
    if is_pronoun and not (scene.entry or is_of_agenda or fit < 1):
        found = []
    if not is_of_agenda and not (found and (re.search("取消|关|停", parse.text) or (fit < 1 and is_pronoun))):
        try:
            ids, refusal = pointed_at(parse, scene, several="都" in parse.text, surely=True), None
        except Refusal as error:
            ids, refusal = None, error
        # A reason may say better what is meant than the pronoun does.
        spoken_of = _titled(parse.text, scene, 0.3) if is_pronoun or not (ids or found) else []
        guessed = (not ids and not refusal and not found and pointed_at(parse, scene)) or spoken_of
        if chosen := guessed or ids:
            if re.search("彻底|永久", parse.text):  # It names them, and asks for a yes by itself.
                return Step([actions.erase(ids=ids or chosen)], is_grounded=True)
            return Step(
                [actions.delete(ids=chosen)], f"要删除 {headings(chosen, scene)} 吗？", True, chosen != ids
            )
        if refusal and not found:
            raise refusal
    if "待办" in parse.text:
        found = [each for each in found if isinstance(each, Todo)]
    if found and (entries.EVERY.search(name) or (is_of_agenda and "都" in parse.text and not parse["why"])):
        return cancelling(found, name, scene, fit)
    if found or is_of_agenda:
        return cancelling([entries.the_one(name, found, scene)], name, scene, fit)
    if line := _remembered(name, scene):
        return Step([remembering.forget(text=line)], f"要忘掉“{line}”吗？", True, True)
    if re.search("^.?$|[这那][张个份]|它", name) and scene.topic == "items":
        ids = scene.numbers(Items())
        return Step([actions.delete(ids=ids)], f"要删除 {headings(ids, scene)} 吗？", is_doubtful=True)
    if re.search("删", parse.text):
        raise Refusal(f"没找到“{name[:20]}”，什么都没删。" if not is_pronoun else "要删哪一个？请带上编号。")
    return None


def likewise(parse: Parse, scene: Scene) -> Step | None:
    """滴滴那张也是 repeats the last change of items."""
    last = scene.last
    if not (last and last.action.changes and "ids" in last.arguments and scene.topic == "items"):
        return None
    if not parse["thing"] or not (ids := pointed_at(parse, scene, several=True)) or {*ids} & {*scene.about}:
        return None
    request = replace(last, arguments={**last.arguments, "ids": ids})
    return Step([request], is_grounded=True, is_doubtful=last.action is actions.delete)


def restore(parse: Parse, scene: Scene) -> Step | None:
    if not re.search("[0-9号]", parse["thing"]) and scene.last and scene.last_change == "delete":
        deleted = [
            each for each in scene.about if scene.topic == "items" and scene.archive.get(each).deleted_at
        ]
        return Step([actions.restore(ids=deleted)], is_grounded=True) if deleted else None
    ids = pointed_at(parse, scene, several=True) if parse["thing"] else None
    return Step([actions.restore(ids=ids)]) if ids else None


def rename_category(parse: Parse, scene: Scene) -> Step | None:
    is_known = parse["old"] in scene.archive.categories() and parse["new"]
    return (
        Step([actions.rename_category(old=parse["old"], new=parse["new"])], is_grounded=True)
        if is_known
        else None
    )


def remember(parse: Parse, scene: Scene) -> Step | None:
    if not (text := parse["text"]):
        return None
    if holds_credential(text):  # The memory is in every prompt.
        return keeping(text, "", scene)
    return Step([remembering.remember(text=text)], f"要记住“{text}”吗？")


def instruct(parse: Parse, scene: Scene) -> Step | None:
    """A standing instruction that is no filing rule."""
    text = _own_words(parse)
    return Step([remembering.remember(text=text)], f"要记住“{text}”吗？", uses_all=True)


def rule(parse: Parse, scene: Scene) -> Step | None:
    subject, category = parse["thing"], parse["category"]
    if not category and len(things := parse.each("thing")) == 2:
        subject, category = things
    if re.fullmatch("[这那](?:个|里|儿|边)?(?:分类|文件夹)?", category) and scene.topic == "items":
        category = scene.archive.get(scene.numbers(Items())[0]).category
    if not (subject and category and category_in(Sentence.of(category))):
        return None
    if re.match("[这那][种类样]", subject):
        raise Refusal("“这种”我认不出来。请说出是哪一类，比如：以后发票放到报销")
    # In the owner's own words, if the classifier can follow those.
    said = _own_words(parse)
    text = (
        said
        if [each.category for each in read_rules(said)][:1] == [category]
        else f"以后{subject}放到{category}"
    )
    is_a_sort = re.match("[^把将刚天周月这那]*(?:照片?|截图|的)[都放归]", parse.text)
    is_doubtful = not ((is_a_sort and not _names_items(parse, scene)) or re.search(_HENCEFORTH, parse.text))
    if is_doubtful and _names_items(parse, scene):
        return None
    return Step(
        [remembering.remember(text=text)],
        f"以后{subject}都放到【{category}】吗？",
        is_doubtful=is_doubtful,
        uses_all=text == said,
    )


def _own_words(parse: Parse) -> str:
    return re.sub(r"^记住\W*", "", Sentence.of(parse.text).trimmed().typed)


def _names_items(parse: Parse, scene: Scene) -> bool:
    try:
        return bool(pointed_at(parse, scene))
    except Refusal:
        return False


def forget(parse: Parse, scene: Scene) -> Step | None:
    text = "" if _PRONOUN.fullmatch(parse["text"]) else parse["text"]
    if not text and scene.topic == "memory" and scene.last:
        text = scene.last.arguments.get("text", "")
    if not (line := _remembered(text, scene)):
        return Step([remembering.forget(text=text)], f"要忘掉“{text}”吗？") if text else None
    is_quoted = squeezed(text) in squeezed(line)
    return Step(
        [remembering.forget(text=text if is_quoted else line)], f"要忘掉“{line}”吗？", True, not is_quoted
    )


def _remembered(words: str, scene: Scene) -> str:
    lines = [each.text for part in (Part.CORE, Part.PROFILE) for each in scene.memory.entries(part)]
    best = spoken_of(words, dict(zip(lines, lines, strict=True)))
    return best[0] if len(best) == 1 else ""


def ask(parse: Parse, scene: Scene) -> Step | None:
    """A clause that was taken for a remark may still name the thing, so it goes only if no answer has it."""
    clauses = re.split("[，,。！!]", parse.text)
    own = "，".join(each for each in clauses if len(each) > 3 and each.strip() not in parse["why"])
    questions = [Sentence.of(each).trimmed().typed for each in dict.fromkeys([parse.text, own]) if each]
    answered = next((each for each in questions if not scene.facts.answer(each).words), "")
    return Step([look_up(question=answered or questions[-1])], is_grounded=bool(answered))


def _changed_rule(category: str, scene: Scene) -> Step | None:
    line = scene.last.arguments.get("text", "") if scene.last else ""
    if len(rules := read_rules(line)) != 1:
        return None
    before, _, after = line.rpartition(rules[0].category)
    return Step([remembering.remember(text=before + category + after)], is_grounded=True)
