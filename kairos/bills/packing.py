"""The pack for an employer: a workbook, the unaltered originals and a PDF for printing, in a zip."""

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
from kairos.bills.ledger import CLAIM, Bill
from kairos.bills.money import YUAN
from kairos.bills.selection import Selection, is_filed_to_claim, is_voucher
from kairos.bills.sheet import workbook
from kairos.errors import Refusal
from kairos.files import checksum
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


@dataclass
class Packer:
    _originals: Originals
    _child: Reader

    def pack(self, chosen: Selection, company: Company, folder: Path, largest: int | None) -> Pack:
        """Writes the zips into `folder`, each of at most `largest` bytes unless one file is larger."""
        require_packable(chosen)
        content = folder / "content"
        shutil.rmtree(content, ignore_errors=True)
        (content / ORIGINALS_FOLDER).mkdir(parents=True)
        copied: dict[int, Path] = {}
        try:
            files = [self._copy_originals(each, content, copied) for each in chosen.expenses]
            (content / SHEET).write_bytes(workbook(chosen, files, company))
            pages, undrawn = self._pages(chosen, content)
            everything = [content / SHEET, *self._printouts(pages, content, largest), *copied.values()]
            parts = _zipped(_shared_out(everything, largest), content, folder / _name_of(chosen))
            return Pack(parts, [*warnings(chosen), *self._remarks(copied, undrawn)])
        finally:
            shutil.rmtree(content)

    def _copy_originals(self, expense: Expense, content: Path, copied: dict[int, Path]) -> list[str]:
        """Returns their names. A file of several bills is copied once."""
        papers = _papers(expense, expense.original)
        for bill in (each for each in papers if each.id not in copied):
            stem = _stem(expense) + (f"_{_paper_name(bill)}" if bill in expense.companions else "")
            path = content / ORIGINALS_FOLDER / f"{stem}{'_等多张' * bool(bill.entry.part)}{bill.item.suffix}"
            if path.exists():
                path = path.with_stem(f"{path.stem}_{bill.id}")
            with self._originals.borrow(bill.item) as borrowed:
                copied[bill.id] = borrowed.replace(path)
        return [copied[each.id].name for each in papers]

    def _pages(self, chosen: Selection, content: Path) -> tuple[list[Path], list[int]]:
        """A PDF for each paper, and the items that could not be drawn."""
        pages, undrawn = [], []
        for position, expense in enumerate(chosen.expenses, 1):
            for bill in _papers(expense, min(expense.papers, key=_print_rank)):
                page = content / f"{bill.id}-{bill.fields.pages[:1]}.page"
                if page in pages:  # Two bills on one page.
                    continue
                pages.append(page)
                drawing = (_stand_in(position, bill), bill.item.file_kind.is_picture, bill.fields.pages)
                with self._originals.borrow(bill.item) as path:
                    if not self._child.call(printing.write_printout, str(page), str(path), *drawing):
                        undrawn.append(bill.id)
        return pages, undrawn

    def _printouts(self, pages: Sequence[Path], content: Path, largest: int | None) -> list[Path]:
        """One, unless that would not fit in a part."""
        runs = _shared_out(pages, largest and largest * 9 // 10) if pages else []
        printouts = _numbered(content / PRINTOUT, len(runs))
        for printout, run in zip(printouts, runs, strict=True):
            self._child.call(printing.join, str(printout), [str(each) for each in run])
        return printouts

    def _remarks(self, originals: dict[int, Path], undrawn: Sequence[int]) -> list[str]:
        altered = [e for e, path in originals.items() if checksum(path) != self._originals.get(e).sha256]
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
        lines = [*wording.omissions(chosen), *wording.elsewhere_note(chosen), *wording.unread_note(unread)]
        raise Refusal("\n".join([f"没有{wording.subject_of(chosen.query)}，没有打包。", *lines]))


def warnings(chosen: Selection) -> list[str]:
    """A sum by category, or a list that was cut short, hides that a payment is among its bills."""
    keys = [e.bill.key for e in chosen.expenses if not (is_voucher(e) or is_filed_to_claim(e))]
    return [f"⚠ 包里的 {wording.named(keys, 20)} 不是发票或车票。转发前看看是不是私人消费。"] * bool(keys)


def _papers(expense: Expense, main: Bill) -> list[Bill]:
    """A list of rides goes in with its invoice. A payment is private, unless the owner named it."""
    attached = (each for each in expense.companions if each.fields.is_itinerary or each.said(CLAIM))
    return [each for each in (main, *attached) if each.item.kind != "memo"]


def _print_rank(bill: Bill) -> tuple[bool, bool, int]:
    return bill.item.suffix != ".pdf", not bill.item.file_kind.is_picture, bill.entry.part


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
    name = sanitize_filename(wording.claim_name(chosen.query).replace(" ", ""), replacement_text="_")
    return "_".join(filter(None, ("报销", name, f"{len(chosen.expenses)}张.zip")))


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
