"""The real `App` in the test's own process, between the loopback iLink and model servers.

`assistant.start(**settings)` starts it. `assistant.script(...)` queues the conversation's answers;
the other roles answer through `assistant.roles`, a function of the request for each.
"""

from collections import deque

from kairos.app import App
from kairos.files import prompt
from tests.daemon import configure
from tests.waiting import until

_PROMPTS = {
    "chat": ("kairos.agent", "chat"),
    "planner": ("kairos.agent", "planner"),
    "requests": ("kairos.agent", "requests"),
    "review": ("kairos.agent", "review"),
    "summary": ("kairos.agent", "summary"),
    "scheduled_task": ("kairos.agent", "scheduled_task"),
    "filing": ("kairos.archive.filing", "classify"),
    "refiling": ("kairos.archive.filing", "refile"),
    "looking": ("kairos.reading", "look"),
    "facts": ("kairos.facts", "read"),
    "extraction": ("kairos.memory", "extraction"),
    "consolidation": ("kairos.memory", "consolidation"),
}


def role_of(request):
    """Told from the prompt that the server really received."""
    for role, source in _PROMPTS.items():
        if request.system.startswith(prompt(*source).partition("{")[0][:24]):
            return role
    return "other"


def label(category, title="截图"):
    return {"category": category, "title": title, "summary": title, "tags": []}


class Roles(dict):
    """A model server's `answer`."""

    def __init__(self, **answers):
        super().__init__(chat="好的。", filing=label("文章资料"), extraction={"items": []}, summary="摘要。")
        self.update(answers)
        self.scripted = deque()

    def __call__(self, request):
        role = role_of(request)
        answer = self.scripted.popleft() if role == "chat" and self.scripted else self.get(role, "好的。")
        return answer(request) if callable(answer) else answer


class Assistant:
    def __init__(self, home, wechat, model):
        self.home, self.wechat, self.model = home, wechat, model
        self.roles = model.answer = Roles()
        self.app = None
        wechat.log_in(home)

    def configure(self, **settings):
        """A section set to None is left out."""
        sections = {"ilink": self.wechat.section(), "model": self.model.section()} | settings
        configure(self.home, **{name: value for name, value in sections.items() if value is not None})

    def start(self, **settings):
        self.configure(**settings)
        return self.restart()

    def restart(self):
        self.close()
        self.app = App(self.home)
        self.app.connect_wechat()
        return self

    def close(self):
        if self.app:
            self.app.close()
        self.app = None

    def script(self, *answers):
        """The conversation model's next answers."""
        self.roles.scripted.extend(answers)

    def requests(self, role):
        return [request for request in self.model.requests if role_of(request) == role]

    def ask(self, text, **how):
        """Say something, and return the next message on the phone."""
        seen = len(self.wechat.shown)
        self.wechat.say(text, **how)
        return until(lambda: self.wechat.shown[seen:])[0].text

    def hears(self, words):
        """Wait for a message that holds these words, and return it."""
        return until(lambda: next((each for each in self.wechat.shown if words in each.text), None))
