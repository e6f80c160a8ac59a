"""Resolved settings, feature stores and a detector that need neither training nor a backend."""

import numpy as np

from sedlm_keras import load_settings
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.postprocessing.loading import parse_postprocessor
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import ResolvedSettings, apply_overrides
from sedlm_keras.settings.loading import flatten_settings
from sedlm_keras.settings.resolved import AugmentationSpec

_RESOLVED_VALUES = {
    "features.sample_rate": 8000,
    "features.min_hz": 50,
    "features.max_hz": 3600,
    "features.hop_seconds": 0.016,
    "features.window_seconds": 0.032,
    "features.bands": 64,
    "network.channels": [16, 32, 64],
    "network.context_units": 96,
    "network.members": 1,
    "network.window_frames": 128,
    "network.margin_frames": 0,
    "training.batch_size": 16,
    "training.sequence_frames": 64,
    "training.presence_weight": 0,
    "training.edge_weight": 0,
    "decoding.exclusive": False,
    "decoding.boundary_gap_seconds": 0,
    **{f"augmentation.{name}": 0 for name, field in AugmentationSpec.model_fields.items() if field.is_required()},
}


def create_settings(overrides=None, preset="default"):
    """Returns resolved settings in which every value that the data would determine is fixed, without augmentation."""
    settings = load_settings(preset, overrides)
    values = flatten_settings(settings.model_dump())
    defaults = _RESOLVED_VALUES | {"training.monitor": settings.method_spec.monitors[0]}
    missing_values = {key: value for key, value in defaults.items() if values[key] is None}
    return ResolvedSettings.from_settings(apply_overrides(settings, missing_values))


def create_store(recordings, features):
    """Returns a store with a hop of 1 s, so that times are frame indices."""
    bounds = np.cumsum([0, *(round(recording.seconds) for recording in recordings)])
    return FeatureStore(recordings, np.asarray(features, "float32"), bounds, hop_seconds=1)


class FakePredictor(Predictor):
    """Detects "high" and "low" wherever a band in the upper or the lower half has a power above 10."""

    def predict(self, features, *, live=False):
        for block in features:
            low_bands, high_bands = np.split(block, 2, axis=1)
            peaks = np.stack([high_bands.max(1), low_bands.max(1)], 1)
            yield peaks / (peaks + np.float32(10))


def create_fake_detector(run_directory):
    """Returns a detector at 8 kHz, for which a tone of amplitude 0.3 is "low" below 1 kHz and "high" above 1.2 kHz."""
    settings = create_settings()
    content = {"labels": ["high", "low"], "hop_seconds": settings.features.hop_seconds, "rules": [{}, {}]}
    postprocessor = parse_postprocessor(content, "the fake")
    return Detector(Run(run_directory), settings, FakePredictor(), postprocessor, weights={}, class_ranges={})
