"""Tuning of glibc's `malloc` for training. Until `retain_freed_memory` is called, no function here has an effect."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# Parameters of `mallopt`, from malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
M_MMAP_MAX = -4
M_ARENA_MAX = -8

LARGE_BLOCK_BYTES = 4 << 20
RESERVE_BYTES = 1 << 28  # JAX spreads a step's updated weights over about this much of the heap

_libc: ctypes.CDLL | None = None
_guard_block: np.ndarray | None = None


def _set_options(options: dict[int, int]) -> None:
    if _libc:
        for parameter, value in options.items():
            _libc.mallopt(parameter, value)


def retain_freed_memory() -> None:
    """By default glibc unmaps large blocks when they are freed, so every step would page-fault its buffers again."""
    global _libc
    if platform.libc_ver()[0] == "glibc":
        _libc = ctypes.CDLL(None)
    _set_options({M_TRIM_THRESHOLD: 2**31 - 1, M_MMAP_MAX: 0, M_ARENA_MAX: 1})


@contextmanager
def unmap_large_blocks() -> Iterator[None]:
    """For eager training, whose many tensor sizes would fragment half of the heap."""
    _set_options({M_MMAP_THRESHOLD: LARGE_BLOCK_BYTES, M_MMAP_MAX: 1 << 16})
    try:
        yield
    finally:
        _set_options({M_MMAP_MAX: 0})


def trim_heap() -> None:
    """Returns freed memory to the operating system.

    A small allocation between two steps must not split the free block that the steps' large buffer reuses, or a second
    buffer is allocated. So a smaller free block is reserved for those, and a guard block keeps the two from coalescing.
    """
    global _guard_block
    if _libc:
        reserve_block = np.empty(RESERVE_BYTES, "uint8")
        _guard_block = np.empty(RESERVE_BYTES, "uint8")
        del reserve_block
        _libc.malloc_trim(0)
