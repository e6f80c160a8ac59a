"""Learning an NMF dictionary from the annotated frames."""

import math
import time

import numpy as np

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.files import read_arrays, write_arrays
from sedlm_keras.models.nmf import BACKGROUND_CLASS, WINDOW_FRAMES, NMFModel
from sedlm_keras.runs.run import History, Run
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.event_file import EventFileWriter
from sedlm_keras.training.objectives import Objective
from sedlm_keras.training.sampling.targets import FULL_ACTIVITY, build_frame_targets
from sedlm_keras.training.validation import FrameValidator

MAX_FRAMES_PER_CLASS = 2000
ITERATION_COUNT = 100
LATE_ITERATION_COUNT = 10  # once half of the time budget is spent
MIN_SOLO_FRACTION = 0.25


def fit_nmf(
    model: NMFModel, objective: Objective, validator: FrameValidator, run: Run, context: TrainingContext
) -> History:
    if run.checkpoint_path.exists():
        model.set_arrays(read_arrays(run.checkpoint_path))
    else:
        deadline = context.start_time + 60 * (context.max_minutes or math.inf) / 2
        _learn_dictionary(model, _collect_spectra(model, objective.train, objective.labels), deadline)
        write_arrays(run.checkpoint_path, model.get_arrays())
    scores = validator.validate()
    EventFileWriter(context.log_directory or run.log_directory).write_scalars(scores)
    seconds = round(time.monotonic() - context.start_time, 3)
    overall_scores = {name: value for name, value in scores.items() if "/" not in name}
    return [{"epoch": 1, "step": 0, "seconds": seconds, "best": True, **overall_scores}]


def _select_frames(train: FeatureStore, labels: list[str], seed: int) -> dict[int, np.ndarray]:
    """Returns sorted frame indices by class. A class that often sounds alone gets only those frames."""
    targets = build_frame_targets(train, labels)
    polyphony = (targets.activity > 0).sum(1)
    candidates = {BACKGROUND_CLASS: np.flatnonzero(targets.is_background)}
    for class_index in range(len(labels)):
        frames = np.flatnonzero(targets.activity[:, class_index] > FULL_ACTIVITY // 2)
        solo_frames = frames[polyphony[frames] == 1]
        candidates[class_index] = solo_frames if len(solo_frames) > MIN_SOLO_FRACTION * len(frames) else frames
    rng = np.random.default_rng(seed)
    return {index: np.sort(rng.permutation(frames)[:MAX_FRAMES_PER_CLASS]) for index, frames in candidates.items()}


def _collect_spectra(model: NMFModel, train: FeatureStore, labels: list[str]) -> dict[int, np.ndarray]:
    frames_by_class = _select_frames(train, labels, model.seed)
    all_frames = np.unique(np.concatenate(list(frames_by_class.values())))
    rows = []
    block_start = 0
    for index in range(len(train)):
        magnitudes = (chunk[:count] for chunk, count in iterate_chunks([train[index]], (WINDOW_FRAMES,), (0, 0)))
        for block in model.stack_context(magnitudes):
            first, last = np.searchsorted(all_frames, [block_start, block_start + len(block)])
            rows.append(block[all_frames[first:last] - block_start])
            block_start += len(block)
    spectra = np.concatenate(rows)
    return {index: spectra[np.searchsorted(all_frames, frames)] for index, frames in frames_by_class.items()}


def _learn_dictionary(model: NMFModel, spectra_by_class: dict[int, np.ndarray], deadline: float) -> None:
    components = []
    component_classes = []
    for class_index, spectra in spectra_by_class.items():
        max_count = model.spec.background_components if class_index == BACKGROUND_CLASS else model.spec.components
        if component_count := min(max_count, len(spectra)):
            iteration_count = ITERATION_COUNT if time.monotonic() < deadline else LATE_ITERATION_COUNT
            components.append(model.factorize(spectra, iteration_count, n_components=component_count, init="random")[1])
            component_classes += [class_index] * component_count
    # With components that sum to 1, an activation is the magnitude that its component explains.
    dictionary = np.concatenate(components) + np.float32(1e-12)
    model.dictionary = dictionary / dictionary.sum(1, keepdims=True)
    model.component_classes = np.array(component_classes)
