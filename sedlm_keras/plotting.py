"""Plotting helpers, and the plot of a spectrogram above its events."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sedlm_keras.events import Event, group_by_label
from sedlm_keras.files import write_atomically

COLORS = {"reference": "#0072b2", "detected": "#e69f00"}
BAR_OUTLINE = {"edgecolor": "#1b1f24", "linewidth": 0.5}  # separates events that touch
MAX_LABEL_LENGTH = 32
CLASS_ROW_INCHES = 0.22


def format_plot_label(text: str) -> str:
    """Truncates `text`, and escapes the dollar signs that Matplotlib would parse as math delimiters."""
    if len(text) > MAX_LABEL_LENGTH:
        text = f"{text[: MAX_LABEL_LENGTH - 1]}…"
    return text.replace("$", r"\$")


def plot_timeline(
    features: np.ndarray,
    seconds: float,
    reference: Sequence[Event] | None,
    detected: Sequence[Event],
    *,
    start_seconds: float = 0,
    axis_offset_seconds: float = 0,
    centres_hz: np.ndarray | None = None,
    use_decibels: bool = True,
    width: float = 10,
) -> Figure:
    """Plots `features` (frame_count, band_count) above one row of events for each class that occurs in their span.

    `features` cover `seconds` from `start_seconds`, and are shown in decibels if `use_decibels` is true.
    `axis_offset_seconds` is added to the times on the axis. `centres_hz` has each band's center frequency; without
    it the axis shows band indices. `width` is in inches.
    """
    end_seconds = start_seconds + seconds
    visible_events = {
        source: group_by_label(
            event for event in events if event.offset >= start_seconds and event.onset <= end_seconds
        )
        for source, events in {"reference": reference, "detected": detected}.items()
        if events is not None
    }
    labels = sorted({label for events_by_label in visible_events.values() for label in events_by_label})
    events_height = CLASS_ROW_INCHES * max(len(labels), 2)
    height = 2.4 + events_height
    figure = Figure((width, height))
    # Fixed margins, in inches: a layout engine would take longer than the rendering.
    left_margin = 0.6 + 0.062 * max((len(format_plot_label(label)) for label in labels), default=0)
    figure.subplots_adjust(left_margin / width, 0.45 / height, 1 - 0.2 / width, 1 - 0.3 / height, hspace=0.06)
    spectrogram_axes, event_axes = figure.subplots(2, sharex=True, height_ratios=(1.6, events_height))

    time_limits = (axis_offset_seconds + start_seconds, axis_offset_seconds + end_seconds)
    levels = 10 * np.log10(features + 1e-9 * features.max(initial=0) + 1e-30) if use_decibels else features
    _draw_spectrogram(spectrogram_axes, levels, time_limits, centres_hz)

    bar_height = 0.8 / len(visible_events)
    for source_index, (source, events_by_label) in enumerate(visible_events.items()):
        event_axes.broken_barh([], (0, 0), color=COLORS[source], label=source)  # the legend entry
        for label, events in events_by_label.items():
            bars = [(axis_offset_seconds + event.onset, max(event.seconds, seconds / 1000)) for event in events]
            bar_position = labels.index(label) - 0.4 + source_index * bar_height
            event_axes.broken_barh(bars, (bar_position, bar_height), facecolor=COLORS[source], **BAR_OUTLINE)
    event_axes.set_yticks(range(len(labels)), [format_plot_label(label) for label in labels], fontsize=8)
    event_axes.set(xlim=time_limits, ylim=(max(len(labels), 1) - 0.5, -0.5), xlabel="seconds")
    figure.legend(loc="upper right", borderaxespad=0, ncols=2, frameon=False, fontsize=8)
    return figure


def _draw_spectrogram(
    axes: Axes, levels: np.ndarray, time_limits: tuple[float, float], centers_hz: np.ndarray | None
) -> None:
    band_count = levels.shape[1]
    extent = (*time_limits, 0, band_count)
    axes.imshow(levels.T, "magma", aspect="auto", origin="lower", extent=extent, vmin=np.percentile(levels, 5))
    tick_bands = np.linspace(0, band_count - 1, 4).astype(int)
    if centers_hz is None:
        axes.set_yticks(tick_bands + 0.5, list(map(str, tick_bands)))
        axes.set_ylabel("band")
    else:
        axes.set_yticks(tick_bands + 0.5, [f"{hz / 1000:.1f}" for hz in centers_hz[tick_bands]])
        axes.set_ylabel("kHz")


def figure_to_bytes(figure: Figure, image_format: str) -> bytes:
    """Renders `figure` in `image_format`, such as "png"."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label with characters that the font lacks
        figure.savefig(buffer, format=image_format, dpi=100)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Writes `figure` atomically, in the image format of the suffix of `path`."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(figure_to_bytes(figure, path.suffix[1:].lower()))
