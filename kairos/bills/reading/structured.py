"""Invoices as data: 数电票 XML, the XML and XBRL inside OFD and PDF files, and OFD's tags."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from kairos.archive.kinds.invoice_xml import AIRLINE_TOTAL, TOTALS
from kairos.bills.fields import BillKind, Fields
from kairos.bills.money import parse_amount
from kairos.bills.reading.dates import parse_date
from kairos.bills.reading.text import as_name

_RAILWAY_NUMBER = "ElectronicInvoiceRailwayETicketNumber"
_AIRLINE_NUMBER = "ElectronicInvoiceAirTransportReceiptNumber"
_NUMBER = ("InvoiceNumber", "InvoiceNo", "NumberOfInvoice", _RAILWAY_NUMBER, _AIRLINE_NUMBER, "发票号码")
_CODE = ("InvoiceCode", "CodeOfInvoice", "发票代码")
_DATE = ("IssueTime", "IssueDate", "DateOfIssue", "开票日期", "RequestTime")
_SELLER = ("SellerName", "NameOfSeller", "IssueParty", "销售方名称")
_BUYER = ("BuyerName", "NameOfPurchaser", "购买方名称")
_BUYER_TAX_ID = (
    "BuyerIdNum",
    "BuyerTaxID",
    "TaxpayerIdentificationNumberUnifiedSocialCreditCodeOfPurchaser",
    "UnifiedSocialCreditCodeOfPurchaser",
    "购买方纳税人识别号",
)
_IS_BLUE = "InIssuType"


def values_in(root: Element, objects: Mapping[str, str]) -> dict[str, str]:
    """The first value of each tag. A tag of an OFD names text objects, whose texts are in `objects`."""
    values: dict[str, str] = {}
    for element in root.iter():
        referred = "".join(objects.get(each.text or "", "") for each in element.iterfind("ObjectRef"))
        if value := (referred or element.findtext("LabelCode") or element.text or "").strip():
            values.setdefault(element.tag, value)
    return values


def read_values(values: Mapping[str, str]) -> Fields | None:
    def first(*names: str) -> str:
        return next((values[name] for name in names if values.get(name)), "")

    if not (number := first(*_NUMBER)).isdecimal():
        return None
    kind, total = BillKind.INVOICE, first(*TOTALS)
    if _RAILWAY_NUMBER in values:
        kind, total = BillKind.TRAIN, first("Fare")
    elif _AIRLINE_NUMBER in values:
        kind, total = BillKind.FLIGHT, first(AIRLINE_TOTAL)
    amount = parse_amount(total)
    if amount and values.get(_IS_BLUE) == "N":
        amount = -abs(amount)
    return Fields(
        kind,
        amount,
        checked=amount is not None,
        day=parse_date(first(*_DATE)),
        seller=as_name(first(*_SELLER)),
        buyer=as_name(first(*_BUYER)),
        buyer_tax_id=first(*_BUYER_TAX_ID)[:20].upper() or None,
        number=number[:20],
        code=first(*_CODE)[:12] or None,
        is_exact=True,
        route=f"{first('DepartureStation')} {first('DestinationStation')}".strip()[:40],
        travelled=parse_date(first("TravelDate", "CarrierDate")),
    )
