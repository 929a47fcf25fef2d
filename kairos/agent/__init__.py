"""The conversation: its loop, its transcript and its guards."""

from kairos.agent.conversation import Conversation
from kairos.agent.errand import Errands

__all__ = ["Conversation", "Errands"]
