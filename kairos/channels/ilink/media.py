"""Pictures and files, which travel encrypted through Tencent's CDN."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlencode

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7
from pydantic import BaseModel

from kairos.channels.ilink.account import Login
from kairos.channels.ilink.api import Api, Declined, Json, TimedOut, Unreached, within
from kairos.channels.transfer import GONE, picture_suffix, too_large
from kairos.errors import Refusal

BLOCK = 16
UPLOAD_ATTEMPTS = 3
BUSY = (408, 429)
BASE_SECONDS = 60.0
SLOWEST_BYTES_PER_SECOND = 32 * 1024
# An upload numbers the kinds differently from a message.
UPLOAD_IMAGE, UPLOAD_FILE = 1, 3


class Attachment(BaseModel, frozen=True):
    """Stored with the message, as JSON."""

    url: str = ""
    parameter: str = ""
    hex_key: str = ""
    base64_key: str = ""
    picture: bool = False

    def key(self) -> bytes:
        key = self.hex_key.encode() or base64.b64decode(self.base64_key)
        return bytes.fromhex(key.decode()) if len(key) == 2 * BLOCK else key


def download(api: Api, attachment: Attachment, limit: int) -> bytes:
    query = urlencode({"encrypted_query_param": attachment.parameter})
    url = attachment.url or f"{api.settings.cdn_url}/download?{query}"
    try:
        data = within(_seconds_for(limit), lambda: _fetch(api, url, limit))
        key = attachment.key()
        data = data if attachment.picture and not key else _decrypt(data, key)
    except Declined:
        raise Refusal(GONE) from None
    except ValueError:
        raise Refusal("这个文件在微信传输时损坏了，请再发一次。") from None
    if len(data) > limit:
        raise too_large(limit)
    return data


def _seconds_for(size: int) -> float:
    """How long a whole transfer may take. A socket's own timeout starts again with each byte."""
    return BASE_SECONDS + size / SLOWEST_BYTES_PER_SECOND


def _fetch(api: Api, url: str, limit: int) -> bytes:
    started = time.monotonic()
    with api.request("GET", url, 30, follow_redirects=True) as response:
        if response.is_server_error or response.status_code in BUSY:
            raise Unreached(f"HTTP {response.status_code}")
        if not response.is_success:
            raise Refusal(GONE)
        data = bytearray()
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > limit + BLOCK:
                raise too_large(limit)
            # Later files wait behind this one, so a trickle does not get the time of the largest file.
            if time.monotonic() - started > _seconds_for(len(data)):
                raise TimedOut("the download is too slow")
        return bytes(data)


def upload(api: Api, login: Login, data: bytes, name: str) -> Json:
    """The message item that shows these bytes. Uploading alone shows the owner nothing."""
    key, filekey, picture = secrets.token_bytes(BLOCK), secrets.token_hex(16), picture_suffix(data)
    sealed = _encrypt(data, key)
    request = {
        "filekey": filekey,
        "media_type": UPLOAD_IMAGE if picture else UPLOAD_FILE,
        "to_user_id": login.owner_id,
        "rawsize": len(data),
        "rawfilemd5": hashlib.md5(data, usedforsecurity=False).hexdigest(),
        "filesize": len(sealed),
        "no_need_thumb": True,
        "aeskey": key.hex(),
    }
    place = api.call(login, "getuploadurl", request)
    if not (place.get("upload_full_url") or place.get("upload_param")):
        raise Declined("no upload address")
    query = urlencode({"encrypted_query_param": place.get("upload_param"), "filekey": filekey})
    url = str(place.get("upload_full_url") or f"{api.settings.cdn_url}/upload?{query}")
    media = {
        "encrypt_query_param": within(_seconds_for(len(sealed)), lambda: _deposit(api, url, sealed)),
        # Given the raw key, every call succeeds and the phone shows a grey box.
        "aes_key": base64.b64encode(key.hex().encode()).decode(),
        "encrypt_type": 1,
    }
    if picture:
        return {"type": 2, "image_item": {"media": media, "mid_size": len(sealed)}}
    return {"type": 4, "file_item": {"media": media, "file_name": name, "len": str(len(data))}}


def _deposit(api: Api, url: str, sealed: bytes) -> str:
    headers = {"Content-Type": "application/octet-stream"}
    for _ in range(UPLOAD_ATTEMPTS):
        with api.request("POST", url, 120, content=sealed, headers=headers) as response:
            if response.is_success and (parameter := response.headers.get("x-encrypted-param")):
                return str(parameter)
            if response.is_client_error and response.status_code not in BUSY:
                raise Declined(f"HTTP {response.status_code}", response.headers.get("x-error-message", ""))
    raise Unreached(f"HTTP {response.status_code}")


def _encrypt(data: bytes, key: bytes) -> bytes:
    padder, cipher = PKCS7(8 * BLOCK).padder(), Cipher(algorithms.AES128(key), modes.ECB()).encryptor()
    return cipher.update(padder.update(data) + padder.finalize()) + cipher.finalize()


def _decrypt(data: bytes, key: bytes) -> bytes:
    unpadder, cipher = PKCS7(8 * BLOCK).unpadder(), Cipher(algorithms.AES128(key), modes.ECB()).decryptor()
    return unpadder.update(cipher.update(data) + cipher.finalize()) + unpadder.finalize()
