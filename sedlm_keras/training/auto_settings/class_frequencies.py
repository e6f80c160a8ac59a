"""The frequencies at which the annotated events differ from their background."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.auto_settings.event_spectra import BAND_EDGES_HZ, ClassSpectra, measure_class_spectra

EDGE_TOLERANCE = 2 ** (1 / 3)  # a broadband sound may lose its top third of an octave
LOW_CLASS_QUANTILE = 0.1


class ClassFrequencies:
    """Reads the audio on first use. A class of which no event exceeds the background has frequencies of 0."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings

    @cached_property
    def _spectra(self) -> dict[str, ClassSpectra]:
        return measure_class_spectra(self.recordings)

    def _measure_classes(
        self, energy_fraction: float, event_quantile: float, method: str = "lower"
    ) -> dict[str, float]:
        """Returns, by label, a quantile of the frequency below which `energy_fraction` of an event's excess lies."""
        frequencies = {}
        for label, spectra in self._spectra.items():
            excess_power = spectra.compute_excess_power()
            energy = np.cumsum(excess_power[excess_power.any(axis=1)] * np.diff(BAND_EDGES_HZ), axis=1)
            event_hz = BAND_EDGES_HZ[1 + (energy >= energy_fraction * energy[:, -1:]).argmax(axis=1)]
            frequencies[label] = float(np.quantile(event_hz, event_quantile, method=method)) if len(energy) else 0  # type: ignore[call-overload]
        return frequencies

    @property
    def highest_hz(self) -> float:
        """The lowest `max_hz` that keeps every class."""
        lower_quartiles = self._measure_classes(0.25, 0.5).values()
        upper_edges = self._measure_classes(1, 0.75, "higher").values()
        # The first term keeps a narrowband class, which the tolerance of the second could exclude entirely.
        return max(max(lower_quartiles, default=0), max(upper_edges, default=0) / EDGE_TOLERANCE)

    @property
    def lowest_hz(self) -> float:
        """In every class, three quarters of the events have nine tenths of their energy above this frequency."""
        return min(self._measure_classes(0.1, 0.25).values(), default=0)

    @property
    def low_center_hz(self) -> float:
        """The median frequency of the low classes: a tenth of the events belong to classes at or below it."""
        class_hz = self._measure_classes(0.5, 0.5)
        event_hz = [class_hz[event.label] for recording in self.recordings for event in recording.events]
        return float(np.quantile([hz for hz in event_hz if hz] or [0], LOW_CLASS_QUANTILE, method="lower"))
