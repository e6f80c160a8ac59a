"""The plot of one recording with its detections."""

from pathlib import Path

import numpy as np

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.audio.reading import read_blocks
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.progress_log import RecordingResult
from sedlm_keras.outputs.files import write_output

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")
MIN_COLUMN_COUNT = 4000  # of a recording whose frames are pooled


def write_timeline_plot(
    path: Path, detector: Detector, audio_path: Path, result: RecordingResult, channel: int | None
) -> None:
    from sedlm_keras.plotting import plot_timeline, save_figure

    frames_per_column = max(1, int(result.seconds / detector.hop_seconds / MIN_COLUMN_COUNT))
    features = detector.extractor.extract(read_blocks(audio_path, detector.sample_rate, channel=channel))
    columns = np.array([frames.max(0) for frames, _ in iterate_chunks(features, (frames_per_column,), (0, 0))])
    centres_hz = detector.extractor.band_centres_hz
    figure = plot_timeline(columns, result.seconds, None, result.events, centres_hz=centres_hz, width=14)
    with write_output(path) as temporary_path:
        save_figure(figure, temporary_path)
