"""Finds the items that are like a given one: by their words and, with sight, by their look."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from kairos.archive.contents import Contents
from kairos.archive.filing.local import similarity
from kairos.archive.search.index import expression, newest
from kairos.archive.search.snippets import Hit, hits_for
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import FILED, Item, items
from kairos.db import Database
from kairos.errors import TemporaryRefusal
from kairos.llm.embeddings import fuse
from kairos.reading.content import Content

_MOST_TERMS = 150
_LOOKED_UP = 200
_COMPARED = 60


@dataclass
class Similar:
    _db: Database
    _catalog: Catalog
    _contents: Contents

    def find(self, number: int, limit: int = 10) -> list[Hit]:
        item = self._catalog.kept(number)
        look = self._contents.sight.stored([number]).get(number)
        if item.unread and not look:
            raise TemporaryRefusal(f"#{number} 还没读完，过一会儿再找。")
        reading = replace(self._contents.stored(number), look=look)
        ranking = fuse(self._by_look(item, reading), self._by_words(item, reading))[:limit]
        return hits_for(self._catalog, self._contents, dict.fromkeys(ranking, ()), close=True)

    def _by_look(self, item: Item, reading: Content) -> list[int]:
        if not reading.look:
            return []
        alike = self._contents.sight.like(reading.look, similarity.unrelated_cosine(reading))
        return self._catalog.among([each for each in alike if each != item.id], FILED)

    def _by_words(self, item: Item, reading: Content) -> list[int]:
        """As the classifier compares items, which is by their colours where there are no words."""
        if not similarity.has_few_words(reading):
            candidates = self._sharing_words(reading)
        elif reading.look:
            return []
        else:
            candidates = self._sharing_words(reading)[: _COMPARED // 2] + self._neighbours(item)
        others = self._catalog.among([each for each in candidates if each != item.id], FILED)[:_COMPARED]
        readings = self._contents.stored_for(others)
        scored = zip(similarity.likenesses(reading, list(readings.values())), readings, strict=True)
        return [number for likeness, number in sorted(scored, reverse=True) if likeness > similarity.CHANCE]

    def _sharing_words(self, reading: Content) -> list[int]:
        """Those that share the most come first. A word counts less, the more items hold it."""
        terms = similarity.terms_in(reading.text)
        weights: Counter[int] = Counter()
        with self._db.read() as connection:
            for term in terms[:: max(1, math.ceil(len(terms) / _MOST_TERMS))]:
                holders = newest(connection, expression([term]), _LOOKED_UP)
                weights.update(dict.fromkeys(holders, 1 + _LOOKED_UP // (len(holders) + 10)))
        return [number for number, _ in weights.most_common(_LOOKED_UP)]

    def _neighbours(self, item: Item) -> list[int]:
        same = (FILED, items.c.category == item.category)
        return [
            each.id for each in self._catalog.find(*same, order=[items.c.received_at.desc()], limit=_COMPARED)
        ]
