import threading

import pytest


class Gate:
    """A model's answer that is held back until the test lets it go."""

    def __init__(self, answer):
        self.answer = answer
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.opened.wait(60)
        return self.answer

    def wait(self):
        assert self.reached.wait(30)

    def open(self):
        self.opened.set()


@pytest.fixture
def gate():
    made = []

    def gate(answer="好的。"):
        made.append(Gate(answer))
        return made[-1]

    yield gate
    for each in made:
        each.open()


@pytest.fixture(autouse=True)
def _no_cap_on_sends(request):
    if "assistant" in request.fixturenames:
        request.getfixturevalue("wechat").cap = None
