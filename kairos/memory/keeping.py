"""The changes that the owner asks for: remembering, revising and forgetting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from kairos.db import Database
from kairos.errors import Refusal
from kairos.memory import wording
from kairos.memory.changes import Changes
from kairos.memory.entries import CORE, Edit, Entry, Part, Source, Stored
from kairos.memory.folder import LASTING, Folder
from kairos.memory.formats import unbulleted
from kairos.memory.recall import Recall
from kairos.memory.terms import gist, likeness, share, squeezed
from kairos.memory.veil import tells


@dataclass(frozen=True)
class Plan:
    summary: str
    edits: Sequence[Edit] = ()
    forgotten: Sequence[str] = ()


def matching(text: str, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that a rough quotation may mean, by the strictest test that any of them passes."""
    text = unbulleted(text).removesuffix("（不确定）")
    wanted = squeezed(text)
    if not wanted or len(text) > 10 * wording.LONGEST_LINE:
        return []
    tests: list[Callable[[str], bool]] = [
        lambda line: line == text,
        lambda line: wording.says_the_same(text, line),
        lambda line: len(wanted) > 1 and wanted in squeezed(line),
        lambda line: bool(gist(text)) and share(text, line) == 1,
        lambda line: likeness(text, line) >= 0.6 and not wording.differ_in_subject(text, line),
    ]
    return next((found for test in tests if (found := [each for each in entries if test(each.text)])), [])


def the_one(text: str, entries: Sequence[Entry]) -> list[Entry]:
    """The entry that `text` means, with its copies in other files. Empty if there is none."""
    found = matching(text, entries)
    if any(not wording.says_the_same(each.text, found[0].text) for each in found):
        choices = "".join(f"\n- {each.text}" for each in found[:8])
        raise Refusal(f"有 {len(found)} 条都对得上，没有改动。请写出完整的那一条：{choices}")
    return found


def storing(new: Entry, named: Sequence[Entry], entries: Sequence[Entry]) -> Plan:
    """Add `new` in place of the entries that were named, those that it contradicts, and its own copies."""
    copies = [each for each in entries if wording.says_the_same(new.text, each.text)]
    if kept := next((each for each in copies if each.file == new.file and each not in named), None):
        new = kept
    contradicted = [each for each in entries if wording.contradicts(new.text, each.text)]
    olds = [each for each in dict.fromkeys([*named, *contradicted, *copies]) if each != new]
    retired = "；".join(each.text for each in olds if each not in copies)
    summary = f"记住：{new.text}" + (f"（取代：{retired}）" if retired else "")
    return Plan(summary, [Edit(old, None) for old in olds] if new in entries else Edit.replacing(olds, new))


class Keeping:
    def __init__(self, db: Database, folder: Folder, changes: Changes, recall: Recall) -> None:
        self._db = db
        self._folder = folder
        self._changes = changes
        self._recall = recall

    def remember(self, text: str, replaces: str, key: str, source: Source, words: str) -> Stored:
        receipt = self.carry_out(lambda: self.plan_remembering(text, replaces), key, source, words)
        line = unbulleted(text)
        others = [
            each.text for each in self._folder.entries(Part.CORE, Part.PROFILE) if each.text not in receipt
        ]
        return Stored(receipt, tuple(other for other in others if likeness(line, other) >= 0.4)[:5])

    def plan_remembering(self, text: str, replaces: str) -> Plan:
        new = Entry(CORE, wording.standalone(text))
        entries = self._folder.entries(*LASTING)
        return storing(new, the_one(replaces, entries), entries)

    def plan_forgetting(self, text: str) -> Plan:
        if len(squeezed(text)) < 2 or len(text) > 10 * wording.LONGEST_LINE:
            raise Refusal("要忘掉哪一条？写出它里面的几个字就行，发 /memory 可以看全部。")
        if found := the_one(text, self._folder.entries(*LASTING)):
            return self.plan_erasing(found)
        text = unbulleted(text)
        if not any(tells(passage.text, text) for passage in self._recall.search(text, 20, by_meaning=False)):
            raise Refusal(f"记忆里没有“{text[:60]}”。发 /memory 看看记了什么。")
        return Plan(f"忘掉聊天记录里的：{text}", self._episodes_telling([text]), [text])

    def plan_erasing(self, entries: Sequence[Entry]) -> Plan:
        self._must_stand(entries)
        # The words that an entry came from may put it quite differently.
        sources = [events[0].words for events in self._changes.histories(entries) if events]
        forgotten = [entries[0].text, *(words for words in sources if len(gist(words)) > 1)]
        edits = [Edit(entry, None) for entry in entries]
        edits += [edit for edit in self._episodes_telling(forgotten) if edit not in edits]
        return Plan(f"忘掉：{entries[0].text}", edits, forgotten)

    def plan_revising(self, entry: Entry, text: str) -> Plan:
        [entry] = self._must_stand([entry])
        new = replace(entry, text=wording.storable(text))
        if new == entry:
            return Plan(f"记住：{new.text}")
        is_there = new in self._folder.read(entry.file).entries
        return Plan(f"改为：{new.text}", [Edit(entry, None if is_there else new)])

    def carry_out(self, planning: Callable[[], Plan], key: str, source: Source, words: str = "") -> str:
        """Make a change and return its receipt. The same `key` again only gives that receipt."""
        self._changes.settle()
        with self._db.write():
            if self._changes.with_key(key) is None:
                plan = planning()
                if not plan.edits and not plan.forgotten:
                    return f"✓ 已{plan.summary}"
                self._folder.check(plan.edits)
                self._changes.intend(key, source, words, plan.summary, plan.edits, plan.forgotten)
        self._changes.settle()
        change = self._changes.with_key(key)
        assert change
        if change in self._changes.pending():
            raise Refusal("记忆文件现在读不了，这一条等它改好后再写。发 /memory 看是哪个文件。")
        return change.receipt

    def _must_stand(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries as their files hold them now."""
        present = {each: each for each in self._folder.entries(*Part)}
        if any(entry not in present for entry in entries):
            raise Refusal("这一条刚被改过或删掉了，没有改动。请刷新后再试。")
        return [present[entry] for entry in entries]

    def _episodes_telling(self, texts: Sequence[str]) -> list[Edit]:
        episodes = self._folder.entries(Part.EPISODE)
        return [Edit(each, None) for each in episodes if any(tells(each.text, text) for text in texts)]
