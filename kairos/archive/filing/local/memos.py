"""A memo's category and title, which no model chooses."""

import re

from kairos.archive.storage.names import one_line
from kairos.privacy import secrets

MEMO_CATEGORY = "便签"
SECRET_MEMO = "保密便签"
_LONGEST_TITLE = 24


def memo_title(text: str) -> str:
    """Its first words. Titles reach prompts and pushes, so a secret's only says what it is for."""
    if secrets.holds_secret(text):
        return secrets.name_of(text)[:_LONGEST_TITLE] or SECRET_MEMO
    lines = (one_line(each, 200).strip("#*>-·•：: ") for each in text[:2000].split("\n"))
    first = re.split("[。；！？]", next(filter(None, lines), ""))[0]
    if len(first) > _LONGEST_TITLE:
        whole_clauses = re.match(f"(.{{4,{_LONGEST_TITLE}}})[，, ]", first)
        first = whole_clauses[1] if whole_clauses else first[:_LONGEST_TITLE]
    return first or MEMO_CATEGORY
