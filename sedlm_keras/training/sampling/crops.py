"""Random crops of the features, augmented in the linear power domain."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from sedlm_keras.augmentation import transforms
from sedlm_keras.augmentation.background import BackgroundNoisePool
from sedlm_keras.augmentation.foreground import ForegroundExtractor
from sedlm_keras.events import Span, group_by_label, invert_spans
from sedlm_keras.features.extractors import create_extractor
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.training.sampling.hard_negatives import HardNegativeSampler
from sedlm_keras.training.sampling.negatives import NegativeSampler, RecordedNegatives, SyntheticNegatives
from sedlm_keras.training.sampling.targets import build_frame_targets

ADAPTATION_FRAMES = 1 << 15
MIXING_GAIN_DB = 6
MIXING_NOISE_GAIN = 0.3  # keeps a mixture's noise level close to a recording's


class Batch(NamedTuple):
    power: np.ndarray  # (crop_count, frame_count, band_count)
    targets: np.ndarray  # (crop_count, frame_count, target_count)
    weights: np.ndarray  # (crop_count, frame_count), of each frame in the loss


class CropSampler:
    """A batch depends only on the seed, the step and the mined scores, so that a run resumes exactly.

    `negatives` has the features of audio without any of the classes.
    """

    # Under added noise, frames within this fraction of the median event duration from an edge have no weight.
    edge_margin_fraction = 0.25

    def __init__(
        self, store: FeatureStore, labels: list[str], settings: ResolvedSettings, negatives: FeatureStore | None = None
    ) -> None:
        self.store = store
        self.spec = settings.augmentation
        self.seed = settings.training.seed
        self.batch_size = settings.training.batch_size * settings.network.members
        self.frame_count = settings.training.sequence_frames
        self.max_padding_frames = min(settings.network.margin_frames, self.frame_count // 4)
        self.steps_per_pass = math.ceil(len(store.features) / (self.batch_size * self.frame_count))
        self.steps_per_epoch = settings.training.steps_per_epoch or self.steps_per_pass
        self.targets = build_frame_targets(store, labels)

        self.foreground_extractor = None
        if self.spec.foreground_db:
            self.foreground_extractor = ForegroundExtractor(store.features, store.bounds, self.targets.is_background)
        self.noise_pool = BackgroundNoisePool(store.features, store.bounds, _find_gaps(store))
        self.hard_negatives = None
        if self.spec.distractor_share:
            self.hard_negatives = HardNegativeSampler(store, self.targets.is_background, self.spec.distractor_share)
        self.negative_samplers: list[NegativeSampler] = []
        if self.spec.synthetic_negative_share and not settings.features.ready_made:
            source = SyntheticNegatives(store, self.noise_pool, create_extractor(settings))
            self._add_negatives(source, self.spec.synthetic_negative_share)
        if negatives and self.spec.negative_share:
            self._add_negatives(RecordedNegatives(negatives), self.spec.negative_share)

        annotated_spans = []
        event_spans: dict[str, list[Span]] = {label: [] for label in labels}
        for index, recording in enumerate(store.recordings):
            annotated_spans += _spans_to_frames(
                store, index, invert_spans(recording.unannotated_spans, recording.seconds)
            )
            for label, events in group_by_label(recording.events).items():
                event_spans[label] += _spans_to_frames(store, index, ((event.onset, event.offset) for event in events))
        self.annotated_spans = np.array(annotated_spans)
        self.cumulative_frames = np.cumsum(np.diff(self.annotated_spans))
        self.event_spans = [np.array(spans) for spans in event_spans.values() if spans]

        durations = [event.seconds for recording in store.recordings for event in recording.events] or [0]
        edge_margin_frames = round(self.edge_margin_fraction * np.median(durations) / store.hop_seconds)
        self.edge_margin_frames = min(edge_margin_frames, self.frame_count)

    def sample_batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        power, targets, weights = self.sample_crops(rng, self.batch_size)
        if self.negative_samplers:
            negatives = np.concatenate([sampler.sample_crops(rng, step) for sampler in self.negative_samplers])
            rows = rng.permutation(self.batch_size)[: len(negatives)]
            power[rows] = self.augment_frequencies(rng, negatives[: len(rows)])
            targets[rows] = 0
            weights[rows] = power[rows].any(-1)
        if mixed_count := round(self.batch_size * self.spec.mix_share):
            addend = self.sample_crops(rng, mixed_count, noise_gain=MIXING_NOISE_GAIN)
            is_valid = (weights[:mixed_count] * addend.weights)[..., None]
            power[:mixed_count] += addend.power * (is_valid * transforms.sample_gains(rng, mixed_count, MIXING_GAIN_DB))
            targets[:mixed_count] = np.maximum(targets[:mixed_count], addend.targets * is_valid)
        return Batch(self.apply_gain(rng, power), targets, weights)

    def sample_for_adaptation(self) -> Batch:
        """Returns a seed-independent sample from which a new network takes its normalization and output bias."""
        return self.sample_crops(np.random.default_rng(0), max(8, ADAPTATION_FRAMES // self.frame_count))

    def sample_crops(self, rng: np.random.Generator, crop_count: int, noise_gain: float = 1) -> Batch:
        """Each crop lies in one recording. Frames outside it are zeros with no weight.

        `noise_gain` scales the background, if the foreground is augmented separately.
        """
        anchors = self._sample_anchors(rng, crop_count)
        recording_indices = np.searchsorted(self.store.bounds, anchors, "right") - 1
        frames, is_inside = self._sample_frames(rng, anchors, recording_indices)
        power = self.store.features[frames]
        targets = self.targets.get_activity(frames) * is_inside[..., None]
        weights = (self.targets.is_annotated[frames] & is_inside).astype("float32")
        if self.foreground_extractor:
            foreground = self.foreground_extractor.extract(power, anchors)
            background = noise_gain * (power - foreground)
            power = transforms.apply_gain_modulation(rng, foreground, self.spec.foreground_db) + background
        if self.spec.elsewhere_share:
            has_reverb, has_noise = rng.random((2, crop_count)) < self.spec.elsewhere_share
            power[has_reverb] += transforms.compute_reverb_tail(rng, power[has_reverb], self.store.hop_seconds)
            power[has_noise] += self.noise_pool.sample_noise(rng, recording_indices[has_noise, 0], self.frame_count)
            # Noise masks an event's faint ends. Training on those makes the edges less accurate in clean audio too.
            weights[has_noise] *= is_far_from_edges(targets[has_noise], self.edge_margin_frames)
        return Batch(self.augment_frequencies(rng, power * is_inside[..., None]), targets, weights)

    def augment_frequencies(self, rng: np.random.Generator, power: np.ndarray) -> np.ndarray:
        spec = self.spec
        return transforms.apply_frequency_augmentation(
            rng, power, shift_bands=spec.shift_bands, warp_bands=spec.warp_bands, equalizer_db=spec.equalise_db
        )

    def apply_gain(self, rng: np.random.Generator, power: np.ndarray) -> np.ndarray:
        return power * transforms.sample_gains(rng, len(power), self.spec.gain_db) if self.spec.gain_db else power

    def _add_negatives(self, source: SyntheticNegatives | RecordedNegatives, batch_fraction: float) -> None:
        sampler = NegativeSampler(
            source,
            crops_per_batch=batch_fraction * self.batch_size,
            frame_count=self.frame_count,
            steps_per_epoch=self.steps_per_epoch,
            seed=self.seed,
        )
        self.negative_samplers.append(sampler)

    def _sample_anchors(self, rng: np.random.Generator, crop_count: int) -> np.ndarray:
        """Returns (crop_count, 1) frames for the crops to contain: uniform over annotated time, or class-balanced."""
        positions = rng.random(crop_count) * self.cumulative_frames[-1]
        spans = self.annotated_spans[np.searchsorted(self.cumulative_frames, positions)]
        for row in np.flatnonzero(rng.random(crop_count) < self.spec.rare_share):
            class_spans = self.event_spans[rng.integers(len(self.event_spans))]
            spans[row] = class_spans[rng.integers(len(class_spans))]
        anchors = (spans[:, :1] + rng.random((crop_count, 1)) * np.diff(spans)).astype(int)
        return self.hard_negatives.resample_anchors(rng, anchors) if self.hard_negatives else anchors

    def _sample_frames(
        self, rng: np.random.Generator, anchors: np.ndarray, recording_indices: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the time-warped frame indices around each anchor, and whether each lies inside its recording."""
        recording_starts = self.store.bounds[recording_indices]
        recording_ends = self.store.bounds[recording_indices + 1]
        positions = transforms.sample_time_warp(
            rng, len(anchors), self.frame_count, stretch=self.spec.stretch, warp=self.spec.warp_speed
        )
        lengths = positions[:, -1:]
        starts = anchors - rng.random(anchors.shape) * lengths
        starts = np.minimum(starts, recording_ends - lengths + self.max_padding_frames)
        starts = np.maximum(starts, recording_starts - self.max_padding_frames)
        frames = (np.floor(starts) + np.round(positions)).astype(int)
        is_inside = (frames >= recording_starts) & (frames < recording_ends)
        return np.clip(frames, recording_starts, recording_ends - 1), is_inside


def is_far_from_edges(targets: np.ndarray, margin_frames: int) -> np.ndarray:
    """Returns (crop_count, frame_count): whether no class starts or ends within `margin_frames`."""
    size = 2 * margin_frames + 1
    return np.asarray((maximum_filter1d(targets, size, axis=1) == minimum_filter1d(targets, size, axis=1)).all(-1))


def _spans_to_frames(store: FeatureStore, index: int, spans: Iterable[Span]) -> list[Span]:
    """Converts seconds in recording `index` to fractional frames of the store."""
    frames = store.get_frames(index)
    frame_count = frames.stop - frames.start
    return [
        (
            frames.start + min(start / store.hop_seconds, frame_count - 1),
            frames.start + min(end / store.hop_seconds, frame_count),
        )
        for start, end in spans
    ]


def _find_gaps(store: FeatureStore) -> np.ndarray:
    """Returns the (start, end) frames of the annotated time without events."""
    gaps = []
    for index, recording in enumerate(store.recordings):
        occupied = [*((event.onset, event.offset) for event in recording.events), *recording.unannotated_spans]
        gaps += _spans_to_frames(store, index, invert_spans(occupied, recording.seconds))
    return np.array(gaps, int).reshape(-1, 2)
