"""The parameters of synthetic sound sources. Times are in frames and frequencies in bands, so any front end fits.

A source repeats a motif of a few notes. A note is a comb of harmonics under a spectral peak that glides and is
modulated. The families differ only in the ranges of those parameters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sedlm_keras.synthesis.random_rows import RandomRows

MOTIF_NOTE_COUNT = 6
GLIDE_TERM_COUNT = 6
Range = tuple[float, float]
SourceParameters = dict[str, np.ndarray]  # each (source_count, 1), or (source_count, MOTIF_NOTE_COUNT, ...)


class SourceFamily(NamedTuple):
    """Log-uniform ranges and probabilities. The defaults describe a whistle."""

    note_frames: Range = (1.2, 30)
    gap_factor: Range = (0.3, 6)  # times the square root of `note_frames`
    peak_position: Range = (0.35, 0.95)  # as a fraction of the bands
    peak_harmonic: Range = (1, 1)
    harmonic_width_bands: Range = (0.35, 0.8)
    slope_db: Range = (1, 5)  # per band, on each side of the peak
    timbre_db: Range = (0.2, 2)
    glide_bands: Range = (0.4, 5)
    attack_exponent: Range = (0.15, 3)
    decay_exponent: Range = (0.3, 5)
    roughness: Range = (0.02, 0.5)  # standard deviation of each cell's log power
    crackle: Range = (0.02, 0.3)  # standard deviation of each frame's log power
    pulse_probability: float = 0.3


NOISE_BURST = SourceFamily(
    harmonic_width_bands=(0.8, 12), slope_db=(0.3, 5), timbre_db=(0.5, 5), roughness=(0.2, 0.8), crackle=(0.05, 0.6)
)
SOURCE_FAMILIES = {
    "whistle": SourceFamily(),
    "harmonic_stack": SourceFamily(peak_harmonic=(1, 8), slope_db=(0.3, 1.5), timbre_db=(1, 5)),
    "noise_burst": NOISE_BURST,
    "percussive_hit": NOISE_BURST._replace(
        note_frames=(2, 60),
        peak_position=(0.03, 0.9),
        harmonic_width_bands=(2, 30),
        slope_db=(0.1, 1.5),
        timbre_db=(1.5, 8),
        glide_bands=(0.05, 1),
        attack_exponent=(0.01, 0.15),
        decay_exponent=(3, 16),
        pulse_probability=0.1,
    ),
    "pulse_train": NOISE_BURST._replace(
        note_frames=(8, 120),
        peak_position=(0.15, 1),
        slope_db=(0.15, 3),
        glide_bands=(0.05, 1.5),
        attack_exponent=(0.05, 1),
        decay_exponent=(0.05, 1.5),
        pulse_probability=1,
    ),
    "noise_swell": NOISE_BURST._replace(
        note_frames=(12, 150),
        peak_position=(0.05, 0.9),
        harmonic_width_bands=(6, 30),
        slope_db=(0.1, 1.5),
        glide_bands=(0.2, 4),
        crackle=(0.05, 1.6),
        pulse_probability=0.1,
    ),
    "crackling": NOISE_BURST._replace(
        note_frames=(30, 200),
        gap_factor=(0.02, 1),
        peak_position=(0.1, 0.95),
        harmonic_width_bands=(6, 30),
        slope_db=(0.05, 1),
        attack_exponent=(0.01, 0.3),
        decay_exponent=(0.01, 0.3),
        crackle=(0.7, 2.5),
        pulse_probability=0.1,
    ),
    "chatter": SourceFamily(
        note_frames=(1.5, 8),
        gap_factor=(0.2, 1.5),
        peak_position=(0.3, 0.9),
        peak_harmonic=(1, 4),
        harmonic_width_bands=(0.5, 6),
        slope_db=(0.3, 2),
        timbre_db=(1, 6),
    ),
    "low_harmonic": SourceFamily(
        note_frames=(4, 120),
        peak_position=(0.08, 0.5),
        peak_harmonic=(1, 6),
        harmonic_width_bands=(0.4, 1.5),
        slope_db=(0.2, 1.5),
        timbre_db=(2, 8),
        glide_bands=(0.1, 3),
        attack_exponent=(0.05, 1.5),
        decay_exponent=(0.1, 3),
    ),
}


def sample_source_parameters(
    random: RandomRows, band_count: int, families: Sequence[SourceFamily] = tuple(SOURCE_FAMILIES.values())
) -> SourceParameters:
    """Returns one source per row, each from a random one of `families`."""
    family_indices = random.rng.integers(len(families), size=random.row_count)
    note_count = MOTIF_NOTE_COUNT

    def get_field(name: str) -> np.ndarray:
        return np.array([getattr(families[index], name) for index in family_indices], "float32")

    def sample_field(name: str, note_sigma: float = 0) -> np.ndarray:
        """(sources, notes): one value per source from its family's range, varied by note."""
        low, high = np.hsplit(get_field(name), 2)
        return low * (high / low) ** random.sample_uniform(0, 1) * random.sample_log_normal(note_sigma, note_count)

    note_frames = np.minimum(sample_field("note_frames", 0.6), 200)
    peak_band = band_count * sample_field("peak_position")
    peak_band += random.sample_log_uniform(0.5, 5) * random.sample_normal(note_count)
    term_scales = np.arange(1, GLIDE_TERM_COUNT + 1) ** -random.sample_uniform(0.8, 2, note_count, 1)
    glide = term_scales * random.sample_normal(note_count, GLIDE_TERM_COUNT)
    timbre = random.sample_smooth_curve(1 + band_count // 2, band_count, 1, decay=0.4)
    timbre = timbre + 0.5 * random.sample_smooth_curve(1 + band_count // 4, band_count, note_count)
    timbre_drift = random.sample_smooth_curve(1 + band_count // 8, band_count, note_count, decay=0.7)
    timbre_db = sample_field("timbre_db")[..., None]
    slope_db = sample_field("slope_db", 0.25)
    slope_ratio = random.sample_log_normal(0.5)
    is_pulsed = random.sample_bernoulli(get_field("pulse_probability")[:, None], note_count)
    parameters = {
        "motif_length": random.rng.choice([1, 1, 1, 1, 2, 2, 3, 4, note_count], (random.row_count, 1)),
        "rest_frames": random.sample_bernoulli(0.45) * random.sample_log_uniform(5, 60),
        "irregularity": random.sample_log_uniform(0.6, 2),  # scales the differences from note to note
        "bands_per_neper": band_count * random.sample_log_uniform(0.25, 0.6),
        "peak_harmonic": sample_field("peak_harmonic").round(),
        "note_frames": note_frames,
        "gap_frames": np.sqrt(note_frames) * sample_field("gap_factor", 0.5),
        "peak_band": np.clip(peak_band, 1, band_count - 1),
        "glide_bands": sample_field("glide_bands")[..., None] * glide,
        "vibrato_bands": random.sample_bernoulli(0.25, note_count) * sample_field("glide_bands", 0.5) * 0.8,
        "pulse_depth": is_pulsed * np.minimum(random.sample_uniform(0.4, 1.3, note_count), 1),
        "pulse_exponent": random.sample_log_uniform(1.5, 12) * random.sample_log_normal(0.2, note_count),
        "period_frames": random.sample_log_uniform(1, 10) * random.sample_log_normal(0.3, note_count),
        "harmonic_width_bands": sample_field("harmonic_width_bands", 0.25),
        "lower_slope_db": slope_db * slope_ratio,
        "upper_slope_db": slope_db / slope_ratio,
        "timbre_db": timbre_db * timbre,
        "timbre_drift_db": timbre_db * timbre_drift,
        "roughness": np.minimum(sample_field("roughness", 0.3), 0.9),
        "crackle": sample_field("crackle", 0.2),
        "attack_exponent": sample_field("attack_exponent", 0.5),
        "decay_exponent": sample_field("decay_exponent", 0.4),
        "level_db": 4 * random.sample_normal(note_count),
    }
    return {name: values.astype(np.float32) for name, values in parameters.items()}
