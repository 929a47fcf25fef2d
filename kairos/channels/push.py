"""The second route, through Apprise: Bark, ServerChan, ntfy, WeCom, email and many more."""

import sys
from typing import Any

from loguru import logger

from kairos.errors import Refusal
from kairos.gateway.splitting import next_piece

TITLE = "Kairos"
# These count bytes, where Apprise counts characters. Each figure leaves room for the title.
MOST_BYTES = {
    "NotifyWeComBot": 2030,
    "NotifyWeChat": 2030,
    "NotifyBark": 3000,
    "NotifyNtfy": 3000,
    "NotifyDingTalk": 9000,
    "NotifyFeishu": 9000,
    "NotifyLark": 9000,
}
# These report a failure in the body of an HTTP 200, which their Apprise plugins do not read.
UNREAD_ANSWERS = ("NotifyWeComBot", "NotifyDingTalk", "NotifyPushDeer", "NotifyQQ", "NotifySpugpush")
# Each has its server at smtp.DOMAIN. Apprise knows few of them, and would send the password in the clear.
MAIL_DOMAINS = (
    *("126.com", "163.com", "188.com", "yeah.net", "vip.126.com", "vip.163.com", "qq.com", "exmail.qq.com"),
    *("sina.com", "sina.cn", "vip.sina.com", "sohu.com", "139.com", "189.cn", "aliyun.com"),
)


class Push:
    def __init__(self, urls: str) -> None:
        self._urls = urls.split()

    def send(self, text: str) -> bool:
        """Whether any of the addresses took it."""
        import apprise  # slow, and seldom needed

        from kairos import network

        network.respell_proxy_variables()
        services = apprise.Apprise()
        if not all(services.add(url) for url in self._urls):
            raise Refusal("备用通道的地址看不懂。写法如 barks://api.day.app/设备码 或 ntfys://主题。")
        outcomes = [_notify(service, text) for service in services]
        return any(outcomes)


def _notify(service: Any, text: str) -> bool:
    import apprise

    name = type(service).__name__
    if name in UNREAD_ANSWERS:
        # A plugin offers no hook, and calls `requests.post` through its module's own name for it.
        vars(sys.modules[type(service).__module__])["requests"] = _CheckedRequests()
    if name == "NotifyEmail":
        _encrypt_mail(service)
    sender, plain = apprise.Apprise(service), apprise.NotifyFormat.TEXT
    return all(
        sender.notify(piece, TITLE, body_format=plain) for piece in _pieces(text, MOST_BYTES.get(name))
    )


def _pieces(text: str, most_bytes: int | None) -> list[str]:
    if most_bytes is None or len(text.encode()) <= most_bytes:
        return [text]
    pieces, start = [], 0
    while start < len(text):
        # A UTF-16 unit takes three bytes at most.
        piece, start = next_piece(text, start, most_bytes // 3)
        pieces.append(piece)
    return [piece for piece in pieces if piece.strip()]


def _encrypt_mail(mail: Any) -> None:
    domain = mail.smtp_host.lower().removeprefix("smtp.")
    if domain not in MAIL_DOMAINS:
        return
    mail.smtp_host = f"smtp.{domain}"
    if mail.user and "@" not in mail.user:
        mail.user = f"{mail.user}@{mail.host}"
    # Without a mode, `mailtos://` means STARTTLS on port 587, which few of them offer.
    if not mail.secure or (mail.port == 587 and not domain.endswith("qq.com")):
        mail.secure, mail.secure_mode, mail.port = True, "ssl", 465


class _CheckedRequests:
    """`requests`, except that `post` raises for an answer whose body reports a failure."""

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.modules["requests"], name)

    def post(self, *arguments: Any, **options: Any) -> Any:
        requests = sys.modules["requests"]
        response = requests.post(*arguments, **options)
        if response.ok and (code := _failure_in(response.json())):
            logger.warning("a push service declined a message, with code {}", code)
            raise requests.RequestException(code)
        return response


def _failure_in(answer: object) -> str:
    """The code of the failure that a service reports, if any."""
    if not isinstance(answer, dict):
        return "unknown"
    code = str(answer.get("errcode", answer.get("code", 0)))
    return code if code not in ("0", "200") or answer.get("success") is False else ""
