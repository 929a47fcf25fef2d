"""What an image looks like, in a few numbers. They are stored: add keys, but never change one's meaning."""

from statistics import median
from typing import Any

import cv2
import numpy as np
from PIL import Image

from kairos.reading.ocr.lines import Phrase

_SAMPLE = 256


def of_picture(image: Image.Image) -> dict[str, Any]:
    """Shares of the pixels, from 0 to 1. Of a tall image, only the first screen or so counts."""
    screen = (0, 0, image.width, min(image.height, 3 * image.width))
    # Sampled, not averaged: averaging would smooth the grain that tells a photo from a screen.
    sample = image.resize((_SAMPLE, _SAMPLE), Image.Resampling.NEAREST, screen)
    rgb = np.asarray(sample).astype(np.int32)
    hue, saturation, value = np.moveaxis(np.asarray(sample.convert("HSV")) / 255, 2, 0)
    vivid = (saturation > 0.35) & (value > 0.35)
    step = np.abs(np.diff(rgb, axis=1)).max(axis=2)
    flat = np.pad(step <= 1, ((0, 0), (0, 1)))
    colours = np.sort(np.bincount(((rgb >> 4) @ [256, 16, 1]).ravel(), minlength=4))[::-1] / _SAMPLE**2
    shares = {
        "flat": flat.mean(),
        "palette": colours[:4].sum(),
        "white": (rgb.min(axis=2) > 230).mean(),
        "dark": (value < 0.28).mean(),
        "vivid": vivid.mean(),
        "red": (vivid & ((hue < 0.07) | (hue > 0.95))).mean(),
        # The light green of one's own messages in WeChat.
        "bubble": (flat & (abs(hue - 0.28) < 0.05) & (abs(saturation - 0.55) < 0.15) & (value > 0.82)).mean(),
    }
    return {
        "width": image.width,
        "height": image.height,
        "colours": image.resize((6, 6), Image.Resampling.BOX, screen).tobytes().hex(),
    } | {name: round(float(share), 3) for name, share in shares.items()}


def of_layout(rows: list[list[Phrase]], image: Image.Image) -> dict[str, Any]:
    width, height = image.size
    phrases = [phrase for row in rows for phrase in row]
    if not phrases:
        return {"rows": 0, "cover": 0}
    usual = median(phrase.height for phrase in phrases)
    shares = {
        "cover": sum((each.right - each.left) * each.height for each in phrases) / (width * height),
        "lettering": usual / min(width, height),
        "balloons": sum(any(_is_in_balloon(each, image) for each in row) for row in rows) / len(rows),
        "columns": sum(len(row) >= 3 for row in rows) / len(rows),
        "wide": sum(any(each.right - each.left > 0.6 * width for each in row) for row in rows) / len(rows),
    }
    large = [each for row in rows[:12] for each in row if each.height > 1.25 * usual]
    headings = [each.text[:60] for each in sorted(large, key=lambda each: -each.height)[:4]]
    cells = [[(len(each.text), int(each.left), int(each.right)) for each in row] for row in rows]
    return {"rows": len(rows), "headings": headings, "cells": cells} | {
        name: round(n, 3) for name, n in shares.items()
    }


def _is_in_balloon(phrase: Phrase, image: Image.Image) -> bool:
    """Whether it stands on a patch of its own colour that keeps to one side, as a chat message does."""
    top, left, right = max(0, int(phrase.top)), max(0, int(phrase.left)), int(phrase.right)
    band = np.asarray(image.crop((0, top, image.width, int(phrase.bottom) + 1)))
    if not band[:, left:right].size:
        return False
    ground = np.median(band[:, left:right].reshape(-1, 3), axis=0).round()
    on_ground = (cv2.inRange(band, ground - 4, ground + 4) > 0).mean(axis=0) > 0.3
    on_ground[left:right] = True
    edges = np.flatnonzero(~on_ground)
    before, after = edges[edges < left], edges[edges >= right]
    if not (before.size and after.size):
        return False
    near, far = sorted((before[-1] / image.width, 1 - after[0] / image.width))
    differs = edges.size / image.width > 0.75 * (near + far)
    return bool(differs and 0.02 < near < 0.25 and far - near > 0.02)
