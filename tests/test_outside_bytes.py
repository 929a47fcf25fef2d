"""Outside text that is no valid Unicode never costs the owner an answer."""

import os
import sys

import pytest

from tests.servers.model import call


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes any bytes as a file's name")
def test_a_file_name_in_another_encoding_reaches_the_model(assistant, home):
    (home.workspace / os.fsdecode("笔记.txt".encode("gbk"))).write_text("milk", "utf-8")
    assistant.script(call("read_file", path="."), "看到了。")
    assert assistant.start().ask("看看工作区") == "看到了。"
    assert ".txt" in assistant.requests("chat")[-1].last
