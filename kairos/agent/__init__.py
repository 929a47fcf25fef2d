"""The conversation: its loop, its transcript and its guards."""

from kairos.agent.conversation import Conversation
from kairos.agent.scheduled_tasks import ScheduledTasks

__all__ = ["Conversation", "ScheduledTasks"]
