"""What a channel offers if its login can be finished from the page."""

from typing import Literal, Protocol


class GuidedLogin(Protocol):
    def login_needs(self) -> Literal["", "pin", "code"]:
        """What it waits for besides a scan: the digits on the phone, or a request for a new QR code."""

    def enter_pin(self, typed: str) -> None: ...

    def offer_new_code(self) -> None: ...
