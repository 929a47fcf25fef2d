"""The changes that the owner asks for: remembering, revising and forgetting."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from kairos.db import Database
from kairos.errors import Hint, Refusal
from kairos.memory import statements
from kairos.memory.change_log import ChangeLog
from kairos.memory.entries import CORE, PROFILE, Edit, MemoryLine, Part, Plan, Source, to_the_owner
from kairos.memory.episodes import episode
from kairos.memory.file_formats import unbulleted
from kairos.memory.folder import LASTING, Folder
from kairos.memory.forgetting import Forgetting
from kairos.memory.same_fact import is_about_someone_else, is_about_the_owner, states
from kairos.owner import Receipt
from kairos.text.terms import gist, likeness, share, squeezed
from kairos.when.pinning import pin_days


def matching(text: str, entries: Sequence[MemoryLine]) -> list[MemoryLine]:
    """The entries that a rough quotation may mean, by the strictest test that any of them passes."""
    text = unbulleted(text).removesuffix("（不确定）")
    wanted = squeezed(text)
    if not wanted or len(text) > 10 * statements.LONGEST_LINE:
        return []
    if is_about_the_owner(text):
        entries = [each for each in entries if not is_about_someone_else(each.text)]
    tests: list[Callable[[str], bool]] = [
        lambda line: text in (line, to_the_owner(line)),
        lambda line: statements.says_the_same(text, line),
        lambda line: len(wanted) > 1 and wanted in squeezed(line),
        lambda line: bool(gist(text)) and share(text, line) == 1 and _holds_its_verbs(text, line),
        lambda line: likeness(text, line) >= 0.6 and not statements.differ_in_subject(text, line),
    ]
    return next((found for test in tests if (found := [each for each in entries if test(each.text)])), [])


def _holds_its_verbs(text: str, line: str) -> bool:
    """住 in 住在宁波 is not the 住 of 住院: a character that stands alone must do so in the line too."""
    return {each for each in gist(text) if len(each) == 1} <= gist(line) or states(line, text)


def the_one(text: str, entries: Sequence[MemoryLine]) -> list[MemoryLine]:
    """The entry that `text` means, with its copies in other files. Empty if there is none."""
    found = matching(text, entries)
    if any(not statements.says_the_same(each.text, found[0].text) for each in found):
        choices = "".join(f"\n- {to_the_owner(each.text)}" for each in found[:8])
        raise Refusal(f"有 {len(found)} 条都对得上，没有改动。请写出完整的那一条：{choices}")
    return found


def storing(new: MemoryLine, named: Sequence[MemoryLine], entries: Sequence[MemoryLine]) -> Plan:
    """Add `new` in place of the entries that were named, those that it contradicts, and its own copies."""
    entries = _related([new], entries)
    copies = [each for each in entries if statements.says_the_same(new.text, each.text)]
    if kept := next((each for each in copies if each.file == new.file and each not in named), None):
        new = kept
    contradicted = [each for each in entries if statements.contradicts(new.text, each.text)]
    olds = [each for each in dict.fromkeys([*named, *contradicted, *copies]) if each != new]
    retired = "；".join(each.text for each in olds if each not in copies)
    subject = new.text + (f"（取代：{retired}）" if retired else "")
    edits = [Edit(old, None) for old in olds] if new in entries else Edit.replacing(olds, new)
    return Plan("记住", subject, edits)


def storing_apart(
    news: Sequence[MemoryLine], named: Sequence[MemoryLine], entries: Sequence[MemoryLine]
) -> Plan:
    """Like `storing`, with a line for each rule. Of a stored line with several, only the changed one goes."""
    news = [each for new in news for each in _apart(new)]
    after, retired = list(entries), list(named)
    for old in _related([*news, *named], entries):
        parts = _apart(old)
        is_contradicted = any(statements.contradicts(new.text, each.text) for new in news for each in parts)
        if parts[1:] and (is_contradicted or old in named):
            after = [each for each in (*after, *parts) if each != old]
            if not is_contradicted:
                retired.append(max(parts, key=lambda each: max(share(each.text, new.text) for new in news)))
    if after == list(entries) and not news[1:]:
        return storing(news[0], named, entries)
    subjects = []
    for new in news:
        plan = storing(new, [each for each in retired if each in after and each not in news], after)
        after = plan.applied_to(after)
        subjects.append(plan.subject)
    stood, stand = set(entries), set(after)
    added = [Edit(None, each) for each in after if each not in stood]
    return Plan("记住", "；".join(subjects), added + [Edit(old, None) for old in entries if old not in stand])


def _related(lines: Sequence[MemoryLine], entries: Sequence[MemoryLine]) -> list[MemoryLine]:
    """The few entries that are worth comparing with these lines."""
    keys = {key for each in lines for key in statements.keys(each.text)}
    return [each for each in entries if not keys.isdisjoint(statements.keys(each.text))]


def _apart(entry: MemoryLine) -> list[MemoryLine]:
    return [replace(entry, text=each) for each in statements.rules_apart(entry.text)]


@dataclass
class Editor:
    """Each change takes a `key`: given the same one again, it changes nothing more."""

    _db: Database
    _folder: Folder
    _changes: ChangeLog
    _forgetting: Forgetting
    _zone: ZoneInfo
    _caveat_for: Callable[[str], str]
    """Given a line: why it will not be obeyed as things stand, if so."""

    def remember(
        self,
        text: str | Sequence[str],
        replaces: str = "",
        *,
        key: str,
        source: Source = "command",
        words: str = "",
        part: Part | None = None,
        title: str = "",
    ) -> Receipt:
        """With no `part`, what is plainly a fact goes to the profile, and anything else to the core."""
        return self.carry_out(lambda: self.plan_remembering(text, replaces, part, title), key, source, words)

    def forget(self, text: str, *, key: str, source: Source = "command", words: str = "") -> Receipt:
        return self.carry_out(lambda: self.plan_forgetting(text), key, source, words)

    def add(self, part: Part, text: str, title: str = "", *, key: str) -> Receipt:
        """Add a line to any part. `title` names the topic or the rule file."""
        new = self._entry(part, self._pinned(_checked(text, part)), title)
        return self.carry_out(lambda: storing(new, [], self._rivals_of(new)), key, "page")

    def revise(self, entry: MemoryLine, text: str, *, key: str) -> Receipt:
        """Reword one entry. Refused if it no longer reads as it did."""
        return self.carry_out(lambda: self.plan_revising(entry, text), key, "page")

    def erase(self, entry: MemoryLine, *, key: str) -> Receipt:
        """Forget this entry, as `forget` would."""
        return self.carry_out(lambda: self._forgetting.of_entries(self._must_stand([entry])), key, "page")

    def undo(self, key: str) -> Receipt:
        """Take back the newest change to the memory, whatever else was done since."""
        return self._changes.undo_latest(key)

    def preview_remember(
        self,
        text: str | Sequence[str],
        replaces: str = "",
        *,
        key: str,
        part: Part | None = None,
        title: str = "",
    ) -> str:
        """What `remember` would do, for an approval. It refuses what that would refuse."""
        made = self._changes.with_key(key)
        return (made.plan if made else self.plan_remembering(text, replaces, part, title)).summary

    def preview_forget(self, text: str, *, key: str) -> str:
        made = self._changes.with_key(key)
        plan = made.plan if made else self.plan_forgetting(text)
        return plan.summary + plan.side_effects

    def only_hides_chat(self, text: str, *, key: str) -> bool:
        made = self._changes.with_key(key)
        return (made.plan if made else self.plan_forgetting(text)).only_hides_chat

    def has_made(self, key: str) -> bool:
        return self._changes.with_key(key) is not None

    def with_similar(self, receipt: Receipt, text: str) -> Receipt:
        """Adds the lines that look like the one just stored, for the owner to judge."""
        if not (alike := "".join(f"\n- {to_the_owner(line)}" for line in self.similar_to(text))):
            return receipt
        chat = f"\n相近的还有这些，过时的可以用 /forget 去掉：{alike}"
        return replace(receipt, hint=Hint(chat, f"\n相近的还有这些，过时的可以删掉：{alike}"))

    def similar_to(self, text: str) -> list[str]:
        """Other lines that look like this one, which code cannot tell to be its earlier versions."""
        line = self._pinned(unbulleted(text))
        lines = (each.text for each in self._folder.entries(Part.CORE, Part.PROFILE))
        alike = (each for each in lines if share(line, each) >= 0.4 and share(each, line) >= 0.4)
        others = (each for each in alike if each not in re.split("[，,；;。]", line))
        return list(islice((each for each in others if not statements.says_the_same(line, each)), 5))

    def plan_remembering(
        self, text: str | Sequence[str], replaces: str, part: Part | None = None, title: str = ""
    ) -> Plan:
        entries = self._folder.entries(*LASTING)
        named = the_one(replaces, entries)

        def entry(line: str) -> MemoryLine:
            own = part or (Part.PROFILE if statements.is_fact(line) else Part.CORE)
            if statements.binds_background_jobs(line):
                own = Part.CORE
            if own is Part.PROFILE and named and named[0].part is Part.TOPIC:
                return self._entry(Part.TOPIC, line, named[0].title)
            return self._entry(own, line, title)

        lines = [text] if isinstance(text, str) else text
        return storing_apart(
            [entry(self._pinned(statements.standalone(each))) for each in lines], named, entries
        )

    def plan_forgetting(self, text: str) -> Plan:
        if len(squeezed(text)) < 2 or len(text) > 10 * statements.LONGEST_LINE:
            raise Refusal("要忘掉哪一条？写出它里面的几个字就行，发 /memory 可以看全部。")
        if found := the_one(text, self._folder.entries(*LASTING)):
            return self._forgetting.of_entries(found)
        return self._forgetting.of_what_was_said(unbulleted(text))

    def plan_revising(self, entry: MemoryLine, text: str) -> Plan:
        [entry] = self._must_stand([entry])
        line = _checked(text, entry.part)
        # A 明天 that was there already was not said today.
        new = replace(entry, text=self._pinned(line) if self._pinned(entry.text) == entry.text else line)
        if new == entry:
            return Plan("记住", new.text)
        plan = storing(new, [], [each for each in self._rivals_of(new) if each != entry])
        is_added = any(edit.new for edit in plan.edits)
        retired = [Edit(edit.old, None) for edit in plan.edits if edit.old]
        return Plan("改为", plan.subject, [Edit(entry, new if is_added else None), *retired])

    def carry_out(self, planning: Callable[[], Plan], key: str, source: Source, words: str = "") -> Receipt:
        """Make a change and return its receipt. The same `key` again only gives that receipt."""
        self._changes.apply_pending()
        with self._db.write():
            if self._changes.with_key(key) is None:
                plan = planning()
                if not plan.edits and not plan.forgotten:
                    return self._receipt(plan)
                self._folder.check(plan.edits)
                self._changes.intend(key, source, words, plan)
        self._changes.apply_pending()
        change = self._changes.with_key(key)
        assert change
        if change in self._changes.pending():
            raise Refusal(
                "记忆文件现在读不了，这一条等它改好后再写。", hint=Hint("发 /memory 看是哪个文件。")
            )
        return self._receipt(change.plan)

    def _receipt(self, plan: Plan) -> Receipt:
        stored = [each.new.text for each in plan.edits if each.new] if plan.edits else [plan.subject]
        caveats = [] if plan.forgotten else filter(None, map(self._caveat_for, stored))
        return replace(plan.receipt, detail=plan.receipt.detail + "".join(f"\n⚠ {each}" for each in caveats))

    def _pinned(self, line: str) -> str:
        return pin_days(line, datetime.now(self._zone))

    def _entry(self, part: Part, line: str, title: str) -> MemoryLine:
        if part is Part.EPISODE:
            return episode(line, [], datetime.now(self._zone))
        if part is Part.PROFILE:
            return MemoryLine(PROFILE, line, {"confidence": 1.0, "reason": "你自己说的"})
        return MemoryLine(CORE if part is Part.CORE else self._folder.named(part, title), line)

    def _must_stand(self, entries: Sequence[MemoryLine]) -> list[MemoryLine]:
        """The entries as their files hold them now."""
        present = {each: each for each in self._folder.entries(*Part)}
        if any(entry not in present for entry in entries):
            raise Refusal("这一条刚被改过或删掉了，没有改动。请刷新后再试。")
        return [present[entry] for entry in entries]

    def _rivals_of(self, new: MemoryLine) -> list[MemoryLine]:
        """The entries that a new one may repeat or contradict. A day's episode stands beside other days'."""
        if new.part is Part.EPISODE:
            return list(self._folder.read(new.file).entries)
        return self._folder.entries(*LASTING)


def _checked(text: str, part: Part) -> str:
    """An episode has its date, so 这个周末 means something there."""
    return statements.storable(text) if part is Part.EPISODE else statements.standalone(text)
