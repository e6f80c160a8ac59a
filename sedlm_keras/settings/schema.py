"""Every setting, with its type, range and default. docs/settings.md says what each does."""

import math
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sedlm_keras.settings.methods import METHODS, MethodName, MethodSpec, Monitor

Fraction = Annotated[float, Field(ge=0, le=1)]
OpenFraction = Annotated[float, Field(gt=0, lt=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Width = Annotated[int, Field(ge=1, le=4096)]
FrameCount = Annotated[int, Field(ge=8, le=65_536)]
ScheduleKind = Literal["published", "linear", "inverse_sigmoid", "constant"]
Feedback = Literal["hard", "soft", "none"]
Level = Literal["sliding", "relative", "absolute"]
Recipe = Literal["full", "basic", "none"]
# The network width for a few classes.
BASE_BAND_COUNT = 64
BASE_CHANNELS = [16, 32, 64]
BASE_CONTEXT_UNITS = 96


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class DataSettings(Section):
    label_column: str | None = None
    tier: str | None = None
    drop: list[str] = []
    merge: dict[str, str] = {}
    annotated_label: str | None = None
    validation_share: OpenFraction = 0.15
    scene_minutes: Annotated[float, Field(ge=0.1, le=600)] | None = None
    cache: str | None = None


class FeatureSettings(Section):
    """A value of None is derived from the training data."""

    sample_rate: Annotated[int, Field(ge=100, le=1_000_000)] | None = None
    min_hz: NonNegative | None = None
    max_hz: Positive | None = None
    hop_seconds: Annotated[float, Field(gt=0, le=10)] | None = None
    window_seconds: Annotated[float, Field(gt=0, le=10)] | None = None
    bands: Width | None = None
    level: Level = "sliding"
    ready_made: bool = False

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        nyquist = self.sample_rate / 2 if self.sample_rate else math.inf
        if self.max_hz is not None and self.max_hz > nyquist:
            raise ValueError(f"max_hz must be at most half the sample rate, {nyquist:g}; received {self.max_hz:g}")
        if self.min_hz is not None and self.min_hz >= (self.max_hz or nyquist):
            raise ValueError(f"min_hz must be below {self.max_hz or nyquist:g}; received {self.min_hz:g}")
        if self.window_seconds and self.hop_seconds and self.window_seconds < self.hop_seconds:
            raise ValueError(f"window_seconds must be at least hop_seconds, {self.hop_seconds:g}")
        if self.hop_seconds and self.hop_seconds * nyquist < 1:
            raise ValueError(f"hop_seconds must be at least two samples; received {self.hop_seconds:g}")
        return self


class NetworkSettings(Section):
    """A value of None is derived from the training data."""

    channels: Annotated[list[Width], Field(min_length=1, max_length=16)] | None = None
    pools: list[Width] = [4, 2, 2]
    kernel_size: Annotated[int, Field(ge=3, le=15)] = 3
    cnn_dropout: Dropout = 0.05
    context_units: Annotated[int, Field(ge=0, le=4096, multiple_of=2)] | None = None
    rnn_units: Width = 64
    rnn_dropout: Dropout = 0.0
    direct_path: bool = True
    feedback: Feedback = "hard"
    feedback_threshold: OpenFraction = 0.5
    memory: bool = False
    causal: bool = False
    members: Annotated[int, Field(ge=1, le=16)] | None = None
    window_frames: FrameCount | None = None
    margin_frames: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd; received {self.kernel_size}")
        if len(channels := self.channels or BASE_CHANNELS) != len(self.pools):
            raise ValueError(f"channels and pools need one entry per block; received {channels} and {self.pools}")
        if self.margin_frames and self.window_frames and 2 * self.margin_frames >= self.window_frames:
            raise ValueError(f"margin_frames must be under half of window_frames; received {self.margin_frames}")
        return self


class ScheduleSettings(Section):
    kind: ScheduleKind = "published"
    max_ratio: Fraction = 0.9
    min_ratio: Fraction = 0.05
    anneal_share: Annotated[float, Field(gt=0, le=1)] = 0.15
    gamma: Positive | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.min_ratio > self.max_ratio:
            raise ValueError(f"min_ratio must be at most max_ratio, {self.max_ratio}; received {self.min_ratio}")
        return self


class AugmentationSettings(Section):
    """A value of None is derived from the training data."""

    recipe: Recipe = "full"  # which of the values below, and of the auxiliary loss weights, are derived rather than 0
    rare_share: Fraction = 0.5
    distractor_share: Fraction | None = None
    synthetic_negative_share: Fraction | None = None
    negative_share: Fraction = 0.15  # of the crops, from the audio that is given as `negatives`
    mix_share: Fraction | None = None
    gain_db: NonNegative = 0
    stretch: Fraction | None = None
    shift_bands: NonNegative | None = None
    warp_speed: Fraction | None = None
    warp_bands: NonNegative | None = None
    equalise_db: NonNegative | None = None
    foreground_db: NonNegative | None = None
    elsewhere_share: Fraction | None = None
    mask_bands: NonNegative | None = None
    mask_frames: NonNegative | None = None
    contrast: Fraction | None = None
    noise: bool | None = None


class TrainingSettings(Section):
    epochs: Count | None = None
    steps_per_epoch: Count | None = 200
    batch_size: Width | None = None
    sequence_frames: FrameCount | None = None
    start_from: str | None = None
    pretrained: bool = True
    optimizer: Literal["muon", "adam", "nesterov"] = "muon"
    momentum: Dropout = 0.9
    learning_rate: Positive = 3e-3
    decay: Literal["cosine", "none"] = "none"
    warm_up: Fraction = 0.02
    average_share: Fraction = 0.25
    presence_weight: NonNegative | None = None
    edge_weight: NonNegative | None = None
    weight_decay: NonNegative = 0.3
    clip_norm: Positive | None = 1.0
    clip_value: Positive | None = None
    patience: Count = 15
    monitor: Monitor | None = None
    tolerance: NonNegative = 0.01
    mixed_precision: bool = False
    distribute: bool = False
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0


class CtcSettings(Section):
    hint_frames: Annotated[int, Field(ge=0, le=65_536)] | None = 3


class NmfSettings(Section):
    components: Annotated[int, Field(ge=1, le=256)] = 8
    background_components: Annotated[int, Field(ge=0, le=256)] = 4
    mel: bool = True
    context_frames: Annotated[int, Field(ge=0, le=32)] = 2
    divergence: Literal["kullback-leibler", "frobenius"] = "kullback-leibler"
    iterations: Count = 40
    smoothing_frames: Annotated[int, Field(ge=1, le=1000)] = 10
    normalise: Literal["share", "peak"] = "share"


class DecodingSettings(Section):
    fit: bool = True
    threshold: OpenFraction = 0.5
    exclusive: bool | None = None
    neighbours: bool = True
    boundary_gap_seconds: NonNegative | None = None  # training targets widen the gaps between adjacent events to this


class ScoringSettings(Section):
    collar: Positive = 0.2
    segment_seconds: Annotated[float, Field(ge=0.001)] = 1.0


class Settings(Section):
    """Every setting, in the sections that docs/settings.md describes. `load_settings` creates one."""

    method: MethodName = "sedlm"
    data: DataSettings = DataSettings()
    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    training: TrainingSettings = TrainingSettings()
    ctc: CtcSettings = CtcSettings()
    nmf: NmfSettings = NmfSettings()
    decoding: DecodingSettings = DecodingSettings()
    scoring: ScoringSettings = ScoringSettings()

    @property
    def method_spec(self) -> MethodSpec:
        return METHODS[self.method]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        band_count = self.features.bands or BASE_BAND_COUNT
        if band_count % (pooling := math.prod(self.network.pools)):
            raise ValueError(
                f"features.bands must be a multiple of the product of network.pools, {pooling}; received {band_count}"
            )
        if self.network.members not in (None, 1) and self.method != "sedlm":
            raise ValueError(f"network.members must be 1 for the method {self.method}; only sedlm has ensembles")
        if self.network.causal and self.method != "sedlm":
            raise ValueError(f"network.causal must be false for the method {self.method}, which is non-causal")
        if self.network.causal and self.features.level != "absolute":
            raise ValueError(f"network.causal needs features.level=absolute; {self.features.level!r} is non-causal")
        if self.training.monitor not in (None, *self.method_spec.monitors):
            raise ValueError(
                f"training.monitor must be {' or '.join(self.method_spec.monitors)} for the method {self.method}; "
                f"received {self.training.monitor!r}"
            )
        if self.features.ready_made and not self.method_spec.is_neural:
            raise ValueError(f"the method {self.method} needs audio, since precomputed features can be negative")
        return self
