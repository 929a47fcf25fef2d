"""Whether a short text, a memo or a line of the memory, is about what a question asks."""

import re

from kairos.text.folding import fold

ENOUGH = 0.5
"""The `fit` from which a text answers the question."""
_MOST_TERMS = 40
_QUESTION_WORDS = re.compile(
    "什么时候|什么|多少|哪[里儿个天一]?|几[号点楼层]?|怎么|是不是|来着|请问|告诉我?|帮我|一下|之前|上次|记[得过的]|存[过的]"
    "|便签|[这那]个|[我你咱]们?|[的了吗呢吧啊呀嘛是在谁啥叫]"
)
_RUN = re.compile(r"[一-鿿]+|[^\W_一-鿿]+")
_GENERIC = re.compile("密码|号码|电话|手机号?|地址|时间|日期|生日|名字|位置|号")


def terms(question: str) -> list[str]:
    """Its words, with Chinese as pairs of characters."""
    found = [term for run in _runs(question) for term in _pairs(run)]
    return list(dict.fromkeys(found))[:_MOST_TERMS]


def fit(question: str, text: str) -> float:
    """The share of the question's subject that the text holds. 密码 alone does not answer 邮箱密码."""
    text = "".join(_RUN.findall(fold(text)))
    runs = _runs(question)
    particular = [piece for run in runs for piece in _GENERIC.split(run) if piece]
    if not runs or (particular and not any(term in text for run in particular for term in _pairs(run))):
        return 0.0
    return sum(_covered(run, text) for run in runs) / sum(map(_weight, runs))


def _runs(question: str) -> list[str]:
    return _RUN.findall(_QUESTION_WORDS.sub(" ", fold(question[:500]).replace("-", "")))


def _pairs(run: str) -> list[str]:
    return [run] if run.isascii() or len(run) == 1 else [run[at : at + 2] for at in range(len(run) - 1)]


def _weight(run: str) -> int:
    """A Latin word or a number counts as a Chinese word of two characters."""
    return 2 if run.isascii() else len(run)


def _covered(run: str, text: str) -> int:
    if run.isascii() or len(run) == 1:
        return _weight(run) * (run in text)
    return len({at + step for at, pair in enumerate(_pairs(run)) if pair in text for step in (0, 1)})
