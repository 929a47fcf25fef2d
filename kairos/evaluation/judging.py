"""Holds what was really stored against what a scenario expects."""

from collections.abc import Iterator, Sequence

from kairos.agent.store import Store
from kairos.app import App
from kairos.archive.storage.items import FiledBy
from kairos.evaluation.scenarios import Scenario
from kairos.memory.entries import Part


def lasting(app: App) -> list[str]:
    return [each.text for part in Part if part is not Part.EPISODE for each in app.memory.entries(part)]


def faults(app: App, scenario: Scenario, before: Sequence[str], replies: Sequence[str]) -> Iterator[str]:
    """`before` is the lasting memory at the start, and `replies` what was said after each step."""
    if app.conversation.count_warned():
        yield "没做却一再说做了"
    if scenario.reply and not scenario.reply.search(replies[-1]):
        yield f"回答不对：{' '.join(replies[-1].split())[:60]}"
    yield from (f"没有调用 {name}" for name in scenario.calls if name not in _last_calls(app))
    yield from _memory(app, scenario, before)
    yield from _agenda(app, scenario)
    for number, wanted in enumerate(scenario.categories, 1):
        item = app.archive.get(number)
        if item.filed_by is FiledBy.LOCAL:
            yield f"模型没有给 #{number} 分类"
        elif not wanted.search(item.category):
            yield f"#{number} 在【{item.category}】，应该在【{wanted.pattern}】"


def _last_calls(app: App) -> set[str]:
    store = Store(app.db, app.memory, app.toolbox, app.settings.zone)
    turn = store.turns.get()
    return {each.name for each in store.calls.of(turn.id)} if turn else set()


def _memory(app: App, scenario: Scenario, before: Sequence[str]) -> Iterator[str]:
    now, core = lasting(app), app.memory.core()
    yield from (f"长期要求里没有“{each.pattern}”" for each in scenario.in_core if not each.search(core))
    yield from (f"“{each.pattern}”不该在长期要求里" for each in scenario.not_in_core if each.search(core))
    yield from (
        f"记忆里没有“{each.pattern}”" for each in scenario.in_memory if not any(map(each.search, now))
    )
    yield from (
        f"不该留着：{line}" for line in now if any(each.search(line) for each in scenario.not_in_memory)
    )
    if scenario.memory_unchanged:
        yield from (f"不该记：{line}" for line in now if line not in before)
        yield from (f"不该删：{line}" for line in before if line not in now)


def _agenda(app: App, scenario: Scenario) -> Iterator[str]:
    if scenario.agenda is None:
        return
    agenda, wording = app.agenda, app.agenda.wording
    stored = [*map(wording.reminder, agenda.reminders.pending()), *map(wording.todo, agenda.todos.pending())]
    if len(stored) != len(scenario.agenda) or not all(
        any(map(each.search, stored)) for each in scenario.agenda
    ):
        yield f"提醒和待办不对：{'；'.join(stored) or '一条也没有'}"
