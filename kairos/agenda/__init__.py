"""Reminders, scheduled tasks, todos and the daily brief."""

from kairos.agenda.facade import Agenda
from kairos.agenda.surroundings import Surroundings

__all__ = ["Agenda", "Surroundings"]
