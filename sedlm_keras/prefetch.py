"""Prefetching and parallel mapping of iterators on threads, in order and with bounded memory."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def prefetch_items(items: Iterable[Item], queue_size: int = 4) -> Iterator[Item]:
    """Produces up to `queue_size` of `items` in advance on a thread, whose exceptions are re-raised here."""
    messages: queue.Queue[tuple[Item] | Exception | None] = queue.Queue(queue_size)
    cancelled = threading.Event()

    def produce_items() -> None:
        try:
            for item in items:
                messages.put((item,))
                if cancelled.is_set():
                    return
            messages.put(None)
        except Exception as error:
            messages.put(error)

    threading.Thread(target=produce_items, daemon=True).start()
    try:
        while (message := messages.get()) is not None:
            if isinstance(message, Exception):
                raise message
            yield message[0]
    finally:
        cancelled.set()
        while not messages.empty():
            messages.get()


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item], thread_count: int) -> Iterator[Result]:
    """As `map`, on `thread_count` threads. Unlike `Executor.map`, it consumes `items` lazily."""
    with ThreadPoolExecutor(thread_count) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > thread_count:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
