import pytest

from kairos.bills.ledger import bills
from tests.waiting import until


@pytest.fixture
def kairos(assistant):
    assistant.start(model=None).ask("/save 车位 B2-117")
    return assistant


def files(kairos):
    return [each for each in kairos.home.archive.rglob("*") if each.is_file()]


@pytest.mark.parametrize("before", ["/recent", "/delete 1"])
def test_an_item_is_erased_for_good_after_a_yes_whether_or_not_it_is_in_the_trash(kairos, before):
    kairos.ask(before)
    assert "《车位 B2-117》" in kairos.ask("/erase 1") and files(kairos)
    assert kairos.ask("好") == "✓ 已彻底清除 #1"
    assert not files(kairos) and not kairos.app.archive.text(1)
    assert "没有 #1" in kairos.ask("/restore 1")
    assert "已经从回收站里清除了" in kairos.ask("/undo")


def test_a_no_or_an_unknown_number_erases_nothing(kairos):
    assert "没有 #2" in kairos.ask("/彻底删除 1 2")
    kairos.ask("/彻底删除 1")
    assert kairos.ask("不") == "好，那就不动了。"
    assert files(kairos) and not kairos.app.archive.get(1).deleted_at


def test_an_item_whose_file_cannot_be_moved_is_not_said_to_be_erased(kairos):
    (kairos.home.archive / ".trash").write_text("in the folder's place")
    kairos.ask("/erase 1")
    assert "没有清除" in kairos.ask("好")
    assert kairos.app.archive.get(1).path.exists()


def test_what_was_read_of_a_bill_goes_with_its_item(kairos):
    assert "已记一笔 #2" in kairos.ask("/spent 打车35")
    kairos.ask("/erase 2")
    kairos.ask("好")
    with kairos.app.db.read() as connection:
        assert not connection.execute(bills.select()).all()


def test_the_copy_that_was_made_to_send_an_item_goes_with_it(kairos):
    kairos.wechat.send_file("合同正文".encode(), "合同.txt")
    kairos.hears("已存档 #2")
    kairos.wechat.say("/get 2")
    until(lambda: any(each.kind == "file" for each in kairos.wechat.shown))
    assert list(kairos.home.spool.glob("out/*/*"))
    kairos.wechat.say("彻底删除2号")
    kairos.hears("要彻底清除吗")
    assert kairos.ask("好") == "✓ 已彻底清除 #2"
    assert not list(kairos.home.spool.glob("out/*/*"))
