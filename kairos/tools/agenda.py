"""Tools for reminders and todos."""
