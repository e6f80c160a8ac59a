"""Random scenes from clips, after Jung, Park and Lee (2019), with a polyphony of one to three classes."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from sedlm_keras.audio.reading import find_common_sample_rate, read_audio, read_audio_info
from sedlm_keras.datasets.clips import Clips, trim_silence
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.synthesis.mixer import ForegroundSound, Scene, mix_scene

log = logging.getLogger(__name__)
SCENE_SECONDS = 30
MAX_SOUND_SECONDS = 10
FADE_SECONDS = 0.002
MAX_POLYPHONY = 3
REFERENCE_RMS = 0.05
GAIN_STD_DB = 4
BACKGROUND_RANGE_DB = (-20, 0)  # relative to REFERENCE_RMS
CLIP_CACHE_SIZE = 256

Choice = TypeVar("Choice", str, Path)


def _normalize_level(samples: np.ndarray, level_db: float) -> np.ndarray:
    """Scales `samples` to `level_db` relative to `REFERENCE_RMS`."""
    return samples * np.float32(REFERENCE_RMS * 10 ** (level_db / 20) / max(float(samples.std()), 1e-9))


class SceneGenerator:
    """Samples classes, clips and backgrounds without replacement, so that even a few minutes of scenes are balanced.

    `sample_rate` is in Hz, and defaults to the most frequent one among `clips`.
    """

    def __init__(
        self, clips: Clips, seed: int, *, sample_rate: int | None = None, backgrounds: Sequence[Path] = ()
    ) -> None:
        clip_paths = [path for paths in clips.values() for path in paths]
        self.sample_rate = sample_rate = sample_rate or find_common_sample_rate(clip_paths)
        self._backgrounds = backgrounds
        self._rng = np.random.default_rng(seed)
        self._usage_counts = Counter[object]()
        self._read_clip = lru_cache(CLIP_CACHE_SIZE)(
            lambda path: trim_silence(read_audio(path, sample_rate), sample_rate)
        )
        sample_counts = {path: len(self._read_clip(path)) for path in clip_paths}
        if silent_paths := [path for path, count in sample_counts.items() if not count]:
            log.warning("Skipped silent clips: %s.", format_list(silent_paths))
        self._clips = {label: [path for path in paths if sample_counts[path]] for label, paths in clips.items()}
        if silent_directories := [clips[label][0].parent for label, paths in self._clips.items() if not paths]:
            raise SedlmError(f"{format_list(silent_directories)}: every clip is silent")
        median_samples = float(np.median([count for count in sample_counts.values() if count]))
        self._median_samples = min(median_samples, MAX_SOUND_SECONDS * sample_rate)

    def _choose_least_used(self, choices: Sequence[Choice]) -> Choice:
        """Breaks ties at random."""
        choice = min(choices, key=lambda candidate: self._usage_counts[candidate] + self._rng.random())
        self._usage_counts[choice] += 1
        return choice

    def _sample_sound(self, label: str, max_sample_count: int) -> np.ndarray:
        """A crop of 50% to 100% of a clip that includes its peak, with a Gaussian gain in decibels."""
        clip = self._read_clip(self._choose_least_used(self._clips[label]))
        sample_count = min(math.ceil(len(clip) * self._rng.uniform(0.5, 1.25)), len(clip), max_sample_count)
        peak_index = int(np.abs(clip).argmax())
        min_start = max(0, peak_index - sample_count + 1)
        max_start = min(peak_index, len(clip) - sample_count)
        start = self._rng.integers(min_start, max_start + 1)
        sound = trim_silence(clip[start : start + sample_count], self.sample_rate)
        if not len(sound):
            return sound
        ramp = np.arange(1, len(sound) + 1, dtype="float32")
        envelope = np.minimum(1, np.minimum(ramp, ramp[::-1]) / (FADE_SECONDS * self.sample_rate))
        return _normalize_level(sound, self._rng.normal(0, GAIN_STD_DB)) * envelope

    def _sample_background(self, sample_count: int) -> np.ndarray:
        if not self._backgrounds:
            return np.zeros(sample_count, "float32")
        path = self._choose_least_used(self._backgrounds)
        seconds = sample_count / self.sample_rate
        start = self._rng.uniform(0, max(0, read_audio_info(path).seconds - seconds))
        excerpt = read_audio(path, self.sample_rate, start=start, seconds=seconds)
        # Reflection lets a short excerpt repeat without a discontinuity.
        background = np.resize(np.r_[excerpt, excerpt[::-1]], sample_count)
        return _normalize_level(background, self._rng.uniform(*BACKGROUND_RANGE_DB))

    def generate_scene(self, sample_count: int) -> Scene:
        """Each track is a sequence of sounds, and no two tracks have the same class at the same time."""
        track_count = int(self._rng.integers(min(MAX_POLYPHONY, len(self._clips)))) + 1
        next_starts = self._rng.uniform(0, min(self._median_samples, sample_count / 2), track_count)
        start_limit = sample_count - min(self._median_samples, sample_count) / 2
        active_labels = [""] * track_count
        sounds = []
        while (start := int(next_starts.min())) < start_limit:
            track = int(next_starts.argmin())
            active_labels[track] = ""
            label = self._choose_least_used([label for label in self._clips if label not in active_labels])
            active_labels[track] = label
            sound = self._sample_sound(label, min(sample_count - start, MAX_SOUND_SECONDS * self.sample_rate))
            if len(sound):
                sounds.append(ForegroundSound(label, start, sound))
            gap_samples = self._median_samples * self._rng.uniform(0.2, 1 + track_count)
            next_starts[track] = start + len(sound) + 1 + gap_samples
        return mix_scene(self._sample_background(sample_count), sounds, self.sample_rate)

    def generate_scenes(self, minutes: float) -> Iterator[Scene]:
        """Scenes of equal duration, at most `SCENE_SECONDS` each, that total `minutes`."""
        scene_count = math.ceil(60 * minutes / SCENE_SECONDS)
        boundaries = np.linspace(0, max(60 * minutes * self.sample_rate, 1), scene_count + 1).round().astype(int)
        return map(self.generate_scene, np.diff(boundaries).tolist())


def generate_scene_recordings(clips: Clips, minutes: float, seed: int) -> list[Recording]:
    """Generates `minutes` of scenes as in-memory recordings with int16 samples."""
    generator = SceneGenerator(clips, seed)
    return [
        Recording(
            f"scene {number}",
            scene.events,
            len(scene.samples) / generator.sample_rate,
            sample_rate=generator.sample_rate,
            samples=(scene.samples * 32768).astype("int16"),
        )
        for number, scene in enumerate(generator.generate_scenes(minutes), 1)
    ]
