"""An annotated recording on which the fake detector makes errors at known confidences."""

import numpy as np
import soundfile

from tests.support import generate_tone

SAMPLE_RATE = 8000


def write_annotated_tones(directory, extra_rows=""):
    """Returns the path of the table. There are 12 "low" and 12 "high" tones, each class from loud to quiet.

    The 4 quietest "low" tones and all "high" tones are not annotated.
    """
    samples = np.random.default_rng(0).normal(0, 1e-3, 25 * SAMPLE_RATE)
    rows = "filename\tonset\toffset\tevent_label\n"
    for index, amplitude in enumerate(np.geomspace(0.6, 0.1, 12)):
        for onset, hz in ((2 * index + 0.5, 500), (2 * index + 1.5, 2500)):
            tone = generate_tone(hz, 0.5, SAMPLE_RATE, amplitude)
            samples[round(onset * SAMPLE_RATE) :][: len(tone)] += tone
        if index < 8:
            rows += f"tones.wav\t{2 * index + 0.5}\t{2 * index + 1}\tlow\n"
    soundfile.write(directory / "tones.wav", samples, SAMPLE_RATE)
    (directory / "tones.tsv").write_text(rows + extra_rows)
    return directory / "tones.tsv"
