"""Time phrases and calendars."""
