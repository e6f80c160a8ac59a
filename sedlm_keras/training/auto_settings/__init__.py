"""Derives the unspecified settings from the training annotations and audio."""

import math
from collections.abc import Sequence

from sedlm_keras.datasets.point_events import PointLabels
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.settings import ResolvedSettings, Settings, apply_overrides
from sedlm_keras.settings.loading import flatten_settings
from sedlm_keras.settings.schema import BASE_BAND_COUNT
from sedlm_keras.training.auto_settings.class_frequencies import ClassFrequencies
from sedlm_keras.training.auto_settings.frame_timing import (
    select_boundary_gap_seconds,
    select_context_seconds,
    select_hop_and_window,
    select_sequence_frames,
)
from sedlm_keras.training.auto_settings.frequency_range import select_band_count, select_frequency_range, select_min_hz
from sedlm_keras.training.auto_settings.polyphony import is_monophonic
from sedlm_keras.training.auto_settings.recipe import select_augmentation_and_loss, select_network_widths
from sedlm_keras.training.auto_settings.recording_probes import has_silent_background
from sedlm_keras.training.fine_tuning import inherit_settings

FRAMES_PER_BATCH = 2048
FINE_HOP_SECONDS = 0.005  # below it, the frame count dominates the cost of detection


def resolve_settings(settings: Settings, recordings: Sequence[Recording]) -> ResolvedSettings:
    """Returns `settings` with each data-dependent None replaced. The order of `recordings` has no effect."""
    settings = inherit_settings(settings)
    network = settings.network
    features = settings.features
    if settings.decoding.fit:
        recordings = PointLabels.from_recordings(recordings).widen_points(recordings)
    monophonic = is_monophonic(recordings) if settings.decoding.exclusive is None else settings.decoding.exclusive
    frequencies = ClassFrequencies(recordings)
    sample_rate, max_hz = select_frequency_range(features, recordings, frequencies)
    adapts = _should_adapt_front_end(settings, recordings)
    center_hz = frequencies.low_center_hz if adapts and not (features.hop_seconds and features.window_seconds) else None
    hop_seconds, window_seconds = select_hop_and_window(settings, recordings, sample_rate, monophonic, center_hz)
    min_hz = features.min_hz
    if min_hz is None:
        min_hz = select_min_hz(max_hz, window_seconds, frequencies if adapts else None)
    has_fine_hop = hop_seconds < FINE_HOP_SECONDS
    band_count = BASE_BAND_COUNT
    if adapts and has_fine_hop:
        band_count = select_band_count(max_hz - min_hz, window_seconds, math.prod(network.pools))
    context_seconds = select_context_seconds(recordings, monophonic) if adapts else 0
    sequence_frames = select_sequence_frames(
        settings.training.sequence_frames, recordings, hop_seconds, context_seconds
    )
    window_frames = network.window_frames or 2 * (sequence_frames + (network.margin_frames or 0))
    has_narrow_margins = has_fine_hop or features.level == "sliding"  # whose convolutions need no margin
    widens_gaps = adapts and settings.decoding.fit  # only fitted post-processing closes them again
    resolved_values = {
        "features.sample_rate": sample_rate,
        "features.min_hz": min_hz,
        "features.max_hz": max_hz,
        "features.hop_seconds": hop_seconds,
        "features.window_seconds": window_seconds,
        "training.sequence_frames": sequence_frames,
        "network.window_frames": window_frames,
        "decoding.exclusive": monophonic,
    }
    default_values = {
        "features.bands": band_count,
        "training.batch_size": max(1, FRAMES_PER_BATCH // sequence_frames),
        "network.members": 1,
        "decoding.boundary_gap_seconds": select_boundary_gap_seconds(recordings, monophonic) if widens_gaps else 0,
        "network.margin_frames": window_frames // (8 if has_narrow_margins else 4),
        "augmentation.noise": settings.augmentation.noise is None and has_silent_background(recordings),
        **select_network_widths(recordings),
        "training.monitor": settings.method_spec.monitors[0],
        **select_augmentation_and_loss(recordings, monophonic, settings.augmentation.recipe),
    }
    requested_values = flatten_settings(settings.model_dump())
    resolved_values |= {key: value for key, value in default_values.items() if requested_values[key] is None}
    return ResolvedSettings.from_settings(apply_overrides(settings, resolved_values))


def _should_adapt_front_end(settings: Settings, recordings: Sequence[Recording]) -> bool:
    """Whether the events' spectra and rhythm count too. The presets that reproduce a paper use only their durations."""
    has_timed_audio = recordings[0].has_timestamps and not settings.features.ready_made
    return has_timed_audio and settings.method_spec.is_neural and settings.augmentation.recipe == "full"
