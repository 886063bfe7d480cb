"""A cache that is bounded by size."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")

# What an entry costs besides its text: the key, the table's slot and a few small objects.
_ENTRY_BYTES = 600


class Cache(Generic[Value]):
    """Forgets the least recently used values once they pass a size. Safe between threads."""

    def __init__(self, max_bytes: int, size: Callable[[Value], int]) -> None:
        self.max_bytes, self.bytes = max_bytes, 0
        self._size = size
        self._entries: OrderedDict[bytes, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._makers: WeakValueDictionary[bytes, threading.Semaphore] = WeakValueDictionary()

    def get(self, key: bytes) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: bytes, value: Value) -> None:
        size = self._size(value) + _ENTRY_BYTES
        with self._lock:
            self.bytes += size - self._entries.pop(key, (value, 0))[1]
            self._entries[key] = (value, size)
            while self.bytes > self.max_bytes:
                self.bytes -= self._entries.popitem(last=False)[1][1]

    def get_or_make(self, key: bytes, make: Callable[[], Value]) -> Value:
        """Threads that want the same value wait for the first. If `make` raises, none is kept."""
        if (value := self.get(key)) is not None:
            return value
        with self._making(key):
            if (value := self.get(key)) is None:
                value = make()
                self.put(key, value)
            return value

    @contextmanager
    def _making(self, key: bytes) -> Iterator[None]:
        with self._lock:
            turn = self._makers.setdefault(key, threading.Semaphore())
        with turn:
            yield
