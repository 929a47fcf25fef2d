"""Uploads run beside the sending, so that a slow CDN holds up no reply."""

from concurrent.futures import Future, wait
from pathlib import Path

from kairos.channels.ilink import media
from kairos.channels.ilink.account import Login
from kairos.channels.ilink.api import Api, Declined, Json
from kairos.channels.transfer import read_outgoing
from kairos.workers import in_background

USUAL_SECONDS = 4.0
"""An upload this quick keeps its place among the messages."""


class Uploads:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._started: dict[tuple[Login, Path], Future[Json]] = {}

    def item(self, login: Login, path: Path) -> Json | None:
        """The message item that shows the file, or None while it is on its way. Raises as the upload did."""
        if not (upload := self._started.get((login, path))):
            upload = self._started[login, path] = in_background("upload", lambda: self._upload(login, path))
            wait([upload], USUAL_SECONDS)
        if not upload.done():
            return None
        if upload.exception():
            self.forget(login, path)
        return upload.result()

    def forget(self, login: Login, path: Path) -> None:
        del self._started[login, path]

    def _upload(self, login: Login, path: Path) -> Json:
        if not (data := read_outgoing(path)):
            raise Declined("unreadable file")
        return media.upload(self._api, login, data, path.name)
