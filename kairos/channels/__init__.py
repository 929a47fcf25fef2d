"""The ways to reach the owner."""
