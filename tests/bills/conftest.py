import pytest

from tests.waiting import until


@pytest.fixture
def kairos(assistant):
    """With no model. `send` returns the file's receipt."""

    def send(data, name="1.xml"):
        seen = len(assistant.wechat.shown)
        assistant.wechat.send_file(data, name)
        return until(lambda: assistant.wechat.shown[seen:])[0].text

    assistant.send = send
    return assistant.start(model=None)
