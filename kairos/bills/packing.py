"""The pack for an employer: a workbook, the unaltered originals and a PDF for printing, in a zip."""

import hashlib
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pathvalidate import sanitize_filename

from kairos.archive.originals import Originals
from kairos.bills import printing, wording
from kairos.bills.company import Company
from kairos.bills.expenses import Expense
from kairos.bills.fields import VOUCHERS
from kairos.bills.ledger import Bill
from kairos.bills.money import YUAN
from kairos.bills.selection import Selection
from kairos.bills.sheet import workbook
from kairos.errors import Refusal
from kairos.owner.receipts import listed
from kairos.reading.reader import Reader

MOST_BILLS = 500
SHEET, PRINTOUT, ORIGINALS_FOLDER = "报销明细.xlsx", "打印用.pdf", "原件"
_ZIP_OVERHEAD = 1024
"""Room for one file's headers."""


@dataclass(frozen=True)
class Pack:
    parts: list[Path]
    """Each is a whole zip that opens by itself. The first holds the workbook."""
    remarks: list[str]
    """What the owner should know before handing it in."""


class Packer:
    def __init__(self, originals: Originals, child: Reader) -> None:
        self._originals = originals
        self._child = child

    def pack(self, chosen: Selection, company: Company, folder: Path, largest: int | None) -> Pack:
        """Writes the zips into `folder`, each of at most `largest` bytes unless one file is larger."""
        require_packable(chosen)
        content = folder / "content"
        shutil.rmtree(content, ignore_errors=True)
        (content / ORIGINALS_FOLDER).mkdir(parents=True)
        try:
            files = {each.bill.id: self._copy_originals(each, chosen, content) for each in chosen.expenses}
            names = {number: [path.name for path in paths.values()] for number, paths in files.items()}
            (content / SHEET).write_bytes(workbook(chosen.expenses, names, company))
            pages, undrawn = self._pages(chosen, content)
            originals = {number: path for paths in files.values() for number, path in paths.items()}
            everything = [content / SHEET, *self._printouts(pages, content, largest), *originals.values()]
            parts = _zipped(_shared_out(everything, largest), content, folder / _name_of(chosen))
            return Pack(parts, [*_privacy_warning(chosen), *self._remarks(originals, undrawn)])
        finally:
            shutil.rmtree(content)

    def _copy_originals(self, expense: Expense, chosen: Selection, content: Path) -> dict[int, Path]:
        copies = {}
        for bill in (expense.original, *_attachments(expense, chosen)):
            stem = _stem(expense) + (f"_{_paper_name(bill)}" if bill in expense.companions else "")
            path = content / ORIGINALS_FOLDER / f"{stem}{bill.item.suffix}"
            if path.exists():
                path = path.with_stem(f"{stem}_{bill.id}")
            with self._originals.borrow(bill.item) as borrowed:
                copies[bill.id] = borrowed.replace(path)
        return copies

    def _pages(self, chosen: Selection, content: Path) -> tuple[list[Path], list[int]]:
        """A PDF for each paper, and the items that could not be drawn."""
        pages, undrawn = [], []
        for position, expense in enumerate(chosen.expenses, 1):
            for bill in (_best_to_print(expense), *_attachments(expense, chosen)):
                pages.append(page := content / f"{bill.id}.page")
                lines, is_picture = _stand_in(position, bill), bill.item.file_kind.is_picture
                with self._originals.borrow(bill.item) as path:
                    if not self._child.call(printing.write_printout, str(page), str(path), is_picture, lines):
                        undrawn.append(bill.id)
        return pages, undrawn

    def _printouts(self, pages: Sequence[Path], content: Path, largest: int | None) -> list[Path]:
        """One, unless that would not fit in a part."""
        runs = _shared_out(pages, largest and largest * 9 // 10)
        printouts = _numbered(content / PRINTOUT, len(runs))
        for printout, run in zip(printouts, runs, strict=True):
            self._child.call(printing.join, str(printout), [str(each) for each in run])
        return printouts

    def _remarks(self, originals: dict[int, Path], undrawn: Sequence[int]) -> list[str]:
        altered = [
            number
            for number, path in originals.items()
            if hashlib.sha256(path.read_bytes()).hexdigest() != self._originals.get(number).sha256
        ]
        remarks = [f"⚠ {listed(altered)} 的文件和存档时不一样，可能已经损坏。"] if altered else []
        if undrawn:
            remarks.append(
                f"{listed(undrawn)} 印不出票面（如 OFD、XML），打印用的 PDF 里只有摘要，原件在包里。"
            )
        return remarks


def require_packable(chosen: Selection, unread: int = 0) -> None:
    if len(chosen.expenses) > MOST_BILLS:
        raise Refusal(
            f"票据太多（{len(chosen.expenses)} 张，一次最多 {MOST_BILLS} 张），没有打包。请按月分开。"
        )
    if not chosen.expenses:
        lines = [*wording.cautions(chosen, Company()), *wording.elsewhere_note(chosen)]
        lines += wording.unread_note(unread)
        reasons = "".join(f"\n{line}" for line in lines)
        raise Refusal(f"没有{wording.subject_of(chosen.query)}，没有打包。{reasons}")


def _privacy_warning(chosen: Selection) -> list[str]:
    """A sum by category, or a list that was cut short, hides that a payment is among its bills."""
    private = [each.bill.id for each in chosen.expenses if each.fields.kind not in VOUCHERS]
    if not private or chosen.query.to_claim:
        return []
    return [f"⚠ 包里的 {listed(private)} 不是发票或车票。转发前看看是不是私人消费。"]


def _attachments(expense: Expense, chosen: Selection) -> list[Bill]:
    """A list of rides goes in with its invoice. A payment is private, unless the owner named it."""
    return [each for each in expense.companions if each.fields.is_itinerary or each.id in chosen.query.ids]


def _best_to_print(expense: Expense) -> Bill:
    copies = [expense.bill, *expense.copies]
    return min(copies, key=lambda each: (each.item.suffix != ".pdf", not each.item.file_kind.is_picture))


def _paper_name(bill: Bill) -> str:
    return "行程单" if bill.fields.is_itinerary else bill.fields.kind or "票据"


def _stem(expense: Expense) -> str:
    fields = expense.fields
    amount = "金额不详" if fields.amount is None else str(fields.amount)
    currency = "" if fields.currency in (YUAN, None) else fields.currency
    stem = f"{fields.day or '日期不详'}_{wording.name_of(fields)}_{amount}{currency}"
    return str(sanitize_filename(stem, replacement_text="_"))


def _stand_in(position: int, bill: Bill) -> list[str]:
    fields = bill.fields
    facts = {
        "日期": fields.day,
        "商家": fields.seller,
        "购买方": fields.buyer,
        "发票号码": fields.number,
        "金额": None if fields.amount is None else f"{fields.amount:,} {fields.currency or ''}",
    }
    return [
        f"序号 {position}　{_paper_name(bill)}",
        *(f"{label}：{value}" for label, value in facts.items() if value),
        "",
        f"本页是摘要，不是票据。原件是 {bill.item.suffix[1:].upper()} 文件，在“{ORIGINALS_FOLDER}”文件夹里。",
    ]


def _name_of(chosen: Selection) -> str:
    period = wording.period_of(chosen.query).replace(" ", "")
    return "_".join(filter(None, ("报销", period, f"{len(chosen.expenses)}张.zip")))


def _shared_out(files: Sequence[Path], largest: int | None) -> list[list[Path]]:
    runs: list[list[Path]] = [[]]
    used = 0
    for file in files:
        size = file.stat().st_size + _ZIP_OVERHEAD
        if largest and runs[-1] and used + size > largest:
            runs.append([])
            used = 0
        runs[-1].append(file)
        used += size
    return runs


def _numbered(path: Path, count: int) -> list[Path]:
    if count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}_第{number}份共{count}份") for number in range(1, count + 1)]


def _zipped(runs: Sequence[Sequence[Path]], content: Path, path: Path) -> list[Path]:
    parts = _numbered(path, len(runs))
    for part, run in zip(parts, runs, strict=True):
        draft = content / "draft.zip"
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
            for file in run:
                bundle.write(file, file.relative_to(content).as_posix())
        draft.replace(part)
    return parts
