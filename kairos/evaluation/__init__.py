"""Tells whether a model is good enough, by running scenarios through Kairos in scratch homes."""

from kairos.evaluation.card import Card
from kairos.evaluation.runner import evaluate
from kairos.evaluation.scenarios import load

__all__ = ["Card", "evaluate", "load"]
