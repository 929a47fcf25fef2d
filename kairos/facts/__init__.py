"""Reads the facts and the events in filed items, and answers questions from them."""
