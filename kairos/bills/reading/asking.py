"""A model's reading of a bill. Its amount is checked only by what code finds on the paper."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from kairos.bills.fields import BillKind, Fields, State, combined
from kairos.bills.money import CURRENCIES, YUAN, capitals_in, parse_amount
from kairos.bills.reading.dates import parse_date
from kairos.bills.reading.printed import LONGEST_PAGE
from kairos.bills.reading.text import BillText, as_name
from kairos.files import prompt
from kairos.llm.client import Model


class _Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    kind: str | None
    amount: str | None = None
    currency: str | None = None
    date: str | None = None
    seller: str | None = None


def with_models_answer(own: Fields | None, model: Model, text: str, tiles: Sequence[bytes]) -> Fields | None:
    """For a bill whose amount code could not check. Raises `ModelError`."""
    text = text[:LONGEST_PAGE]
    answer = model.ask_json(prompt("kairos.bills", "read"), "见图。" if tiles else text, _Answer, tiles)
    amount = parse_amount(answer.amount or "")
    if answer.kind not in list(BillKind) or amount is None:
        return own
    printed = BillText(text)
    # With no picture to look at, a figure that is not in the text was made up.
    if not tiles and f"{abs(amount):f}".rstrip("0").rstrip(".") not in printed.folded.replace(",", ""):
        return own
    own = None if own and own.state is State.UNSURE else own
    kind = own.kind if own else BillKind(answer.kind)
    amount = amount if kind is BillKind.INVOICE else abs(amount)
    seen = Fields(
        kind,
        amount,
        checked=bool(tiles) and capitals_in(printed.folded) == [amount] and not (own and own.doubt),
        currency=answer.currency if answer.currency in CURRENCIES else own.currency if own else YUAN,
        day=parse_date(answer.date or ""),
        seller=as_name(answer.seller),
    )
    if not (own and (merged := combined([own, seen]))):
        return seen
    if own.doubt:
        return merged
    doubt = "模型和文字识别读出的金额不一样" if own.amount not in (None, amount) and not seen.checked else ""
    return replace(merged, amount=amount, checked=seen.checked, currency=seen.currency, doubt=doubt)
