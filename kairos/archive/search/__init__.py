"""Finding items: by their words, their dates and their look."""
