"""Reminders, scheduled tasks, todos and the daily brief."""

from kairos.agenda.facade import Agenda
from kairos.agenda.rows import Purpose, Receipt, Reminder, Todo
from kairos.agenda.surroundings import Surroundings

__all__ = ["Agenda", "Purpose", "Receipt", "Reminder", "Surroundings", "Todo"]
