"""Slash commands: answered at once, with no model. A registry, then one file per family."""
