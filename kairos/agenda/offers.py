"""The offer of a reminder for an event that the classifier saw in an image."""

import time
from collections.abc import Callable

from kairos.agenda.reminders import Reminders
from kairos.agenda.rows import storable
from kairos.agenda.wording import Wording
from kairos.errors import Refusal
from kairos.owner import Question, Questions, Receipt, Route
from kairos.when.clocks import DAY, HOUR

_KIND = "reminder"
_LEADS = (HOUR, 600, 0)
"""The first of these that is still ahead. A reminder at a train's departure would be of no use."""
_LONGEST_SUBJECT = 60


class Offers:
    def __init__(
        self, reminders: Reminders, questions: Questions, wording: Wording, note: Callable[[str, bool], None]
    ) -> None:
        self._reminders = reminders
        self._questions = questions
        self._wording = wording
        self._note = note
        questions.on_yes(_KIND, self._accept)

    def offer(self, what: str, when: str, route: Route) -> tuple[str, int] | None:
        try:
            event = self._reminders.read_time(when)
        except Refusal:
            return None
        if event.repeat or not (text := storable(what[:_LONGEST_SUBJECT])):
            return None
        at = event.at.timestamp()
        if event.timed:
            text += f"（{event.at:%H:%M}）"
            at -= next(lead for lead in _LEADS if not lead or at - lead > time.time() + 60)
        asking = f"要在 {self._wording.time(at)} 提醒你“{text}”吗？"
        lifetime = min(at - time.time(), 7 * DAY)
        number = self._questions.open(_KIND, asking, {"text": text, "at": at}, route=route, lifetime=lifetime)
        # For an answer such as 提前两小时. Times alone, since the subject is outside text.
        when = self._wording.time(event.at.timestamp()) if event.timed else self._wording.day(event.at)
        self._note(f"刚存的图里有件事在 {when}，已问主人要不要在 {self._wording.time(at)} 提醒", False)
        return f"{asking}回复 好（或 /yes {number}）", number

    def _accept(self, question: Question) -> Receipt:
        return self._reminders.put(question.action["text"], question.action["at"], key=f"offer:{question.id}")
