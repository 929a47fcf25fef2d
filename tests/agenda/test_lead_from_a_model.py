from datetime import datetime
from zoneinfo import ZoneInfo

import time_machine

from tests.servers.model import call


def test_a_model_may_pass_the_lead_on_as_the_owner_said_it(assistant):
    with time_machine.travel(datetime(2027, 1, 6, 12, tzinfo=ZoneInfo("Asia/Shanghai"))):
        assistant.start().script(call("set_reminder", text="停水", when="1月10日9点，提前一天"), "好。")
        receipt = assistant.ask("停水的事提前一天提醒我")
    assert "✓ 提醒 #1：1月9日 周六 09:00" in receipt and "1月10日" in receipt
