"""Spectral envelopes of synthetic sounds and backgrounds, rendered directly as band power: (rows, frames, bands)."""

import math
from dataclasses import dataclass

import numpy as np

from sedlm_keras.synthesis.random_rows import RandomRows
from sedlm_keras.synthesis.source_parameters import GLIDE_TERM_COUNT, SourceParameters

MAX_NOTE_COUNT = 32  # in one row
NEPERS_PER_DB = math.log(10) / 10
# Lower bounds that keep the power clear of subnormal numbers, which are slow on a CPU.
MIN_SPECTRUM_DB = -80
MIN_LOG_GAIN = -20


@dataclass(frozen=True)
class NoteSchedule:
    """Each field is (rows, frames), and describes the last note that has started."""

    note_index: np.ndarray
    motif_index: np.ndarray
    elapsed_frames: np.ndarray
    elapsed_fraction: np.ndarray  # between 0 and 1 while the note is active

    @property
    def progress(self) -> np.ndarray:
        return np.clip(self.elapsed_fraction, 1e-6, 1 - 1e-6)

    def select_by_motif(self, values: np.ndarray) -> np.ndarray:
        """Maps `values` of shape (rows, motif notes, ...) to (rows, frames, ...)."""
        return np.asarray(values[np.arange(len(values))[:, None], self.motif_index])

    def sample_by_note(self, random: RandomRows, sigma: float | np.ndarray) -> np.ndarray:
        """Returns (rows, frames): one normal deviate per note."""
        return np.take_along_axis(sigma * random.sample_normal(MAX_NOTE_COUNT), self.note_index, 1)


def render_sources(random: RandomRows, sources: SourceParameters, frame_count: int) -> np.ndarray:
    """Returns the power of one random realization of each source."""
    schedule = _sample_schedule(random, sources, frame_count)
    modulation = np.sin(2 * np.pi * schedule.elapsed_frames / schedule.select_by_motif(sources["period_frames"]))
    power = _render_spectra(random, sources, schedule, modulation)
    power *= _render_gains(random, sources, schedule, modulation)[..., None]
    power *= random.sample_log_normal(schedule.select_by_motif(sources["roughness"])[..., None], *power.shape[1:])
    return power


def _sample_schedule(random: RandomRows, sources: SourceParameters, frame_count: int) -> NoteSchedule:
    rows = np.arange(random.row_count)[:, None]
    times = np.arange(frame_count, dtype="float32") + 0.5
    note_indices = np.arange(MAX_NOTE_COUNT)
    motif_index = note_indices % sources["motif_length"].astype(int)
    lengths = sources["note_frames"][rows, motif_index]
    lengths *= random.sample_log_normal(0.1 * sources["irregularity"], MAX_NOTE_COUNT)
    gaps = sources["gap_frames"][rows, motif_index]
    gaps *= random.sample_log_normal(0.15 * sources["irregularity"], MAX_NOTE_COUNT)
    ends_motif = motif_index == sources["motif_length"] - 1
    gaps += ends_motif * sources["rest_frames"] * random.sample_log_normal(0.5, MAX_NOTE_COUNT)
    early_onset = -random.sample_uniform(0, 0.6) * lengths[:, :1]
    first_onset = np.where(random.sample_bernoulli(0.5), early_onset, random.sample_uniform(0, 0.7 * frame_count))
    onsets = first_onset + np.cumsum(lengths + gaps, 1) - lengths - gaps
    note_count = np.where(random.sample_bernoulli(0.75), MAX_NOTE_COUNT, random.sample_uniform(1, 5))
    has_started = (times[:, None] >= onsets[:, None]) & (note_indices < note_count)[:, None]
    note_index = np.maximum(has_started.sum(-1) - 1, 0)
    elapsed_frames = times - onsets[rows, note_index]
    elapsed_fraction = elapsed_frames / lengths[rows, note_index]
    return NoteSchedule(note_index, motif_index[rows, note_index], elapsed_frames, elapsed_fraction)


def _render_spectra(
    random: RandomRows, sources: SourceParameters, schedule: NoteSchedule, modulation: np.ndarray
) -> np.ndarray:
    """Returns (rows, frames, bands): a comb of harmonics under a peak that glides, with a timbre that drifts."""

    def select(name: str) -> np.ndarray:
        return np.atleast_3d(schedule.select_by_motif(sources[name]))

    bands = np.arange(sources["timbre_db"].shape[-1], dtype="float32")
    progress = schedule.progress[..., None]
    glide_basis = np.cos(np.pi * progress * np.arange(1, GLIDE_TERM_COUNT + 1, dtype="float32"))
    peak_band = select("peak_band") + (select("glide_bands") * glide_basis).sum(-1, keepdims=True)
    peak_band += select("vibrato_bands") * modulation[..., None]
    peak_band = np.maximum(peak_band + schedule.sample_by_note(random, 0.3 * sources["irregularity"])[..., None], 1)

    bands_per_neper = sources["bands_per_neper"][..., None]
    fundamental = np.expm1(peak_band / bands_per_neper) / select("peak_harmonic")
    nearest_harmonic = np.maximum(np.round(np.expm1(bands / bands_per_neper) / fundamental), 1) * fundamental
    detuning = (bands - bands_per_neper * np.log1p(nearest_harmonic)) / select("harmonic_width_bands")
    comb_db = -4 * np.log1p(np.square(detuning) / 6) / NEPERS_PER_DB

    spectrum_db = comb_db + select("timbre_db") + select("timbre_drift_db") * (2 * progress - 1)
    spectrum_db -= np.maximum(
        select("lower_slope_db") * (peak_band - bands), select("upper_slope_db") * (bands - peak_band)
    )
    return np.asarray(np.exp(NEPERS_PER_DB * np.maximum(spectrum_db, MIN_SPECTRUM_DB)))


def _render_gains(
    random: RandomRows, sources: SourceParameters, schedule: NoteSchedule, modulation: np.ndarray
) -> np.ndarray:
    """Returns (rows, frames): each note's attack and decay, its pulses and its level, and 0 between notes."""

    def select(name: str) -> np.ndarray:
        return schedule.select_by_motif(sources[name])

    attack = select("attack_exponent")
    decay = select("decay_exponent")
    log_gains = attack * np.log(schedule.progress * (attack + decay) / attack)
    log_gains += decay * np.log((1 - schedule.progress) * (attack + decay) / decay)
    log_gains += select("pulse_exponent") * np.log(np.maximum(1 - select("pulse_depth") * (1 + modulation) / 2, 1e-6))
    log_gains += NEPERS_PER_DB * (select("level_db") + schedule.sample_by_note(random, 3))
    log_gains += select("crackle") * random.sample_normal(log_gains.shape[1])
    is_active = (schedule.elapsed_fraction > 0) & (schedule.elapsed_fraction < 1)
    return np.asarray(is_active * np.exp(np.maximum(log_gains, MIN_LOG_GAIN)))


def apply_propagation(random: RandomRows, power: np.ndarray, snr_db: tuple[float, float]) -> np.ndarray:
    """Adds window overlap and reverberation, and scales each row's peak to a level in `snr_db` above a power of 1."""
    _, frame_count, band_count = power.shape
    overlap = random.sample_uniform(0.08, 0.25, 1, 1)
    padded = np.pad(power, ((0, 0), (1, 1), (0, 0)))
    power = (1 - 2 * overlap) * power + overlap * (padded[:, :-2] + padded[:, 2:])
    decay = np.exp(-1 / random.sample_log_uniform(1, 12))
    reverb = compute_decay_tail(power, decay) * random.sample_log_normal(0.8, frame_count, band_count)
    power += reverb * np.exp(NEPERS_PER_DB * random.sample_uniform(-26, 1, 1, 1))
    peak = np.exp(NEPERS_PER_DB * random.sample_uniform(*snr_db, 1, 1))
    return np.asarray(power * (peak / (power.max((1, 2), keepdims=True) + 1e-12)))


def compute_decay_tail(power: np.ndarray, decay: np.ndarray) -> np.ndarray:
    """Returns each frame's power, spread over the later frames by the factor `decay`, (rows, 1), per frame."""
    tail = np.zeros_like(power)
    for frame in range(power.shape[1] - 1):  # importing scipy.signal for `lfilter` takes a second
        tail[:, frame + 1] = decay * tail[:, frame] + (1 - decay) * power[:, frame]
    return tail


def sample_background_envelopes(random: RandomRows, frame_count: int, band_count: int) -> np.ndarray:
    """Returns expected powers of about 1, with slow level changes and, in some rows, steady tones."""
    drift = random.sample_smooth_curve(12, frame_count, decay=0.7)[..., None]
    drift = drift * (1 + random.sample_smooth_curve(4, band_count, 1)) * random.sample_log_uniform(0.02, 1, 1, 1)
    has_tone = random.sample_bernoulli(random.sample_uniform(-0.1, 0.06, 1, 1), 1, band_count)
    return np.asarray(np.exp(drift) + has_tone * random.sample_log_uniform(1, 30, 1, band_count))


def apply_equalizer(random: RandomRows, power: np.ndarray, sigma_db: tuple[float, float]) -> np.ndarray:
    """Applies a smooth frequency response to each row, whose standard deviation is in the range `sigma_db`."""
    response_db = random.sample_smooth_curve(12, power.shape[-1], 1, decay=1.2) * random.sample_uniform(*sigma_db, 1, 1)
    return np.asarray(power * np.exp(NEPERS_PER_DB * response_db))
