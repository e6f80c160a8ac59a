"""A trained detector: a feature extractor, a predictor and a post-processor."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from sedlm_keras.audio.chunks import coalesce_blocks
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event, sort_events
from sedlm_keras.features.class_ranges import ClassRanges
from sedlm_keras.features.extractors import create_extractor
from sedlm_keras.features.silent_frames import predict_outside_silence
from sedlm_keras.features.sources import Audio, AudioSource, ChannelSelection, list_channels, open_arrays, open_audio
from sedlm_keras.inference.bandwidth import BandwidthAdapter
from sedlm_keras.inference.frequency_bounds import FrequencyBoundsEstimator
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.postprocessing.base import PostProcessor, clip_events
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import ResolvedSettings

POSTPROCESSING_FRAMES = 4096  # in one block, since post-processing has a fixed cost per block and class


class Detector:
    """Detects sound events in files, arrays and streams. `load` and `train` return one. Threads may share it.

    Attributes:
        labels: The class names.
        columns: The names of the columns of `probabilities`: the labels, or CTC's tokens.
        hop_seconds: The duration of a frame. Frame t starts at t * `hop_seconds`.
        settings: The resolved settings of the run.
    """

    def __init__(
        self,
        run: Run,
        settings: ResolvedSettings,
        predictor: Predictor,
        postprocessor: PostProcessor,
        *,
        weights: Mapping[str, np.ndarray],
        class_ranges: ClassRanges,
    ) -> None:
        self.run = run
        self.settings = settings
        self.extractor = create_extractor(settings)
        self.predictor = predictor
        self.postprocessor = postprocessor
        self.class_ranges = class_ranges
        self.bandwidth_adapter = BandwidthAdapter(self.extractor, weights, class_ranges, causal=settings.network.causal)
        self.labels: list[str] = postprocessor.labels
        self.columns: list[str] = postprocessor.columns
        self.hop_seconds: float = postprocessor.hop_seconds

    @property
    def sample_rate(self) -> int:
        """The sample rate in Hz to which audio is resampled."""
        if self.settings.features.ready_made:
            raise SedlmError(f"{self.run.directory}: was trained on precomputed features, so it cannot read audio")
        return self.settings.features.sample_rate

    def probabilities(self, audio: Audio, rate: int | None = None, *, channel: int | None = None) -> np.ndarray:
        """Computes the frame probabilities.

        Args:
            audio: A path, or an array of shape (samples,) or (samples, channels). Integers are scaled as PCM.
            rate: An array's sample rate in Hz. Default: `sample_rate`.
            channel: The channel to read, counted from 1. Default: None, which mixes all channels.

        Returns:
            A float32 array of shape (frames, len(`columns`)), from 0 to 1.
        """
        features = self.extract_features(open_audio(audio, rate, self.sample_rate, channel))
        return np.concatenate([np.zeros((0, len(self.columns)), "float32"), *self.predict_features(features)])

    def detect(
        self, audio: Audio, rate: int | None = None, *, sensitivity: float = 0.5, channel: ChannelSelection = None
    ) -> list[Event]:
        """Detects the events in one recording.

        Args:
            audio: A path, or an array of shape (samples,) or (samples, channels). Integers are scaled as PCM.
            rate: An array's sample rate in Hz. Default: `sample_rate`.
            sensitivity: From 0 to 1. Above the default of 0.5, recall rises and precision falls.
            channel: The channel to read, counted from 1, or "each" to detect in every channel separately. The events
                then have their `channel`. Default: None, or "mix", which mixes all channels.

        Returns:
            The events, sorted by onset. `low_hz` and `high_hz` bound each one's energy over the background.
        """
        sources = (open_audio(audio, rate, self.sample_rate, number) for number in list_channels(audio, channel))
        return sort_events(event for source in sources for event in self.generate_events(source, sensitivity))

    def stream(
        self, blocks: Blocks, rate: int | None = None, *, sensitivity: float = 0.5, channel: int | None = None
    ) -> Iterator[Event]:
        """Yields the events of `detect`, each as soon as it has ended. It needs a run of the `live` preset.

        Args:
            blocks: Consecutive arrays of shape (samples,) or (samples, channels), of any lengths.
            rate: Their sample rate in Hz. Default: `sample_rate`.
            sensitivity: From 0 to 1. Above the default of 0.5, recall rises and precision falls.
            channel: The channel to read, counted from 1. Default: None, which mixes all channels.
        """
        if not self.settings.network.causal:
            raise SedlmError(f"{self.run.directory}: is non-causal, so it cannot stream; train with `settings='live'`")
        return self.generate_events(open_arrays(blocks, rate, self.sample_rate, channel), sensitivity, live=True)

    def extract_features(
        self, source: AudioSource, *, live: bool = False, observe: Callable[[Blocks], Blocks] = iter
    ) -> Iterator[np.ndarray]:
        """Returns the predictor's input blocks, which pass through `observe` before their empty bands are filled.

        Raises a `SedlmError` if no class lies in the source's bandwidth.
        """
        checker = self.bandwidth_adapter.checker
        checker.require_any_class(source.name, 0, source.nyquist_hz)
        if live:  # the adapter reports at the end, which a stream may never reach
            checker.warn_of_missing_bands(source.name, 0, source.nyquist_hz)
        features = observe(self.extractor.extract(source.blocks, live=live))
        return self.bandwidth_adapter.adapt(features, source.name, source.nyquist_hz, requires_class=True)

    def predict_features(self, features: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        """Yields the blocks of `probabilities`. No class is active in digital silence."""
        predict = partial(self.predictor.predict, live=live)
        if self.columns != self.labels or self.settings.features.ready_made:
            return predict(features)  # a distribution over tokens, or features whose zeros are not silence
        return predict_outside_silence(predict, features, self.hop_seconds, causal=self.settings.network.causal)

    def generate_events(
        self,
        source: AudioSource,
        sensitivity: float = 0.5,
        *,
        live: bool = False,
        observe: Callable[[Blocks], Blocks] = iter,
    ) -> Iterator[Event]:
        """Yields the events; with `live`, each as soon as it ends. The probabilities pass through `observe`."""
        sample_count = 0

        def count_samples() -> Iterator[np.ndarray]:
            nonlocal sample_count
            for block in source.blocks:
                sample_count += len(block)
                yield block

        causal = self.settings.network.causal
        estimator = FrequencyBoundsEstimator(self.extractor, self.labels, self.class_ranges, source, causal=causal)
        counted_source = replace(source, blocks=count_samples())
        features = self.extract_features(counted_source, live=live, observe=estimator.record_features)
        probabilities = observe(self.predict_features(features, live=live))
        if not live:
            probabilities = coalesce_blocks(probabilities, POSTPROCESSING_FRAMES)
        events = self.postprocessor.with_sensitivity(sensitivity).stream(estimator.record_activity(probabilities))
        for event in estimator.add_bounds(events, live=live):
            yield from clip_events([event], sample_count / self.sample_rate)
