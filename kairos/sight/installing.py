"""Gets the published files, checks them, and builds the model. It appears in the home whole or not at all."""

import errno
import json
import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from kairos.errors import Refusal, TemporaryRefusal, is_disk_full
from kairos.files import checksum, write_atomically
from kairos.reading.reader import Reader
from kairos.sight import layout
from kairos.sight.layout import JOBS

_CHECKSUMS = "checksums.json"
_BUILT_SHARE = 0.3
"""Of the published files' size, what the built model takes beside them."""


@dataclass(frozen=True)
class Progress:
    step: str
    """Worded for the owner."""
    done: int
    total: int


Report = Callable[[Progress], object]


def install(folder: Path, source: Path | None, report: Report, mirror: str = "") -> None:
    """From the local folder `source`, or else the hub. A model that is there and whole is left as it is."""
    folder.parent.mkdir(exist_ok=True)
    try:
        with FileLock(folder.with_suffix(".lock"), timeout=0), closing(Reader(low_priority=False)) as child:
            if not is_whole(folder):
                _install(folder, source, child, report, mirror)
            report(Progress("学习常用词", 0, 1))
            _run(child, "phrases", folder)
            report(Progress("学习常用词", 1, 1))
            shutil.rmtree(_downloads(folder), ignore_errors=True)
    except Timeout:
        raise Refusal("识图模型正在安装，等它装完就好。") from None
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise TemporaryRefusal(
            "磁盘满了，识图没有开启。清理出空间后再运行一次，已下载的部分不用重下。"
        ) from None


def uninstall(folder: Path) -> None:
    for each in (folder, _downloads(folder), _draft(folder)):
        if each.exists():
            shutil.rmtree(each)


def is_there(folder: Path) -> bool:
    return (folder / _CHECKSUMS).is_file()


def is_whole(folder: Path) -> bool:
    """Reads every byte of the model, which takes a second or two."""
    try:
        return bool(json.loads((folder / _CHECKSUMS).read_bytes()) == _checksums(folder))
    except (FileNotFoundError, ValueError):
        return False


def _install(folder: Path, source: Path | None, child: Reader, report: Report, mirror: str) -> None:
    draft = _draft(folder)
    shutil.rmtree(draft, ignore_errors=True)
    _check_room(folder, source)
    published = _checked(source, report) if source else _fetched(_downloads(folder), report, mirror)
    draft.mkdir()
    try:
        for done, name in enumerate(layout.BUILT):
            report(Progress("转换模型", done, len(layout.BUILT)))
            _run(child, "build", draft, file=name, published=str(published))
        report(Progress("转换模型", len(layout.BUILT), len(layout.BUILT)))
        write_atomically(draft / _CHECKSUMS, json.dumps(_checksums(draft)).encode())
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _check_room(folder: Path, source: Path | None) -> None:
    size = sum(each.size for each in layout.PUBLISHED.values())
    to_fetch = 0 if source else size - sum(each.stat().st_size for each in _downloads(folder).glob("*"))
    needed, free = to_fetch + _BUILT_SHARE * size, shutil.disk_usage(folder.parent).free
    if free < needed:
        raise TemporaryRefusal(
            f"磁盘空间不够：还需要 {needed / 1e6:.0f} MB，只剩 {free / 1e6:.0f} MB。清理后再运行一次。"
        )


def source_folder(source: Path) -> Path:
    """Refuses at once a folder that lacks the published files. Their content is not read."""
    try:
        source = source.expanduser().resolve()
        is_folder = source.is_dir()
    except (OSError, RuntimeError, ValueError):  # too long, an unknown ~user, or a NUL
        is_folder = False
    if not is_folder:
        raise Refusal(f"{source} 不是文件夹。请给出放着 {'、'.join(layout.PUBLISHED)} 的那个文件夹。")
    if missing := [name for name in layout.PUBLISHED if not (source / name).is_file()]:
        raise Refusal(f"{source} 里缺少 {'、'.join(missing)}。它们来自 {layout.REPOSITORY}。")
    return source


def _checked(source: Path, report: Report) -> Path:
    source = source_folder(source)
    if wrong := _wrong_files(source, report):
        raise Refusal(f"{'、'.join(wrong)} 不完整，或者不是 {layout.REPOSITORY} 的文件。请重新下载。")
    return source


def _fetched(downloads: Path, report: Report, mirror: str) -> Path:
    from kairos.sight.download import download

    downloads.mkdir(exist_ok=True)
    total, earlier = sum(each.size for each in layout.PUBLISHED.values()), 0

    def report_bytes(size: int) -> None:
        report(Progress("下载模型", earlier + size, total))

    for name, published in layout.PUBLISHED.items():
        report_bytes(0)
        download(name, downloads, report_bytes, mirror)
        earlier += published.size
    if wrong := _wrong_files(downloads, report):
        for name in wrong:
            (downloads / name).unlink()
        raise TemporaryRefusal(
            f"下载到的 {'、'.join(wrong)} 校验不对，已经删掉。再运行一次，或者用 HF_ENDPOINT 换个镜像站。"
        )
    return downloads


def _wrong_files(folder: Path, report: Report) -> list[str]:
    report(Progress("校验文件", 0, 1))
    wrong = [name for name, each in layout.PUBLISHED.items() if checksum(folder / name) != each.sha256]
    report(Progress("校验文件", 1, 1))
    return wrong


def _run(child: Reader, job: str, folder: Path, **arguments: str) -> None:
    try:
        answer = child.ask({"answer": JOBS, "sight": job, "folder": str(folder), **arguments}, urgent=True)
    except Refusal as refusal:
        raise TemporaryRefusal("识图模型没能装好，可能是内存不够。详情见 logs/kairos.log。") from refusal
    if "errno" in answer:
        raise OSError(answer["errno"], errno.errorcode[answer["errno"]])


def _checksums(folder: Path) -> dict[str, str | None]:
    return {name: checksum(folder / name) for name in layout.BUILT}


def _downloads(folder: Path) -> Path:
    return folder.with_suffix(".download")


def _draft(folder: Path) -> Path:
    return folder.with_suffix(".draft")
