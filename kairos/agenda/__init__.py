"""Reminders, todos and the brief."""
