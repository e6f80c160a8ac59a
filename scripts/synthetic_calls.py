"""The calls of synthetic species that the shipped encoders were pre-trained on, rendered directly as mel power.

Times are in frames, and frequencies in bands. A species repeats a motif of a few notes. A note is a comb of harmonics
under a spectral peak that glides and trills. A steep peak gives a whistle, a shallow one a harmonic stack, and wide
harmonics a noise burst.
"""

from typing import NamedTuple

import numpy as np

from sedlm_keras.augmentation.transforms import db_to_power
from sedlm_keras.synthesis.random_rows import RandomRows
from sedlm_keras.synthesis.spectrograms import compute_decay_tail

FRAME_COUNT = 64
BAND_COUNT = 64
MOTIF_NOTE_COUNT = 4  # at most
CALL_NOTE_COUNT = 24  # at most
GLIDE_TERM_COUNT = 5
OVERSAMPLING = 4  # time steps per frame, so that fast trills are smeared as in a real spectrogram
BANDS_PER_NEPER = 20  # the mel scale of a recording with a bandwidth of about 17 kHz
BANDS = np.arange(BAND_COUNT, dtype="float32")
TIMES = (np.arange(FRAME_COUNT * OVERSAMPLING, dtype="float32") + 0.5) / OVERSAMPLING
COSINES = np.cos(np.pi * np.arange(1, 17)[:, None] * BANDS / BAND_COUNT).astype("float32")
GLIDE_ORDERS = np.arange(1, GLIDE_TERM_COUNT + 1, dtype="float32")
Species = dict[str, np.ndarray]  # each parameter has one row per species


class Scenes(NamedTuple):
    power: np.ndarray  # (scenes, frames, bands)
    species_indices: np.ndarray  # (scenes, 2)
    activity: np.ndarray  # (scenes, frames, 2), of each of those species


def sample_species(rng: np.random.Generator, species_count: int) -> Species:
    random = RandomRows(rng, species_count)
    note_count = MOTIF_NOTE_COUNT
    is_noisy = random.sample_bernoulli(0.25)
    is_stack = random.sample_bernoulli(0.25)
    note_frames = np.minimum(random.sample_log_uniform(1.2, 24) * random.sample_log_normal(0.6, note_count), 60)
    gap_factor = random.sample_log_uniform(0.3, 5) * random.sample_log_normal(0.5, note_count)
    peak_band = np.where(random.sample_bernoulli(0.7), 39 + 8 * random.sample_normal(), random.sample_uniform(5, 60))
    glide = random.sample_normal(note_count, GLIDE_TERM_COUNT) / GLIDE_ORDERS ** random.sample_uniform(
        0.8, 2, note_count, 1
    )
    tonal_slope_db = np.where(is_stack, random.sample_uniform(0.3, 1.5), random.sample_uniform(1, 4))
    slope_db = np.where(is_noisy, random.sample_log_uniform(0.3, 5), tonal_slope_db)
    harmonic_width = np.where(is_noisy, random.sample_log_uniform(0.8, 12), random.sample_log_uniform(0.35, 0.8))
    return {
        "motif_length": rng.choice([1, 1, 1, 2, 2, 3, 4], (species_count, 1)),
        "rest_frames": random.sample_bernoulli(0.45) * random.sample_log_uniform(5, 60),
        "variability": random.sample_log_uniform(0.5, 1.6),
        "peak_harmonic": np.where(is_stack, random.sample_log_uniform(1, 8).round(), 1),
        "timbre_db": (is_noisy | is_stack)
        * random.sample_uniform(0, 1.5)
        * random.sample_normal(len(COSINES))
        @ COSINES,
        "note_frames": note_frames,
        "gap_frames": np.sqrt(note_frames) * gap_factor,
        "peak_band": np.clip(peak_band + random.sample_log_uniform(0.5, 5) * random.sample_normal(note_count), 3, 62),
        "glide_bands": random.sample_log_uniform(0.4, 5, 1, 1) * glide,
        "vibrato_bands": random.sample_bernoulli(0.25, note_count) * random.sample_log_uniform(0.4, 3, note_count),
        "tremolo_depth": random.sample_bernoulli(0.3, note_count) * random.sample_uniform(0.4, 1, note_count),
        "period_frames": random.sample_log_uniform(1, 8, note_count),
        "harmonic_width_bands": harmonic_width * random.sample_log_normal(0.25, note_count),
        "slope_db": slope_db * random.sample_log_normal(0.25, note_count),
        "roughness": np.clip(random.sample_uniform(-0.5, 0.7, note_count) + 0.4 * is_noisy, 0, 0.8),
        "attack_exponent": random.sample_log_uniform(0.15, 3, note_count),
        "decay_exponent": random.sample_log_uniform(0.3, 5, note_count),
        "level_db": 4 * random.sample_normal(note_count),
    }


def _sample_schedule(random: RandomRows, species: Species, tempo: np.ndarray) -> tuple[np.ndarray, ...]:
    """Returns, per time step: the note's index in the call and in the motif, its elapsed frames and fraction."""
    rows = np.arange(random.row_count)[:, None]
    variability = species["variability"]
    motif_index = (np.arange(CALL_NOTE_COUNT) + random.sample_uniform(0, 12).astype(int)) % species["motif_length"]
    lengths = species["note_frames"][rows, motif_index] * tempo
    lengths *= random.sample_log_normal(0.1 * variability, CALL_NOTE_COUNT)
    gaps = species["gap_frames"][rows, motif_index] * tempo * random.sample_log_normal(0.15 * variability)
    gaps *= random.sample_log_normal(0.15 * variability, CALL_NOTE_COUNT)
    ends_motif = motif_index == species["motif_length"] - 1
    gaps += ends_motif * species["rest_frames"] * random.sample_log_normal(0.5, CALL_NOTE_COUNT)
    early_onset = -random.sample_uniform(0, 0.6) * lengths[:, :1]
    first_onset = np.where(random.sample_bernoulli(0.6), early_onset, random.sample_uniform(0, 0.7 * FRAME_COUNT))
    onsets = first_onset + np.cumsum(lengths + gaps, 1) - lengths - gaps
    note_count = np.where(random.sample_bernoulli(0.75), CALL_NOTE_COUNT, random.sample_uniform(1, 5))
    onsets[np.arange(CALL_NOTE_COUNT) >= note_count] = np.inf
    note_index = np.maximum((TIMES[:, None] >= onsets[:, None]).sum(-1) - 1, 0)
    elapsed_frames = TIMES - onsets[rows, note_index]
    return note_index, motif_index[rows, note_index], elapsed_frames, elapsed_frames / lengths[rows, note_index]


def _render_calls(random: RandomRows, species: Species) -> tuple[np.ndarray, np.ndarray]:
    """Returns the power and the activity of one random call by each species. Only active time steps are computed."""
    variability = species["variability"]
    tempo = random.sample_log_normal(0.14 * variability)
    schedule = _sample_schedule(random, species, tempo)
    is_active = (schedule[-1] > 0) & (schedule[-1] < 1)
    rows = is_active.nonzero()[0]
    note_index, motif_index, elapsed_frames, progress = (values[is_active] for values in schedule)

    def select(motif_values: np.ndarray) -> np.ndarray:
        return motif_values[rows, motif_index]

    glide_noise = variability[..., None] * random.sample_normal(2, MOTIF_NOTE_COUNT, GLIDE_TERM_COUNT).swapaxes(0, 1)
    glide = select(species["glide_bands"] * (1 + 0.2 * glide_noise[0]) + 0.12 * glide_noise[1])
    modulation = np.sin(2 * np.pi * elapsed_frames / select(species["period_frames"] * tempo))
    transposition = variability * (1.1 * random.sample_normal() + 0.5 * random.sample_normal(MOTIF_NOTE_COUNT))
    peak_band = select(species["peak_band"] + transposition) + select(species["vibrato_bands"]) * modulation
    peak_band += (glide * np.cos(np.pi * progress[:, None] * GLIDE_ORDERS)).sum(-1)
    peak_band += (0.3 * variability * random.sample_normal(CALL_NOTE_COUNT))[rows, note_index]
    peak_band = np.maximum(peak_band, 1)[:, None]

    fundamental = np.expm1(peak_band / BANDS_PER_NEPER) / species["peak_harmonic"][rows]
    nearest_harmonic = np.maximum(np.round(np.expm1(BANDS / BANDS_PER_NEPER) / fundamental), 1) * fundamental
    harmonic_width = select(species["harmonic_width_bands"] * random.sample_log_normal(0.15))[:, None]
    comb = 1 / (1 + ((BANDS - BANDS_PER_NEPER * np.log1p(nearest_harmonic)) / harmonic_width) ** 2 / 6) ** 4
    slope_db = select(species["slope_db"] * random.sample_log_normal(0.15))[:, None]
    level_db = select(species["level_db"]) + 3 * random.sample_normal(CALL_NOTE_COUNT)[rows, note_index]
    spectrum = db_to_power(level_db[:, None] + species["timbre_db"][rows] - slope_db * np.abs(BANDS - peak_band))

    attack = select(species["attack_exponent"] * random.sample_log_normal(0.3))
    decay = select(species["decay_exponent"] * random.sample_log_normal(0.3))
    envelope = (progress * (attack + decay) / attack) ** attack * ((1 - progress) * (attack + decay) / decay) ** decay
    envelope *= (1 - select(species["tremolo_depth"]) * (1 + modulation) / 2) ** 2

    def scatter_to_frames(active_values: np.ndarray) -> np.ndarray:
        values = np.zeros((*is_active.shape, active_values.shape[-1]), "float32")
        values[is_active] = active_values
        return values.reshape(random.row_count, FRAME_COUNT, OVERSAMPLING, -1).mean(2)

    power = scatter_to_frames(comb * spectrum * envelope[:, None])
    power *= random.sample_log_normal(scatter_to_frames(select(species["roughness"])[:, None]), FRAME_COUNT, BAND_COUNT)
    return power, scatter_to_frames(np.ones((len(rows), 1)))[..., 0]


def _apply_propagation(random: RandomRows, power: np.ndarray) -> np.ndarray:
    """Adds window overlap and reverberation, and sets each call's peak level relative to the noise."""
    power[:, 1:-1] = 0.7 * power[:, 1:-1] + 0.15 * (power[:, 2:] + power[:, :-2])
    reverb = compute_decay_tail(power, np.exp(-1 / random.sample_log_uniform(1, 9)))
    reverb *= random.sample_log_normal(0.8, FRAME_COUNT, BAND_COUNT)
    power = power + reverb * db_to_power(random.sample_uniform(-26, 1, 1, 1))
    return power * (db_to_power(random.sample_uniform(7, 36, 1, 1)) / (power.max((1, 2), keepdims=True) + 1e-12))


def _add_noise(random: RandomRows, calls: np.ndarray) -> np.ndarray:
    spectrum = db_to_power(4.5 * random.sample_normal(1, 8) / np.arange(1, 9, dtype="float32") @ COSINES[:8])
    bin_counts = np.maximum(0.54 * np.exp(BANDS / BANDS_PER_NEPER), 1)  # a wide band's power varies less
    noise = random.rng.standard_gamma(bin_counts, calls.shape, "float32") / bin_counts
    noise[:, :, 1:] = 0.6 * noise[:, :, 1:] + 0.4 * noise[:, :, :-1]
    noise[:, 1:] = 0.85 * noise[:, 1:] + 0.15 * noise[:, :-1]
    noise *= spectrum * random.sample_log_normal(random.sample_uniform(0, 0.25, 1, 1), FRAME_COUNT, 1)
    calls = calls * np.sqrt(spectrum)
    interference = np.clip(random.sample_normal(FRAME_COUNT, BAND_COUNT), -1.8, 1.8)
    return calls + noise + np.sqrt(calls * noise / bin_counts) * interference


def generate_scenes(rng: np.random.Generator, species: Species, scene_count: int) -> Scenes:
    """The first half of the scenes have two species, and the others one."""
    random = RandomRows(rng, scene_count + scene_count // 2)
    indices = rng.integers(len(species["motif_length"]), size=random.row_count)
    power, activity = _render_calls(random, {name: values[indices] for name, values in species.items()})

    def pair_rows(rows: np.ndarray) -> np.ndarray:
        padding = np.zeros_like(rows[: 2 * scene_count - len(rows)])
        return np.stack(np.split(np.concatenate([rows, padding]), 2), -1)

    mixture = _add_noise(RandomRows(rng, scene_count), pair_rows(_apply_propagation(random, power)).sum(-1))
    return Scenes(mixture, pair_rows(indices), pair_rows(activity))
