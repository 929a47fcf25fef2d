"""A turn's files wait for its reply. Many go as one zip, so that a send is left for the reply."""

from collections.abc import Sequence

from loguru import logger

from kairos.files import write_atomically
from kairos.owner import Kind, Outbox, Route
from kairos.owner.bundles import zipped
from kairos.owner.outbox import OutboundMessage, State

MOST_LOOSE_FILES = 4
LARGEST_ZIP = 50 << 20
FEW_SENDS = 3


def release(outbox: Outbox) -> str:
    """Queue the deferred files, inside the caller's transaction. Returns a line for the owner, if any."""
    files = outbox.messages(State.DEFERRED)
    if not files:
        return ""
    if _are_too_many(outbox, files) and _send_as_zip(outbox, files):
        outbox.mark((each.id for each in files), State.DROPPED)
        return f"（{len(files)} 个文件打成了一个 zip）"
    outbox.release(files)
    return ""


def shortage(outbox: Outbox, route: Route) -> str:
    """What the model is told when sends run short."""
    if (left := outbox.sends_left(route)) is None:
        return ""
    left = max(1, left - len(outbox.messages(State.DEFERRED)))
    return f"微信只能再发 {left} 条，含你的回答。少发文件，多个就打包" if left <= FEW_SENDS else ""


def _are_too_many(outbox: Outbox, files: Sequence[OutboundMessage]) -> bool:
    route = files[-1].route
    if route in (Route.TERMINAL, Route.PAGE) or len(files) == 1:
        return False
    left = outbox.sends_left(route)
    return len(files) > MOST_LOOSE_FILES or (left is not None and len(files) >= left)


def _send_as_zip(outbox: Outbox, files: Sequence[OutboundMessage]) -> bool:
    paths = [each.file for each in files if each.file]
    packed = paths[-1].parent.with_suffix(".all") / f"{len(paths)}个文件.zip"
    try:
        if sum(path.stat().st_size for path in paths) > LARGEST_ZIP:
            return False
        write_atomically(packed, zipped((path.name, path.read_bytes()) for path in paths))
    except OSError as error:
        logger.warning("files go one by one, since their zip could not be written: {}", error)
        return False
    about = [number for each in files for number in each.about]
    outbox.send(packed.name, route=files[-1].route, kind=Kind.REPLY, file=packed, about=about)
    return True
