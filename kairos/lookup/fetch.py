"""Reads a web page. An address can carry data out, so outside text must not choose one unasked."""

import re
import unicodedata
from urllib.parse import unquote

from kairos.errors import Refusal
from kairos.lookup.web_search import WebSearch
from kairos.reading.fetch import fetch_page
from kairos.tools.outputs import visible
from kairos.tools.registry import Call, Foreign, tool

LONGEST_ADDRESS = 2000
LONGEST_PAGE = 12_000

_SCHEME = "(?i:https?://)"
_BEFORE = r"(?<![a-zA-Z0-9_./@=%-])"
# The owner's address ends where an address cannot go on, or at the punctuation that ends a sentence.
_AFTER = r"""/?(?:#[!-~]*)?(?=[.,;:!?)\]>"']*(?:[^!-~]|$))"""


def _address(url: str) -> str:
    url = url.strip()
    if len(url) > LONGEST_ADDRESS:
        raise Refusal(f"链接太长（上限 {LONGEST_ADDRESS} 字），没有打开。")
    if not url or visible(url) != url or "\n" in url:
        raise Refusal("链接的格式不对，请检查一下。")
    if "://" in url and not re.match(_SCHEME, url):
        raise Refusal("只能打开 http 或 https 开头的链接。")
    return url if "://" in url else f"https://{url}"


def _is_given(address: str, words: str) -> bool:
    """The whole address and nothing less: a part of the owner's, or theirs with more, is another one."""
    host, rest = re.findall("://([^/?#]*)([^#]*)", address)[0]
    paths = "|".join(re.escape(each.removesuffix("/")) for each in (rest, _readable(rest)))
    pattern = f"{_BEFORE}{_SCHEME}?(?i:{re.escape(host)})(?:{paths}){_AFTER}"
    return any(re.search(pattern, each) for each in (words, unicodedata.normalize("NFKC", words)))


def _readable(path: str) -> str:
    """A model may percent-encode the Chinese that the owner typed."""
    return re.sub("(?:%[89a-fA-F][0-9a-fA-F])+", lambda found: unquote(found[0]), path)


def _fetching(search: WebSearch | None, call: Call, url: str) -> str | None:
    address = _address(url)
    is_doubtful = call.tainted or (search and search.gate.stops([address, unquote(address)]))
    if is_doubtful and not _is_given(address, call.all_words) and not (search and search.returned(address)):
        return f"打开这个网址（它不是你发来的）：\n{address}"
    return None


@tool(approval=_fetching, secrets="keep")
def fetch_url(url: str) -> Foreign:
    """读一个公开网页的正文。"""
    page = fetch_page(_address(url))
    left = len(page.text) - LONGEST_PAGE
    more = f"\n（后面还有 {left} 字没有显示）" if left > 0 else ""
    return Foreign(f"{page.title}\n{page.url}\n\n{page.text[:LONGEST_PAGE]}{more}".strip())
