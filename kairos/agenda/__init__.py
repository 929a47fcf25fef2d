"""Reminders, scheduled tasks, todos, the events in items, and the daily brief."""

from kairos.agenda.dependencies import Dependencies
from kairos.agenda.facade import Agenda
from kairos.agenda.rows import Purpose, Reminder, Todo

__all__ = ["Agenda", "Dependencies", "Purpose", "Reminder", "Todo"]
