"""The audio and settings of the stored fixtures. They use no package code, so that no release can change them."""

import numpy as np
import soundfile

SAMPLE_RATE = 8000
HZ_BY_LABEL = {"low": 400, "middle": 1100, "high": 2400}
NETWORK_SETTINGS = {
    "features.bands": 16,
    "network.channels": [4, 8],
    "network.pools": [4, 2],
    "network.context_units": 8,
    "network.rnn_units": 8,
    "training.sequence_frames": 32,
    "training.batch_size": 8,
    "training.epochs": 4,
    "training.steps_per_epoch": 25,
    "training.learning_rate": 0.02,
}
EVERY_AUGMENTATION = {
    "augmentation.distractor_share": 0.3,
    "augmentation.mix_share": 0.3,
    "augmentation.stretch": 0.1,
    "augmentation.shift_bands": 0.3,
    "augmentation.warp_speed": 0.1,
    "augmentation.warp_bands": 0.2,
    "augmentation.equalise_db": 2,
    "augmentation.foreground_db": 2,
    "augmentation.elsewhere_share": 0.2,
    "augmentation.mask_bands": 1,
    "augmentation.mask_frames": 2,
    "augmentation.contrast": 0.1,
    "training.presence_weight": 0.1,
    "training.edge_weight": 0.5,
    "decoding.exclusive": False,
}
# The preset and the overrides of each stored run.
RUNS = {
    "order": ("default", NETWORK_SETTINGS),
    "ensemble": ("default", NETWORK_SETTINGS | EVERY_AUGMENTATION | {"network.members": 2}),
    "live": ("live", NETWORK_SETTINGS),
    "cbrnn": ("cbrnn", NETWORK_SETTINGS),
    "ctc": ("ctc", NETWORK_SETTINGS | {"training.epochs": 8}),
    "nmf": ("nmf", {"features.bands": 16, "nmf.components": 2, "nmf.smoothing_frames": 3}),
}


def generate_song(seed, event_count):
    """Returns the samples and the (onset, offset, label) rows of tones that cycle through the labels, in bouts."""
    rng = np.random.default_rng(seed)
    pieces = []
    rows = []
    for index in range(event_count):
        label = list(HZ_BY_LABEL)[index % len(HZ_BY_LABEL)]
        gap_seconds = rng.uniform(0.08, 0.12) + (0.8 if index % 9 == 0 else 0)
        pieces.append(np.zeros(round(gap_seconds * SAMPLE_RATE)))
        onset = sum(map(len, pieces)) / SAMPLE_RATE
        time = np.arange(round(rng.uniform(0.14, 0.18) * SAMPLE_RATE)) / SAMPLE_RATE
        pieces.append(rng.uniform(0.1, 0.3) * np.sin(2 * np.pi * HZ_BY_LABEL[label] * time))
        rows.append((onset, onset + len(time) / SAMPLE_RATE, label))
    samples = np.concatenate([*pieces, np.zeros(SAMPLE_RATE // 2)])
    return samples + rng.normal(0, 0.01, len(samples)), rows


def generate_probe():
    return generate_song(99, 6)[0]


def generate_clips(seed):
    """Returns waveforms and their labels."""
    samples, rows = generate_song(seed, 12)
    clips = [samples[round(onset * SAMPLE_RATE) : round(offset * SAMPLE_RATE)] for onset, offset, _ in rows]
    return clips, [label for *_, label in rows]


def write_tables(directory):
    """Writes the training and the validation data, and returns their tables."""
    tables = []
    for split, seeds in {"train": range(5), "validation": [5]}.items():
        lines = ["filename\tonset\toffset\tevent_label"]
        for seed in seeds:
            samples, rows = generate_song(seed, 45)
            soundfile.write(directory / f"{seed}.wav", samples, SAMPLE_RATE)
            lines += [f"{seed}.wav\t{onset:.6f}\t{offset:.6f}\t{label}" for onset, offset, label in rows]
        tables.append(directory / f"{split}.tsv")
        tables[-1].write_text("\n".join(lines) + "\n")
    return tables
