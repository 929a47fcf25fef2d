"""The messages that the owner sends through the loopback iLink server."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlencode

from tests.servers.ilink_wire import encrypt


class Phone:
    """Part of `IlinkServer`. Each act returns the message's id; `fields` override the message's own."""

    def say(self, text, quote=None, **fields):
        """`quote` is a `Shown`, a message id, or a whole `ref_msg`."""
        return self.send_items([{"type": 1, "text_item": {"text": text}} | _quoting(quote)], **fields)

    def send_voice(self, transcript="", quote=None, **fields):
        voice = {"media": self.media(b"\x02#!SILK_V3"), "encode_type": 4, "text": transcript}
        return self.send_items([{"type": 3, "voice_item": voice} | _quoting(quote)], **fields)

    def send_image(self, data, **fields):
        key, data = secrets.token_bytes(16), self.recompress(data)
        image = {"media": self.media(data, key), "aeskey": key.hex(), "mid_size": len(data), "hd_size": 9**8}
        return self.send_items([{"type": 2, "image_item": image}], **fields)

    def send_file(self, data, name, **fields):
        file = {"media": self.media(data), "file_name": name, "len": str(len(data))}
        file["md5"] = hashlib.md5(data).hexdigest()
        return self.send_items([{"type": 4, "file_item": file}], **fields)

    def send_video(self, data, **fields):
        return self.send_items([{"type": 5, "video_item": {"media": self.media(data)}}], **fields)

    def send_unsupported(self, **fields):
        return self.send_items([{"type": 99}], **fields)

    def send_items(self, items, **fields):
        with self.changed:
            message = {
                "seq": len(self._queue) + 1,
                "message_id": next(self._ids),
                "from_user_id": self.owner,
                "to_user_id": self.bot_id,
                "create_time_ms": int(time.time() * 1000),
                "group_id": "",
                "root_id": 0,
                "message_type": 1,
                "message_state": 2,
                "context_token": secrets.token_urlsafe(24),
                "item_list": [{"msg_id": f"v1:{next(self._ids)}", "is_completed": True} | i for i in items],
            } | fields
            if message["from_user_id"] == self.owner:
                self._wrote_at, self._sends = self.clock(), 0
            self._enqueue({name: value for name, value in message.items() if value is not None})
            return str(message["message_id"])

    def redeliver(self, message_id=None, new_id=False, new_token=False):
        """Hand out a message again, by default the last."""
        with self.changed:
            message = next(m for m in self._queue[::-1] if message_id in (None, str(m.get("message_id"))))
            message = message | ({"message_id": next(self._ids)} if new_id else {})
            self._enqueue(message | ({"context_token": secrets.token_hex(8)} if new_id or new_token else {}))

    def _enqueue(self, message):
        if message["from_user_id"] == self.owner:
            self._contexts.add(message.get("context_token"))
        self._queue.append(message)
        self.changed.notify_all()

    def media(self, data, key=None):
        key, parameter = key or secrets.token_bytes(16), f"{secrets.token_hex(8)}+/=="
        self.blobs[parameter] = encrypt(data, key)
        media = {"encrypt_query_param": parameter, "aes_key": base64.b64encode(key.hex().encode()).decode()}
        url = f"{self.cdn_url}/download?{urlencode({'encrypted_query_param': parameter})}"
        return media | ({"full_url": url} if self.download_form == "full" else {})


def _quoting(quote):
    if quote is None or isinstance(quote, dict):
        return {"ref_msg": quote} if quote else {}
    return {"ref_msg": {"message_item": {"type": 0, "msg_id": getattr(quote, "message_id", quote)}}}
