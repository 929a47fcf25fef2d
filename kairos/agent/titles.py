"""When the model is told the titles of what was filed.

A title may come from an image, and while it is in the prompt more needs checking or approval. So titles
wait until the owner's words may refer to one.
"""

from collections.abc import Sequence

from kairos.text.patterns import regex
from kairos.text.terms import gist

MOST_TITLES = 30

_POINTS_BACK = regex(
    r"[那哪][一两二三几]?[张份篇]|[这那哪][两二三四五几些]|的那个|哪个|第[一二三四五\d]+[张份篇]"
    r"|刚才?发|刚存|上[一面]张|\b(?:that|which) one\b"
)


def are_wanted(titles: Sequence[str], words: str) -> bool:
    if _POINTS_BACK.search(words):
        return bool(titles)
    terms = {term for term in gist(words[:500]) if len(term) > 1 and not term.isdigit()}
    return any(terms & gist(title) for title in titles)
