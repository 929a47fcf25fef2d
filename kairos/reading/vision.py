"""A vision model's account of a whole image."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kairos.files import prompt
from kairos.llm.client import Model
from kairos.reading.pictures import model_tiles

_AT_ONCE = 4
_SCENE = "画面："
_MOST_SHARED_LINES = 12


def look(model: Model, path: Path, question: str) -> str:
    """One request for each tile, since some servers take few images and others shrink them to fit."""
    tiles = model_tiles(path)

    def ask(position: int) -> str:
        part = f"\n这是长图的第 {position + 1} 段，共 {len(tiles)} 段。" if len(tiles) > 1 else ""
        return model.ask(prompt(__package__, "look"), f"问题：{question}{part}", [tiles[position][1]])

    if len(tiles) == 1:
        return ask(0)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = list(pool.map(ask, range(len(tiles))))
    lines: list[str] = []
    scenes: list[str] = []
    for (tile, _), answer in zip(tiles, answers, strict=True):
        text, _, scene = f"\n{answer}".partition(f"\n{_SCENE}")
        new = [line for line in text.splitlines() if line.strip()]
        lines += new[_repeated(lines, new) :] if tile.shared_above else new
        scenes += [_SCENE + scene.strip()] if scene.strip() else []
    return "\n".join([*lines, *dict.fromkeys(scenes)])


def _repeated(above: list[str], below: list[str]) -> int:
    """How many lines at the start of `below` are the end of `above` again. Spacing may differ."""
    end, start = (
        ["".join(line.split()) for line in lines]
        for lines in (above[-_MOST_SHARED_LINES:], below[:_MOST_SHARED_LINES])
    )
    return next((n for n in range(min(len(end), len(start)), 0, -1) if end[-n:] == start[:n]), 0)
