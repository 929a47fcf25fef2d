"""The offer of a reminder for an event that the classifier saw in an image."""

import re
import time

from kairos.agenda.reminders import Reminders
from kairos.agenda.rows import storable
from kairos.agenda.sentences.reminders import read_time
from kairos.agenda.wording import Wording
from kairos.errors import Refusal
from kairos.owner import Owner, Question, Receipt, Route
from kairos.when.clocks import DAY, HOUR

_KIND = "reminder"
_LEADS = (3 * HOUR, 2 * HOUR, HOUR, 600, 0)
"""From the event's own lead on, the first of these that is still ahead."""
_FLIGHT = re.compile(
    "航班|航空|起飞|登机|飞机|机票|飞往|(?i:flight)"
    "|(?<![A-Z0-9])(?:[A-Z]{2}|[0-9][A-Z]) ?[0-9]{3,4}(?![0-9会教室房])"
)
_TRAIN = re.compile(
    "高铁|动车|火车|列车|城际|车次|车票|发车|检票|(?i:train)(?![a-z])"
    "|(?<![A-Z0-9])[GDCZTK][0-9]{1,4}(?![0-9A-Z]| ?(?:会议|教|室|房|[栋座楼区厅馆号]|航站|科目|驾))"
)
_LONGEST_SUBJECT = 60


class Offers:
    def __init__(self, reminders: Reminders, owner: Owner, wording: Wording) -> None:
        self._reminders = reminders
        self._questions, self._log = owner.questions, owner.log
        self._wording = wording
        owner.questions.on_yes(_KIND, self._accept)

    def offer(self, what: str, when: str, route: Route) -> tuple[str, int] | None:
        """A line for an image's receipt and the number of its question. None for a past or unclear time."""
        try:
            event = read_time(when, self._wording.now())
        except Refusal:
            return None
        if event.repeat or not (text := storable(what[:_LONGEST_SUBJECT])):
            return None
        at = event.at.timestamp()
        if event.timed:
            if f"{event.at.hour}:{event.at:%M}" not in text:
                text += f"（{event.at:%H:%M}）"
            leads = _LEADS[_LEADS.index(_time_to_get_there(what)) :]
            at -= next(lead for lead in leads if not lead or at - lead > time.time() + 60)
        asking = f"要在 {self._wording.time(at)} 提醒你“{text}”吗？"
        lifetime = min(at - time.time(), 7 * DAY)
        number = self._questions.open(_KIND, asking, {"text": text, "at": at}, route=route, lifetime=lifetime)
        # For an answer such as 提前两小时. Times alone, since the subject is outside text.
        when = self._wording.time(event.at.timestamp()) if event.timed else self._wording.day(event.at)
        self._log.note(f"刚存的图里有件事在 {when}，已问主人要不要在 {self._wording.time(at)} 提醒")
        return f"{asking}回复 好（或 /yes {number}）", number

    def _accept(self, question: Question) -> Receipt:
        return self._reminders.put(question.action["text"], question.action["at"], key=f"offer:{question.id}")


def _time_to_get_there(what: str) -> int:
    return 3 * HOUR if _FLIGHT.search(what) else 2 * HOUR if _TRAIN.search(what) else HOUR
