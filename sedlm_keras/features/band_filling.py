"""Fills empty bands with noise at the level that training would expect, given the other bands of the same frame."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from sedlm_keras.audio.chunks import join_blocks
from sedlm_keras.features.empty_bands import (
    BandProfile,
    count_bands_below_nyquist,
    find_passband,
    measure_background,
)

SEGMENT_FRAMES = 512  # that share one passband
ANALYSIS_FRAMES = 64  # taken evenly from a segment
MIN_ANALYSIS_FRAMES = 24
FIRST_CAUSAL_SEGMENT_FRAMES = 32
NOISE_PERIOD_FRAMES = 1021
TRANSITION_START = 0.85  # of the Nyquist frequency
HOLE_RATIO = 1 / 50  # of the band's background
MIN_HOLE_BIN_COUNT = 4  # noise in a narrower band falls under HOLE_RATIO by chance
EDGE_BAND_COUNT = 6
MAX_EDGE_RATIO = 4  # over the median band: a steady sound at the edge is not extrapolated


class BandFiller:
    """Fills one recording, whose file has the Nyquist frequency `nyquist_hz`.

    With `causal`, each segment takes the passband of the frames before it, and no frame is delayed. The result is
    deterministic and independent of the block sizes. Frames without empty bands, and frames of zeros, are unchanged.
    """

    def __init__(self, profile: BandProfile, nyquist_hz: float = np.inf, *, causal: bool = False) -> None:
        self._profile = profile
        self._nyquist_hz = nyquist_hz
        self._causal = causal
        self._band_count = len(profile.centres_hz)
        self._passband = slice(0, count_bands_below_nyquist(profile, nyquist_hz))
        self._expected_power = np.exp(profile.mean_levels).astype("float32")
        self._background = self._expected_power.copy()  # until frames have been analysed
        self._background[self._passband.stop :] = 0
        self._ever_passed = np.zeros(self._band_count, bool)

    @property
    def bandwidth_hz(self) -> tuple[float, float]:
        """The lowest and the highest frequency that any segment so far has held."""
        indices = np.flatnonzero(self._ever_passed)
        if not len(indices):
            return 0.0, self._nyquist_hz
        centres_hz = self._profile.centres_hz
        low_hz = float(centres_hz[indices[0] - 1 : indices[0] + 1].mean()) if indices[0] else 0.0
        # The one or two bands in the resampler's transition are no evidence of a lower cutoff.
        if indices[-1] + 1 == self._band_count or centres_hz[indices[-1] + 1] > TRANSITION_START * self._nyquist_hz:
            return low_hz, self._nyquist_hz
        return low_hz, float(centres_hz[indices[-1] : indices[-1] + 2].mean())

    def fill_blocks(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """`blocks` are (frames, bands) of linear power. They are never written to."""
        history = np.zeros((0, self._band_count), "float32")
        pending: list[np.ndarray] = []
        frame_index = 0
        for piece, ends_segment in _split_at_segments(blocks, self._causal):
            pending.append(piece)
            if self._causal:
                yield self._fill_frames(piece, frame_index)
                frame_index += len(piece)
            if ends_segment:
                segment = join_blocks(pending)
                pending = []
                history = segment if len(segment) == SEGMENT_FRAMES else join_blocks([history, segment])
                self._update_passband(history[-SEGMENT_FRAMES:])
                if not self._causal:
                    yield self._fill_frames(segment, frame_index)
                    frame_index += len(segment)
        if pending and not self._causal:
            self._update_passband(join_blocks([history, *pending])[-SEGMENT_FRAMES:])
            yield self._fill_frames(join_blocks(pending), frame_index)

    def fill_magnitude_blocks(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """As `fill_blocks`, for magnitudes and a profile without `is_measured`."""
        if count_bands_below_nyquist(self._profile, self._nyquist_hz) == self._band_count:
            return iter(blocks)
        return map(np.sqrt, self.fill_blocks(map(np.square, blocks)))

    def _update_passband(self, power: np.ndarray) -> None:
        sample = power[:: max(1, len(power) // ANALYSIS_FRAMES)]
        if not sample[:, 0].all():
            power = power[power.any(1)]
            sample = power[:: max(1, len(power) // ANALYSIS_FRAMES)]
        if len(sample) >= MIN_ANALYSIS_FRAMES:
            self._background = measure_background(sample, self._profile)
            self._passband = find_passband(self._background, self._profile, self._nyquist_hz)
            self._ever_passed[self._passband] = True

    @cached_property
    def _noise(self) -> np.ndarray:
        """(NOISE_PERIOD_FRAMES, bands): the band powers of Gaussian noise, scaled to a median of 1."""
        noise = np.random.default_rng(0).gamma(self._profile.bin_counts, size=(NOISE_PERIOD_FRAMES, self._band_count))
        return (noise / np.median(noise, 0)).astype("float32")

    def _compute_deficits(self) -> np.ndarray:
        """(bands,): the power that lifts each empty band to the profile, at the level of the nearest other bands."""
        ratios = self._background / self._expected_power
        passed = ratios[self._passband]
        edge_ratios = np.zeros(self._band_count)
        edge_ratios[: self._passband.start] = np.median(passed[:EDGE_BAND_COUNT])
        edge_ratios[self._passband.stop :] = np.median(passed[-EDGE_BAND_COUNT:])
        edge_ratios = np.minimum(edge_ratios, MAX_EDGE_RATIO * np.median(passed))
        return (np.maximum(edge_ratios - ratios, 0) * self._expected_power).astype("float32")

    def _fill_frames(self, power: np.ndarray, first_frame_index: int) -> np.ndarray:
        if self._passband == slice(0, self._band_count):
            return power
        # The noise follows each frame's median level, so that a change of gain is no event in the filled bands.
        ratios = np.sort(power[:, self._passband] / self._background[self._passband], 1)
        gains = ratios[:, [ratios.shape[1] // 2]]
        # A codec that has a low-pass filter also drops single bands from single frames.
        frame_background = np.minimum(gains, 1) * self._background
        is_hole = (power < HOLE_RATIO * frame_background) & (self._profile.bin_counts >= MIN_HOLE_BIN_COUNT)
        noise = self._noise[(first_frame_index + np.arange(len(power))) % NOISE_PERIOD_FRAMES]
        return power + (gains * self._compute_deficits() + is_hole * frame_background) * noise


def _split_at_segments(blocks: Iterable[np.ndarray], causal: bool) -> Iterator[tuple[np.ndarray, bool]]:
    """Pieces of `blocks`, each with whether it ends a segment. Causal segments start short, and double in length."""
    frame_index = 0
    segment_end = FIRST_CAUSAL_SEGMENT_FRAMES if causal else SEGMENT_FRAMES
    for block in blocks:
        while len(block):
            piece = block[: segment_end - frame_index]
            block = block[len(piece) :]
            frame_index += len(piece)
            yield piece, frame_index == segment_end
            if frame_index == segment_end:
                segment_end += min(segment_end, SEGMENT_FRAMES)
