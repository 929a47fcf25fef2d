"""What the tests of one process share, since each would spend most of its time making it anew."""

import sqlalchemy

from kairos.reading.reader import Reader

_spare_children = []
_first_engine = []


class SharingReader(Reader):
    """Takes over the reading process that an earlier test left idle."""

    def _running(self, *, low_priority):
        with self._changed:
            if not (self._child or self._closed) and _spare_children:
                self._child = _spare_children.pop()
        return super()._running(low_priority=low_priority)

    def close(self):
        with self._changed:
            if self._child and self._child.is_alive() and not (self._jobs or _spare_children):
                self._closed = True
                _spare_children.append(self._child)
                self._child = None
        super().close()


def create_engine(*arguments, **options):
    """With the statements that earlier engines have compiled, which are kept by dialect."""
    engine = sqlalchemy.create_engine(*arguments, query_cache_size=5000, **options)
    if not _first_engine:
        _first_engine.append(engine)
    engine.dialect, engine._compiled_cache = _first_engine[0].dialect, _first_engine[0]._compiled_cache
    return engine
