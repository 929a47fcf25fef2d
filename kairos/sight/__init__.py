"""Sight: a local image-text model, which puts pictures and phrases in one space of vectors."""
