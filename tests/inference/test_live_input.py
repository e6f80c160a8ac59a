import io
import os
import threading

import numpy as np

from sedlm_keras.annotations.thresholds import ConfidenceFilter
from sedlm_keras.inference.live_input import print_live_events
from tests.fakes import create_fake_detector, create_settings
from tests.support import generate_tone


def test_events_are_printed_before_the_input_ends(tmp_path):
    detector = create_fake_detector(tmp_path)
    detector.settings = create_settings(preset="live")
    samples = np.concatenate([np.pad(generate_tone(hz, 0.5), 16_000) for hz in (500, 2000)])
    pcm = (32767 * (samples + np.random.default_rng(0).normal(0, 1e-3, len(samples)))).astype("<i2").tobytes()
    split_index = len(pcm) // 2 + 1  # within a sample
    is_printed = threading.Event()

    class Output(io.StringIO):
        def write(self, text):
            if text.startswith("-"):
                is_printed.set()
            return super().write(text)

    def write_input():
        with os.fdopen(write_descriptor, "wb") as pipe:
            pipe.write(pcm[:split_index])
            pipe.flush()
            if is_printed.wait(20):
                pipe.write(pcm[split_index:])

    read_descriptor, write_descriptor = os.pipe()
    threading.Thread(target=write_input).start()
    output = Output()
    with os.fdopen(read_descriptor, "rb") as pcm_input:
        print_live_events(detector, pcm_input, output, 8000, 0.5, ConfidenceFilter())
    header, *rows = (line.split("\t") for line in output.getvalue().splitlines())
    assert header == ["filename", "onset", "offset", "event_label"]
    assert [(round(float(onset), 1), label) for _, onset, _, label in rows] == [(2.0, "low"), (6.5, "high")]
