"""The second route, through Apprise: Bark, ServerChan, ntfy, WeCom, email and many more."""

from kairos.errors import Refusal


class Push:
    def __init__(self, urls: str) -> None:
        self._urls = urls.split()

    def send(self, text: str) -> bool:
        """Whether any of the addresses took it."""
        import apprise  # slow, and seldom needed

        services = apprise.Apprise()
        if not all(services.add(url) for url in self._urls):
            raise Refusal("[push] 的 url 看不懂。写法如 barks://api.day.app/设备码 或 ntfys://主题。")
        plain = apprise.NotifyFormat.TEXT
        outcomes = [apprise.Apprise(each).notify(text, "Kairos", body_format=plain) for each in services]
        return any(outcomes)
