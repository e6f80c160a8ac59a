"""The feature stores of a run's training and validation data."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.features.band_filling import BandFiller
from sedlm_keras.features.cache import extract_with_cache
from sedlm_keras.features.empty_bands import measure_band_profile
from sedlm_keras.features.extractors import FeatureExtractor, create_extractor
from sedlm_keras.features.sources import extract_recordings
from sedlm_keras.features.store import FeatureStore, build_feature_store
from sedlm_keras.settings import ResolvedSettings

logger = logging.getLogger(__name__)

MAX_SUBSAMPLE_FRAMES = 300_000
MIN_EXCERPT_COUNT = 50
MAX_PROFILE_FRAMES = 50_000


def extract_store(
    recordings: Sequence[Recording], settings: ResolvedSettings, directory: Path, cache_directory: Path | None
) -> FeatureStore:
    """The store's temporary file lies in `directory`. `data.cache` takes precedence over `cache_directory`."""
    extractor = create_extractor(settings)
    # The offset gives splits of different sizes different noise.
    noise_seeds = [
        len(recordings) ** 2 + index if settings.augmentation.noise else None for index in range(len(recordings))
    ]
    if settings.data.cache:
        cache_directory = Path(settings.data.cache).expanduser()
    if cache_directory and not settings.features.ready_made:
        features = extract_with_cache(extractor, recordings, noise_seeds, cache_directory)
    else:
        features = extract_recordings(extractor, recordings, noise_seeds)
    store = build_feature_store(recordings, features, settings.features.hop_seconds, directory)
    return _fill_empty_bands(store, extractor, directory) if settings.method_spec.is_neural else store


def _fill_empty_bands(store: FeatureStore, extractor: FeatureExtractor, directory: Path) -> FeatureStore:
    """With mixed sample rates, fills the bands above each recording's Nyquist frequency, as detection does."""
    is_full_band = [recording.sample_rate / 2 >= extractor.spec.max_hz for recording in store.recordings]
    if all(is_full_band) or not any(is_full_band):
        return store
    stride = math.ceil(len(store.features) / MAX_PROFILE_FRAMES)
    sample = np.concatenate([store[int(index)][::stride] for index in np.flatnonzero(is_full_band)])
    if not sample.any():
        return store
    profile = measure_band_profile(sample, extractor.band_centres_hz, extractor.spec.window_seconds)
    features = (
        [store[index]]
        if is_full_band[index]
        else BandFiller(profile, recording.sample_rate / 2).fill_blocks([store[index]])
        for index, recording in enumerate(store.recordings)
    )
    return build_feature_store(store.recordings, features, store.hop_seconds, directory)


def subsample_recordings(recordings: list[Recording], hop_seconds: float, description: str) -> list[Recording]:
    """Returns evenly spaced excerpts of about `MAX_SUBSAMPLE_FRAMES` in all. The log names them by `description`."""
    max_seconds = MAX_SUBSAMPLE_FRAMES * hop_seconds
    total_seconds = sum(recording.seconds for recording in recordings)
    if total_seconds <= max_seconds:
        return recordings
    if not recordings[0].has_timestamps:
        return recordings[:: math.ceil(total_seconds / max_seconds)]
    excerpt_seconds = max_seconds / MIN_EXCERPT_COUNT
    excerpts = [
        (recording, start, min(start + excerpt_seconds, recording.seconds))
        for recording in recordings
        for start in np.arange(0, max(recording.seconds - hop_seconds, hop_seconds), excerpt_seconds).tolist()
    ]
    logger.info("Using about %.0f s of the %.0f s of %s.", max_seconds, total_seconds, description)
    positions = np.linspace(0, len(excerpts) - 1, round(len(excerpts) * max_seconds / total_seconds))
    selected = (excerpts[index] for index in np.unique(positions.round().astype(int)))
    return [recording.slice_segment(start, end) for recording, start, end in selected]
