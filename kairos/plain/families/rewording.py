"""A new text for a reminder or a todo, which keeps its time."""

from kairos.plain import intent
from kairos.plain.naming import named, which
from kairos.plain.request import Family, PlainRequest, Situation
from kairos.text.sentence import Sentence

_HOW = "的?(?:内容|文字|名字|名称|标题)(?:帮我|给我)?(?:修?改|换)一?下?[成为](?P<new>.+)"


def reword(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    for kind, noun in (("reminder", "提醒"), ("todo", "待办")):
        match = sentence.match(
            f"[把将]?{noun}(?P<name>#?[0-9]+号?){_HOW}", f"[把将]?(?P<name>.*?){noun}{_HOW}"
        )
        if not match or match["new"].has(f"^(?:{intent.QUESTION_WORD})|了$"):
            continue
        if match["name"].has(f"^我?(?:已经|别|不要|不用)|{intent.PERSON}(?:把|已经|说)|提醒我"):
            continue
        if len(found := named(match["name"], kind, situation)) != 1:
            return which(found, kind, f"把{noun}{{}}的内容改成交水电费")
        text = f"#{found[0].id} 内容：{match['new'].typed}"
        command, text = ("todo", f"change {text}") if kind == "todo" else ("change", text)
        return [PlainRequest(command, text, kind)]
    return []


FAMILY = Family((reword,), "(?!)", "")
