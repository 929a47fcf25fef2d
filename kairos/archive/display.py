"""Shows an item: to a model as text, and to the owner as a picture or a file."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from kairos.archive.contents import Contents, whole_text
from kairos.archive.passages import excerpt
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import Item
from kairos.archive.storage.names import file_name
from kairos.config import Home
from kairos.errors import Refusal
from kairos.files import write_atomically
from kairos.llm.client import Model
from kairos.llm.providers import ModelError
from kairos.owner import Kind, Outbox, Route
from kairos.owner.receipts import ITEMS, Receipt, listed
from kairos.reading import pictures, vision

MOST_FILES = 4
"""WeChat allows few sends."""
SHEET_SIZE = 12
LONGEST_IN_CHAT = 1500
_MOST_CODES, _LONGEST_CODE = 10, 300
_SHOWN_IN_CHAT = (".jpg", ".png", ".gif")


@dataclass
class Display:
    _home: Home
    _catalog: Catalog
    _contents: Contents
    _outbox: Outbox
    _vision_model: Model | None

    def view(self, item: Item, question: str, pages: str, start: int, *, may_look: bool) -> str:
        number = item.id
        lines = [item.heading if item.filed_by else f"#{number}（还在归档）"]
        if item.note:
            lines.append(f"备注：{item.note}")
        if item.file_kind.is_picture and may_look and self._vision_model and not (pages.strip(" 1") or start):
            try:
                with self._catalog.files.borrow(item) as path:
                    seen = vision.look(self._vision_model, path, question or "图里有什么？")
            except ModelError as error:
                lines.append(str(error))
            else:
                codes = [f"二维码：{each}" for each in self._contents.stored(number).codes]
                return "\n".join([*lines, seen, *codes])
        content = self._contents.read(number, urgent=True)
        if item.secret and not content.pages:  # An excerpt could cut a secret in two.
            content = replace(content, text=self._catalog.gate.hidden(content.text))
        if item.file_kind.is_picture:
            lines.append("没有看到画面，以下只是 OCR 识别出的文字：")
        shown = [excerpt(content, question, pages, start)] if content.text else []
        shown += [f"二维码：{each[:_LONGEST_CODE]}" for each in content.codes[:_MOST_CODES]]
        if problem := self._catalog.get(number).problem:
            shown.append(problem)
        return "\n".join([*lines, *(shown or ["（没有可读的文字）"])])

    def thumbnail(self, number: int, side: int) -> bytes:
        item = self._catalog.get(number)
        if not item.file_kind.is_picture:
            raise Refusal(f"#{number} 不是图片。")
        with self._catalog.files.borrow(item) as path:
            return pictures.thumbnail(path, side)

    def send(self, ids: Sequence[int], *, key: str, route: Route) -> Receipt:
        chosen = [self._catalog.kept(number) for number in dict.fromkeys(ids)]
        folder, images = self._home.outgoing(key), [each for each in chosen if each.file_kind.is_picture]
        if len(chosen) == 1 or not images:
            if len(chosen) > MOST_FILES:
                raise Refusal(f"只有图片能拼成缩略图，文件一次最多发 {MOST_FILES} 个。")
            files = [
                ([each.id], self._copy(each, self._home.outgoing(f"{key}:{each.id}"))) for each in chosen
            ]
            words = f"已发送 {ITEMS}" + f"【{chosen[0].category}】" * (len(chosen) == 1)
        else:
            images = images[:SHEET_SIZE]
            files, words = (
                [([each.id for each in images], self._sheet(images, folder))],
                f"已发送 {ITEMS} 的缩略图",
            )
        for at, (about, file) in enumerate(files):
            own_key = f"archive:send:{key}" + f":{at}" * bool(at)
            self._outbox.send(
                listed(about), route=route, kind=Kind.REPLY, key=own_key, file=file, about=about
            )
        sent = [number for about, _ in files for number in about]
        altered = [item.id for item in chosen if item.altered and item.id in sent]
        warning = f"\n⚠ {listed(altered)} 的文件和存档时不一样，可能已经损坏。" if altered else ""
        return Receipt("send", words, tuple(sent), warning)

    def send_text(self, number: int, *, key: str, route: Route) -> Receipt:
        """The text alone, so that it can be copied as it is. A long one goes as a file."""
        content = self._contents.read(self._catalog.kept(number).id, urgent=True)
        item, text = self._catalog.get(number), whole_text(content)
        if not text:
            raise Refusal(f"#{number} {item.problem or '里没有认出文字。'}")
        warning = f"\n⚠ {item.problem}" if item.problem else ""
        if len(text) <= LONGEST_IN_CHAT or route is Route.TERMINAL:
            return Receipt("", "", (number,), text + warning, foreign=True, marked=False)
        file = self._home.outgoing(key) / file_name(number, item.title, ".txt")
        # The byte order mark spares whatever opens it a guess at the encoding.
        write_atomically(file, text.encode("utf-8-sig"))
        self._outbox.send(
            f"#{number}", route=route, kind=Kind.REPLY, key=f"archive:text:{key}", file=file, about=[number]
        )
        return Receipt("send", f"已把 {ITEMS} 的文字发成文件，共 {len(text)} 字", (number,), warning)

    def _copy(self, item: Item, folder: Path) -> Path:
        """The original may move before it is sent."""
        converted = item.file_kind.is_picture and item.suffix not in _SHOWN_IN_CHAT
        name = file_name(item.id, item.title, ".jpg" if converted else item.suffix)
        file = folder / (name if item.file_kind.is_picture else name.partition("-")[2])
        with self._catalog.files.borrow(item) as path:
            write_atomically(file, pictures.for_chat(path) if converted else path.read_bytes())
        return file

    def _sheet(self, images: Sequence[Item], folder: Path) -> Path:
        file = folder / "缩略图.jpg"
        with ExitStack() as stack:
            copies = [(item.id, stack.enter_context(self._catalog.files.borrow(item))) for item in images]
            write_atomically(file, pictures.contact_sheet(copies))
        return file
