"""From a file or its text to the fields of a bill. Nothing here touches the database."""
