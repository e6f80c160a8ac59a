"""Settings in which every value that is derived from the data is filled in. A component takes only its own spec."""

from typing import Self

from sedlm_keras.settings.methods import Monitor
from sedlm_keras.settings.schema import (
    AugmentationSettings,
    DecodingSettings,
    FeatureSettings,
    NetworkSettings,
    Settings,
    TrainingSettings,
)
from sedlm_keras.settings.yaml_files import validate_content


class FeatureSpec(FeatureSettings):
    sample_rate: int
    min_hz: float
    max_hz: float
    hop_seconds: float
    window_seconds: float
    bands: int

    @property
    def hop_samples(self) -> int:
        return round(self.hop_seconds * self.sample_rate)

    @property
    def window_samples(self) -> int:
        return round(self.window_seconds * self.sample_rate)


class NetworkSpec(NetworkSettings):
    channels: list[int]
    context_units: int
    members: int
    window_frames: int
    margin_frames: int


class AugmentationSpec(AugmentationSettings):
    distractor_share: float
    synthetic_negative_share: float
    mix_share: float
    stretch: float
    shift_bands: float
    warp_speed: float
    warp_bands: float
    equalise_db: float
    foreground_db: float
    elsewhere_share: float
    mask_bands: float
    mask_frames: float
    contrast: float
    noise: bool


class TrainingSpec(TrainingSettings):
    batch_size: int
    sequence_frames: int
    presence_weight: float
    edge_weight: float
    monitor: Monitor


class DecodingSpec(DecodingSettings):
    exclusive: bool
    boundary_gap_seconds: float


class ResolvedSettings(Settings):
    """What a run is trained with, and stores in `settings.yaml`."""

    features: FeatureSpec
    network: NetworkSpec
    augmentation: AugmentationSpec
    training: TrainingSpec
    decoding: DecodingSpec

    @classmethod
    def from_settings(cls, settings: Settings, source: object = "settings") -> Self:
        """Raises a `SedlmError` that names `source` and the key if a value is still unresolved."""
        return validate_content(cls, settings.model_dump(), source)
