"""Turning whatever the owner sends into text, and into pictures that a model or a chat accepts."""
