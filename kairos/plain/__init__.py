"""Everyday requests in plain Chinese, read by code. It only reads: the gateway runs the commands."""

from kairos.plain.grammar import example_for, may_go_before_model, read, subject_asked_for
from kairos.plain.request import AgendaEntry, Items, PlainRequest, Situation

__all__ = [
    "AgendaEntry",
    "Items",
    "PlainRequest",
    "Situation",
    "example_for",
    "may_go_before_model",
    "read",
    "subject_asked_for",
]
