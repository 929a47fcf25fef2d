"""The classifier that needs no model and no network."""

from kairos.archive.filing.local.categories import STARTER_CATEGORIES, UNSURE
from kairos.archive.filing.local.classifier import Label, classify
from kairos.archive.filing.local.similarity import Example, nearest

__all__ = ["STARTER_CATEGORIES", "UNSURE", "Example", "Label", "classify", "nearest"]
