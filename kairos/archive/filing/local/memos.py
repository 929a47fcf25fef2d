"""A memo's category and title, which no model chooses."""

import re

from kairos.archive.filing.local import categories
from kairos.archive.filing.local.titles import first_message, is_a_chat
from kairos.archive.storage.names import one_line
from kairos.privacy import secrets
from kairos.reading.content import Content
from kairos.text.patterns import regex

MEMO_CATEGORY = "便签"
SECRET_MEMO = "保密便签"
_LONGEST_TITLE = 24
_KINDS = {categories.TRAVEL, categories.BILL, *categories.PAPERS} - {categories.IDENTITY}
_PLAIN = 1.0
_ADDRESSING = regex(r"(?:^|(?<=】))(?:@所有人 ?|(?:尊敬的|亲爱的|各位)\w{1,8}[，,：:！]|\w{2,5}[，,](?=您))+")
_BETWEEN_WORDS = "(?:(?<![已将关由对现存目])[的于在已将请（(、：]|(?<=[^!-~年月点])[0-9A-Za-z])"


def kind_of(reading: Content) -> str:
    """For a forwarded text: the starter category that a picture of it would get, if that is plain."""
    fits = categories.scores(reading)
    best = categories.likeliest(fits)
    return best if best in _KINDS and fits[best] >= _PLAIN else MEMO_CATEGORY


def memo_title(text: str) -> str:
    """Its first words. Titles reach prompts and pushes, so a secret's only says what it is for."""
    if secrets.holds_secret(text):
        return secrets.name_of(text)[:_LONGEST_TITLE] or SECRET_MEMO
    text = (is_a_chat(text[:2000]) and first_message(text)) or text
    lines = (one_line(each, 200).strip("#*>-·•：: ") for each in _ADDRESSING.sub("", text[:2000]).split("\n"))
    first = re.split("[。；！？]", next(filter(None, lines), ""))[0]
    if len(first) > _LONGEST_TITLE:
        whole_clauses = re.match(f"(.{{4,{_LONGEST_TITLE}}})[，, ]", first)
        whole = whole_clauses or re.match(f"(.{{8,{_LONGEST_TITLE}}}){_BETWEEN_WORDS}", first)
        first = whole[1] if whole else first[: _LONGEST_TITLE - 1] + "…"
    return first or MEMO_CATEGORY
