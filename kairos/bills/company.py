"""The company that invoices should be made out to."""

import re
from dataclasses import dataclass

from kairos.bills.fields import Fields
from kairos.bills.names import letters, likeness
from kairos.errors import Refusal
from kairos.text.folding import fold
from kairos.text.patterns import regex

LONGEST_NAME = 60
_TAX_ID = regex(r"(?<![0-9A-Za-z])(?=(?:[A-Za-z]*[0-9] ?){4})[0-9A-Za-z](?: ?[0-9A-Za-z]){7,}")
_LABEL = regex(r"(?:公司|发票)?(?:抬头|税号|纳税人识别号|统一社会信用代码)[是为:： ]*|^名称[:： ]*")
_CODE_CHARACTERS = "0123456789ABCDEFGHJKLMNPQRTUWXY"
_MISREAD = 0.9
"""From this likeness on, a name that OCR read may differ only by its mistakes."""


@dataclass(frozen=True)
class Company:
    name: str = ""
    tax_id: str = ""

    def objection_to(self, bill: Fields) -> str:
        """Why the finance department would return this invoice, or nothing. It quotes the invoice."""
        has_own_id = bool(self.tax_id) and bill.buyer_tax_id == self.tax_id
        if self.name and bill.buyer and letters(bill.buyer) != letters(self.name):
            may_be_misread = not bill.is_exact and (has_own_id or likeness(bill.buyer, self.name) >= _MISREAD)
            if not may_be_misread:
                return f"抬头是“{bill.buyer}”，不是公司的"
        if not self.tax_id or has_own_id or not bill.buyer:
            return ""
        if not bill.buyer_tax_id:
            return "没有公司的税号" if bill.is_exact else ""
        if bill.is_exact or likeness(bill.buyer_tax_id, self.tax_id) < 0.8:
            return f"税号是 {bill.buyer_tax_id}，不是公司的"
        return ""


def company_in(text: str) -> Company:
    """A name, a tax number or both, in either order and with or without their labels."""
    text = re.sub("[０-９Ａ-Ｚａ-ｚ]", lambda each: fold(each[0]), text[:300])
    found = _TAX_ID.search(text)
    tax_id = found[0].replace(" ", "").upper() if found else ""
    rest = text.replace(found[0], " ") if found else text
    name = " ".join(_LABEL.sub(lambda each: "公司" * _ends_a_name(each), rest).split()).strip(
        " ,，。;；:：、“”"
    )
    if found and not _is_tax_id(tax_id):
        raise Refusal(f"税号 {tax_id[:30]} 不对（应是 18 位，最后一位是校验码），没有改。请核对后再发。")
    if (
        len(name) > LONGEST_NAME
        or re.search("[，。;；]|(?<![ -~]),|,(?![ -~])", name)
        or not (tax_id or len(name) > 1)
    ):
        raise Refusal("没看懂公司抬头，没有改。比如：公司抬头是某某有限公司，税号 91…")
    return Company(name, tax_id)


def _ends_a_name(label: re.Match[str]) -> bool:
    """In 某某有限公司税号…, 公司 belongs to the name and not to the label."""
    return label[0].startswith("公司") and label.string[: label.start()][-1:].isalpha()


def _is_tax_id(text: str) -> bool:
    """A unified social credit code (GB 32100) with its check character, or one of the older lengths."""
    if len(text) != 18:
        return len(text) in (15, 20)
    if not set(text) <= set(_CODE_CHARACTERS):
        return False
    weighted = sum(_CODE_CHARACTERS.index(each) * 3**position for position, each in enumerate(text[:17]))
    return text[17] == _CODE_CHARACTERS[-weighted % 31]
