"""The conversation: its loop, its transcript and its guards."""
