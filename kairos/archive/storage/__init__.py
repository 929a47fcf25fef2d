"""The items' rows and their files, kept in step."""
