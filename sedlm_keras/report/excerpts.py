"""Excerpts of recordings for the report, of limited duration. Images and audio are embedded as data URIs."""

import base64
import io
from typing import Any

import numpy as np
import soundfile
from matplotlib.figure import Figure

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.evaluation import Evaluation
from sedlm_keras.events import Span
from sedlm_keras.inference.detector import Detector
from sedlm_keras.plotting import figure_to_bytes, plot_timeline
from sedlm_keras.report.error_analysis import (
    ErrorCase,
)
from sedlm_keras.report.model_plots import compute_features, plot_dictionary

EXAMPLE_FRAME_COUNT = 1200
MAX_ERROR_FRAME_COUNT = 600
MAX_ERROR_SECONDS = 6
PLAYBACK_SAMPLE_RATE = 44_100


def _bytes_to_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def figure_to_uri(figure: Figure | None) -> str:
    return _bytes_to_uri(figure_to_bytes(figure, "png"), "image/png") if figure else ""


def _samples_to_uri(samples: np.ndarray) -> str:
    buffer = io.BytesIO()
    soundfile.write(buffer, 0.9 * samples / max(np.abs(samples).max(), 1e-9), PLAYBACK_SAMPLE_RATE, format="WAV")
    return _bytes_to_uri(buffer.getvalue(), "audio/wav")


def _center_span(center_seconds: float, span_seconds: float, recording_seconds: float) -> Span:
    """Returns the span of `span_seconds` within the recording whose center is nearest to `center_seconds`."""
    start = max(0, min(center_seconds - span_seconds / 2, recording_seconds - span_seconds))
    return start, min(start + span_seconds, recording_seconds)


def _choose_example_span(detector: Detector, recording: Recording) -> Span:
    center_seconds = recording.events[len(recording.events) // 2].onset if recording.events else 0
    return _center_span(center_seconds, EXAMPLE_FRAME_COUNT * detector.hop_seconds, recording.seconds)


def plot_example_dictionary(detector: Detector, recording: Recording) -> Figure | None:
    if detector.settings.method_spec.model != "nmf":
        return None
    start, end = _choose_example_span(detector, recording)
    features = compute_features(detector, recording.slice_segment(start, end))
    return plot_dictionary(detector, features, recording.start + start, recording.start + end)


def _plot_excerpt(
    detector: Detector, evaluation: Evaluation, recording_index: int, span: Span, width_inches: float
) -> Figure:
    recording = evaluation.recordings[recording_index]
    is_precomputed = detector.settings.features.ready_made
    start, end = span
    return plot_timeline(
        compute_features(detector, recording.slice_segment(start, end)),
        end - start,
        recording.events if recording.has_timestamps else None,
        evaluation.detections[recording_index],
        start_seconds=start,
        axis_offset_seconds=recording.start,
        centres_hz=None if is_precomputed else detector.extractor.band_centres_hz,
        use_decibels=not is_precomputed,
        width=width_inches,
    )


def render_example(detector: Detector, evaluation: Evaluation, recording_index: int) -> dict[str, Any]:
    recording = evaluation.recordings[recording_index]
    span = _choose_example_span(detector, recording)
    figure = _plot_excerpt(detector, evaluation, recording_index, span, width_inches=10)
    return {"recording_name": recording.name, "image_uri": figure_to_uri(figure)}


def render_error(detector: Detector, evaluation: Evaluation, error: ErrorCase) -> dict[str, Any]:
    recording = evaluation.recordings[error.recording_index]
    event = error.event
    onset = min(other.onset for other in (event, *error.detected))
    seconds = max(other.offset for other in (event, *error.detected)) - onset
    span_seconds = max(1.5 * seconds, 0.8, 40 * detector.hop_seconds)
    span_seconds = min(span_seconds, MAX_ERROR_FRAME_COUNT * detector.hop_seconds, MAX_ERROR_SECONDS)
    # An error that is too long for the plot is shown from the onset of its event.
    center_seconds = onset + seconds / 2 if seconds < span_seconds else event.onset + span_seconds / 4
    span = _center_span(center_seconds, span_seconds, recording.seconds)
    figure = _plot_excerpt(detector, evaluation, error.recording_index, span, width_inches=5)
    for boundary in event.span:
        if span[0] < boundary < span[1]:
            figure.axes[0].axvline(recording.start + boundary, color="white", linestyle="--", linewidth=1)
    has_audio = recording.features is None
    return {
        "error": error,
        "recording_name": recording.name,
        "onset": recording.start + event.onset,
        "image_uri": figure_to_uri(figure),
        "audio_uri": _samples_to_uri(recording.read_excerpt(*span, PLAYBACK_SAMPLE_RATE)) if has_audio else "",
    }
