"""Choosing the model, the second route, the backup folder and more, for `kairos init` and the page alike."""

SAVED_AT, APPLIED_AT = "setup.saved_at", "setup.applied_at"
"""In the database: when settings were last saved, and which such time the daemon has taken up."""
