"""Neither an undo nor an editor overwrites a change that was made after it."""

from uuid import uuid4

import pytest

from kairos.agenda import actions as agenda
from kairos.app import App
from kairos.archive import actions as archive
from kairos.bills import actions as bills
from kairos.errors import Refusal
from kairos.tools.registry import Call
from kairos.tools.undo import undo
from tests.bills.samples import invoice_xml
from tests.waiting import until

# The action that sets a value, two values, the value as it is stored, and what its editor showed.
CHANGES = {
    "a title": (
        lambda v: archive.retitle(id=2, title=v),
        "甲",
        "乙",
        lambda a: a.archive.get(2).title,
        "title",
    ),
    "a note": (
        lambda v: archive.replace_note(id=2, note=v),
        "甲",
        "乙",
        lambda a: a.archive.get(2).note,
        "note",
    ),
    "a category": (
        lambda v: archive.move(ids=2, category=v),
        "甲",
        "乙",
        lambda a: a.archive.get(2).category,
        "category",
    ),
    "a memo": (lambda v: archive.edit_memo(id=2, text=v), "甲", "乙", lambda a: a.archive.text(2), "text"),
    "a todo": (
        lambda v: agenda.edit_todo(id=1, text=v),
        "甲",
        "乙",
        lambda a: a.agenda.todos.get(1).text,
        "text",
    ),
    "a reminder": (
        lambda v: agenda.edit_reminder(id=1, text=v),
        "甲",
        "乙",
        lambda a: a.agenda.reminders.get(1).text,
        "text",
    ),
    "a bill": (
        lambda v: bills.correct_bill(query=1, amount=v),
        "100.00",
        "200.00",
        lambda a: str(a.bills.claims.expenses()[0].fields.amount),
        "amount",
    ),
}


@pytest.fixture
def app(home):
    app = App(home)
    app.work()
    app.archive.intake.take_file(invoice_xml("58"), "1.xml", key="bill", route=None, received_at=1.0)
    until(lambda: any(each.fields.amount for each in app.bills.claims.expenses()))
    for each in (
        archive.add_memo(text="车位"),
        agenda.add_todo(text="买盐"),
        agenda.set_reminder(text="吃药", when="每天8点"),
    ):
        app.executor.for_owner(each)
    yield app
    app.close()


@pytest.mark.parametrize("what", CHANGES)
def test_an_older_undo_waits_until_the_later_change_is_undone(app, what):
    change, first, second, stored, _ = CHANGES[what]
    run, original = app.executor.for_owner, stored(app)
    run(change(first))
    entry = app.owner.journal.latest()
    run(change(second))
    with pytest.raises(Refusal, match="又有变动"):
        run(undo(entry=entry))
    assert stored(app) == second
    run(undo())
    assert stored(app) == first
    run(undo())
    assert stored(app) == original


@pytest.mark.parametrize("what", CHANGES)
def test_an_editor_that_was_opened_before_a_change_saves_nothing(app, what):
    change, first, second, stored, field = CHANGES[what]
    editor = Call(uuid4().hex, by_owner=True, seen={field: stored(app)})
    app.executor.for_owner(change(first), editor)
    with pytest.raises(Refusal, match="别处改过"):
        app.executor.for_owner(change(second), editor)
    assert stored(app) == first


def test_a_bills_editor_does_not_bring_back_one_that_was_dismissed(app):
    editor = Call("a", by_owner=True, seen={"seller": app.bills.claims.expenses()[0].fields.seller})
    app.executor.for_owner(bills.correct_bill(query=1, decision="不是票据"))
    with pytest.raises(Refusal, match="别处改过"):
        app.executor.for_owner(bills.correct_bill(query=1, seller="青禾餐饮"), editor)
    assert app.bills.claims.expenses() == []


def test_a_receipt_shows_the_new_value_and_names_a_few_items_by_title(app):
    def told(request):
        return app.executor.for_owner(request)[0].text

    assert told(archive.retitle(id=1, title="房租")) == "✓ 已把 #1 改名为《房租》"
    assert told(archive.annotate(id=1, note="已交")) == "✓ 已给 #1《房租》加上备注：已交"
    assert told(archive.move(ids=[1, 2], category="家")) == "✓ 已移动 #1《房租》#2《车位》→【家】"
