"""Random float32 arrays with one row per sound source or scene."""

import numpy as np


class RandomRows:
    """Each method returns (`row_count`, *shape), or (`row_count`, 1) without a shape."""

    def __init__(self, rng: np.random.Generator, row_count: int) -> None:
        self.rng = rng
        self.row_count = row_count

    def sample_normal(self, *shape: int) -> np.ndarray:
        return self.rng.standard_normal((self.row_count, *(shape or [1])), np.float32)

    def sample_uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return low + (high - low) * self.rng.random((self.row_count, *(shape or [1])), np.float32)

    def sample_log_uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return low * (high / low) ** self.sample_uniform(0, 1, *shape)

    def sample_log_normal(self, sigma: float | np.ndarray, *shape: int) -> np.ndarray:
        return np.exp(sigma * self.sample_normal(*shape))

    def sample_bernoulli(self, probability: float | np.ndarray, *shape: int) -> np.ndarray:
        return self.sample_uniform(0, 1, *shape) < probability

    def sample_smooth_curve(self, term_count: int, point_count: int, *shape: int, decay: float = 0) -> np.ndarray:
        """(`row_count`, *shape, `point_count`): cosine series of unit variance whose term k falls as k ** -`decay`."""
        orders = np.arange(1, term_count + 1)[:, None]
        basis = np.cos(np.pi * orders * np.arange(point_count) / point_count) / orders**decay
        basis /= np.sqrt(np.mean(basis**2) * term_count)
        return np.asarray(self.sample_normal(*shape, term_count) @ basis.astype(np.float32))
