"""Commands for reminders, todos and the brief."""
