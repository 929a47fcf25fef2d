"""An invoice as XML, of which only the values are read. Other XML is source code, and so is kept as text."""

from contextlib import suppress
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading.content import Content, Progress, of_text

_ROOTS = {"einvoice", "xbrl"}
TOTALS = ("TotalTax-includedAmount", "TaxInclusiveTotalAmount", "TaxIncludedAmountInFigures", "价税合计")
"""Letter case matters: TotaltaxIncludedAmount is one line's amount. 合计金额 is without tax."""
AIRLINE_TOTAL = "TotalAmount"
_LARGEST = 2**20  # It is parsed in Kairos's own process.


def _recognise(data: bytes, suffix: str) -> str | None:
    if suffix != ".xml" or len(data) > _LARGEST:
        return None
    from kairos.reading.packages import parse_xml

    with suppress(Refusal):
        return suffix if parse_xml(data).tag.lower() in _ROOTS else None
    return None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    from kairos.reading.packages import parse_xml

    found = ((str(each.tag), (each.text or "").strip()) for each in parse_xml(path.read_bytes()).iter())
    totals = (*TOTALS, AIRLINE_TOTAL)  # Only these get a label, so no line's amount is taken for the whole.
    return of_text("\n".join("价税合计：" * (tag in totals) + value for tag, value in found if value)), 1


INVOICE_XML = FileKind("invoice_xml", "XML 发票", _recognise, _read, needs_child=False)
