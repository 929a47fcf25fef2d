"""A request for a reminder or a todo, read into its time, its conditions and its subject."""
