"""Whether a message or an episode states a given fact, as opposed to sharing words with it.

A clause states a fact if it holds the fact's content words in a row, and says them of the same person.
Where the wording leaves that in doubt the answer is no, since a yes removes the text.
"""

import re
from collections.abc import Iterator, Sequence

from kairos.memory import statements
from kairos.text.folding import fold
from kairos.text.patterns import regex

LONGEST_TEXT = 4000
"""Only this much of a message is read."""

_OWNER = r"主人|用户|本人|[我你您](?!们)|\b(?:i|me|my|you|your|user|owner)\b"
_SOMEONE_ELSE = regex(
    "[他她它爸妈爷奶哥姐弟妹叔姨舅猫狗]|[我你咱]们|[父母]亲|儿子|女儿|孩子|宝宝|老[婆公板师]|对象|同[事学]"
    "|朋友|室友|客户|领导|邻居|别人|对方|有人|[小老][张王李赵刘陈杨黄周吴林]|[张王李赵刘陈杨黄周吴林]总"
    r"|\b(?:he|she|they|we|his|her|their|wife|husband|son|daughter|mom|dad|friend|client)\b"
)
_FUNCTION_WORDS = (
    "以后|今后|现在|目前|已经|一直|平时|从来|一律|其实|确实|真的|比较|有点|非常|特别|严重|因为|所以|但是|而且|另外"
    "|记住|记下|记得|提到|提起|聊到|聊了|谈到|告诉|表示|得知|确认|要求|自己|这件事|分类|文件夹"
    "|[的了吗呢吧啊呀哦嘛是在对会就都也很还把将请说要]"
    r"|\b(?:a|an|the|am|is|are|to|that|said|says|also|really|always)\b"
)
_TOKEN = regex(
    rf"(?P<home>{statements.HOME}|家在|(?<![入记抓站留])住(?![院宿房址]))|(?P<place>{statements.PLACE})"
    rf"|(?P<skipped>{_OWNER}|{_FUNCTION_WORDS})|[a-z0-9]+(?:\.\d+|[+#]+)?|[^\W_]"
)
_LIVES_AT = regex(r"在(\w{2,8}?)(?:居?住|定居)(?=了|着|$)")
_DESCRIBES_SOMETHING = regex(r"的(?!事|习惯|情况|问题|规则|要求|那条|话|[了呀啊哦吧]|\W|$)")
_NEGATION = regex(r"[不没别]|\b(?:not|never|no)\b|n't")


def states(text: str, fact: str) -> bool:
    """Every clause of `fact` must be stated."""
    wanted = [words for sentence in _sentences(fact) for clause in sentence if (words := _content(clause))]
    sentences = _sentences(text[:LONGEST_TEXT])
    return bool(wanted) and all(any(_states(each, words) for each in sentences) for words in wanted)


def mentions(text: str, fact: str) -> bool:
    """Whether the fact's content words stand in the text, whoever they are said of."""
    words = _content(fold(fact))
    return bool(words) and any(_spans(fold(text[:LONGEST_TEXT]), words))


def is_about_the_owner(text: str) -> bool:
    return bool(re.match(_OWNER, fold(text))) and not is_about_someone_else(text)


def is_about_someone_else(text: str) -> bool:
    """Whether another person is its subject, as in 我妈住在宁波."""
    return _opens_with_someone_else(fold(text))


def _opens_with_someone_else(clause: str) -> bool:
    opening = next(iter(_tokens(clause)), None)
    return opening is not None and bool(_SOMEONE_ELSE.match(clause, opening.start()))


def _sentences(text: str) -> list[list[str]]:
    sentences = re.split(r"[。!?\n]|\.\s", fold(text))
    return [[_LIVES_AT.sub(r"住在\1", clause) for clause in re.split("[,;(]", each)] for each in sentences]


def _tokens(clause: str) -> list[re.Match[str]]:
    return [each for each in _TOKEN.finditer(clause) if each.lastgroup != "skipped"]


def _content(clause: str) -> list[str]:
    """The content words. All ways to say "lives in" are one word, as are all ways to say "goes into"."""
    return [each.lastgroup or each[0] for each in _tokens(clause)]


def _states(sentence: Sequence[str], words: list[str]) -> bool:
    follows_someone_else = False
    for clause in sentence:
        for start, end in _spans(clause, words):
            if _DESCRIBES_SOMETHING.match(clause, end):
                continue
            names_a_subject = bool(_SOMEONE_ELSE.match(clause, start))
            if _adds_nothing(clause[:start], follows_someone_else and not names_a_subject):
                return True
        # A clause with no subject takes that of the one before.
        if _opens_with_someone_else(clause):
            follows_someone_else = True
        elif re.search(_OWNER, clause):
            follows_someone_else = False
    return False


def _spans(clause: str, words: list[str]) -> Iterator[tuple[int, int]]:
    """Where the words stand in a row. Chinese may put the object first, as in 香菜我不吃."""
    tokens = _tokens(clause)
    content = [each.lastgroup or each[0] for each in tokens]
    if not set(words) <= set(content):
        return
    orders = [words, *(words[cut:] + words[:cut] for cut in range(2, min(len(words) - 1, 12)))]
    for first in range(len(content) - len(words) + 1):
        if content[first : first + len(words)] in orders:
            yield tokens[first].start(), tokens[first + len(words) - 1].end()


def _adds_nothing(lead: str, follows_someone_else: bool) -> bool:
    """Whether the words before a fact leave it the same fact: not denied, and not somebody else's."""
    *up_to_owner, rest = re.split(_OWNER, lead)
    if _SOMEONE_ELSE.search(rest) or _NEGATION.search(rest):
        return False
    # More unknown characters than a verb takes may be a name.
    if up_to_owner:
        return len(_tokens(rest)) <= 3
    return len(_tokens(rest)) <= 1 and not follows_someone_else
