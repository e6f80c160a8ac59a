"""Crops that hold none of the classes: synthetic sounds, and the user's own `negatives`."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sedlm_keras.augmentation.background import BackgroundNoisePool
from sedlm_keras.features.extractors import FeatureExtractor
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.synthesis.negatives import NegativeSynthesizer

MAX_POOL_FRAMES = 1 << 15
HARD_NEGATIVE_PROBABILITY = 0.5
# Batches are prefetched, so scores apply only after this many steps. Then no batch depends on thread timing.
MINING_DELAY_STEPS = 8
SPECTRUM_FRAME_COUNT = 4096
MIN_SCORE = 1e-6


class SyntheticNegatives:
    """Synthesizes sounds over the backgrounds of `train`, which `noise_pool` provides."""

    def __init__(self, train: FeatureStore, noise_pool: BackgroundNoisePool, extractor: FeatureExtractor) -> None:
        self.noise_pool = noise_pool
        frames = train.features[:: math.ceil(len(train.features) / SPECTRUM_FRAME_COUNT)]
        frames = frames[frames.any(1)]
        spectrum = np.percentile(frames, 25, 0) if len(frames) else np.ones(train.features.shape[1])
        self.synthesizer = NegativeSynthesizer(
            lambda samples: np.concatenate(list(extractor.extract([samples]))),
            extractor.band_centres_hz,
            extractor.spec,
            np.maximum(spectrum, 1e-8 * spectrum.max() + 1e-30).astype("float32"),
        )

    def sample_crops(self, rng: np.random.Generator, crop_count: int, frame_count: int) -> np.ndarray:
        backgrounds = self.noise_pool.sample_backgrounds(rng, crop_count, frame_count)
        return self.synthesizer.synthesize_crops(rng, backgrounds)


class RecordedNegatives:
    """Draws crops uniformly over the time of `store`. A recording that is shorter than a crop is padded with zeros."""

    def __init__(self, store: FeatureStore) -> None:
        self.store = store

    def sample_crops(self, rng: np.random.Generator, crop_count: int, frame_count: int) -> np.ndarray:
        centers = rng.integers(len(self.store.features), size=(crop_count, 1))
        indices = np.searchsorted(self.store.bounds, centers, "right") - 1
        ends = self.store.bounds[indices + 1]
        starts = np.maximum(np.minimum(centers - frame_count // 2, ends - frame_count), self.store.bounds[indices])
        frames = starts + np.arange(frame_count)
        return np.asarray(self.store.features[np.minimum(frames, ends - 1)] * (frames < ends)[..., None])


class _MiningResult(NamedTuple):
    first_step: int
    epoch: int
    probabilities: np.ndarray  # of drawing each crop of the epoch's pool


class NegativeSampler:
    """Draws on average `crops_per_batch` crops from a pool that is renewed every epoch.

    After `set_scores`, some of the draws favor the crops on which the network is wrong (hard-negative mining).
    """

    def __init__(
        self,
        source: SyntheticNegatives | RecordedNegatives,
        *,
        crops_per_batch: float,
        frame_count: int,
        steps_per_epoch: int,
        seed: int,
    ) -> None:
        self.source = source
        self.crops_per_batch = crops_per_batch
        self.frame_count = frame_count
        self.steps_per_epoch = steps_per_epoch
        self.seed = seed
        self.pool_size = math.ceil(min(MAX_POOL_FRAMES / frame_count, crops_per_batch * steps_per_epoch))
        self._get_epoch_pool = lru_cache(2)(self._create_pool)
        self._mining_result: _MiningResult | None = None

    def get_pool(self, step: int) -> np.ndarray:
        """Returns the (pool_size, frame_count, band_count) candidates for the epoch of `step`."""
        return self._get_epoch_pool(step // self.steps_per_epoch)

    def set_scores(self, step: int, scores: np.ndarray) -> None:
        """`scores` is the highest class activity in each crop of `get_pool(step)`."""
        weights = scores.astype(float) + MIN_SCORE
        self._mining_result = _MiningResult(
            step + MINING_DELAY_STEPS, step // self.steps_per_epoch, weights / weights.sum()
        )

    def sample_crops(self, rng: np.random.Generator, step: int) -> np.ndarray:
        probabilities = np.full(self.pool_size, 1 / self.pool_size)
        result = self._mining_result
        if result and result.epoch == step // self.steps_per_epoch and step >= result.first_step:
            probabilities += HARD_NEGATIVE_PROBABILITY * (result.probabilities - probabilities)
        crop_count = int(self.crops_per_batch + rng.random())
        return self.get_pool(step)[rng.choice(self.pool_size, crop_count, p=probabilities)]

    def _create_pool(self, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, epoch, 1])  # the third number separates it from a batch's stream
        return self.source.sample_crops(rng, self.pool_size, self.frame_count)
