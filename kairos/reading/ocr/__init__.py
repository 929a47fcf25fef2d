"""Text in a picture."""
