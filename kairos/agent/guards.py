"""When a job must stop, whatever the model wants."""

from collections.abc import Callable, Sequence

from kairos.agent.tool_calls import RecordedCall
from kairos.agent.turns import Plan

MOST_CALLS = 20
CALLS_PER_MESSAGE = 3
"""Messages that piled up during an outage share one turn, and must not run out of calls."""
MOST_REPEATS = 3
MOST_DENIALS = 3


def reason_to_stop(
    calls: Sequence[RecordedCall], plan: Plan | None, messages: Callable[[], int]
) -> str | None:
    """Judged before each step, on the calls so far. `messages` counts the owner's messages in the job."""
    answered = [each for each in calls if each.question and each.finished and each.state != "skipped"]
    if [each.state for each in answered[-MOST_DENIALS:]] == ["denied"] * MOST_DENIALS:
        return f"你连续 {MOST_DENIALS} 次没有同意"
    finished = [each for each in calls if each.finished]
    upcoming = next((each for each in calls if not each.finished), None)
    if upcoming is None:
        return None
    counted = [each for each in finished if each.step == upcoming.step] if plan and plan.shown else finished
    if len(counted) >= MOST_CALLS and len(counted) >= CALLS_PER_MESSAGE * messages():
        return f"工具调用到了 {len(counted)} 次的上限"
    latest = [each for each in finished if each.state != "skipped"][1 - MOST_REPEATS :]
    if len(latest) == MOST_REPEATS - 1 and all(upcoming.repeats(each) for each in latest):
        return f"同一个调用连续出现了 {MOST_REPEATS} 次"
    return None
