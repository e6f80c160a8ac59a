"""Cross-validation, by recording or over the original SEDLM's folds."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.datasets.precomputed import read_features
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.datasets.splits import create_folds
from sedlm_keras.errors import SedlmError
from sedlm_keras.evaluation import evaluate_recordings
from sedlm_keras.files import write_json
from sedlm_keras.inference.loading import load
from sedlm_keras.metrics.names import METRIC_NAMES, Scores
from sedlm_keras.outputs.guard import OWNED_PATTERNS
from sedlm_keras.outputs.manifest import mark_finished, open_output_directory
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import ResolvedSettings, Settings, apply_overrides
from sedlm_keras.settings.original import OriginalSettings
from sedlm_keras.training.auto_settings import resolve_settings
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.inputs import (
    TrainingData,
    add_negatives,
    compute_checksums,
    create_training_data,
    read_negatives,
)
from sedlm_keras.training.pipeline import train_run

logger = logging.getLogger(__name__)

# Feature files do not state their hop. This assumption only gives segments and collars a scale.
PRECOMPUTED_SAMPLE_RATE = 44_100
PRECOMPUTED_HOP_SECONDS = 512 / PRECOMPUTED_SAMPLE_RATE
TRAINING_TIME_FRACTION = 0.95  # of a fold's budget; the rest scores its test split
MIN_FOLD_MINUTES = 1e-3


@dataclass(frozen=True)
class Fold:
    name: str
    data: TrainingData
    settings: ResolvedSettings
    test: list[Recording]


def plan_folds(path: Path, fold_count: int, settings: Settings, negatives: Sequence[Path] = ()) -> list[Fold]:
    negative_recordings = read_negatives(negatives)
    planned_folds = []
    for number, (train, test) in enumerate(create_folds(read_dataset(path, settings.data), fold_count), 1):
        data = create_training_data(train, None, settings, f"{path}, fold {number}")
        data = add_negatives(data, negative_recordings, settings)
        planned_folds.append(Fold(f"fold_{number}", data, resolve_settings(settings, data.train), test))
    return planned_folds


def read_original_folds(source: Path, original: OriginalSettings, settings: Settings) -> list[Fold]:
    """For a fold without a validation split, recordings are held out of its training split."""
    hop_seconds = settings.features.hop_seconds or PRECOMPUTED_HOP_SECONDS
    class_count = original.sed_model.nb_classes
    planned_folds = []
    for name, paths in original.list_split_files(source).items():
        splits = {split: read_features(*split_paths, class_count, hop_seconds) for split, split_paths in paths.items()}
        band_counts = {np.asarray(recordings[0].features).shape[1] for recordings in splits.values()}
        if len(band_counts) > 1:
            raise SedlmError(f"{paths['test'][0]}: the splits differ in their number of bands, {sorted(band_counts)}")
        overrides = {
            "features.ready_made": True,
            "features.sample_rate": PRECOMPUTED_SAMPLE_RATE,
            "features.hop_seconds": hop_seconds,
            "features.bands": band_counts.pop(),
        }
        features_path, targets_path = paths["train"]
        fold_settings = apply_overrides(settings, overrides, features_path)
        data = create_training_data(splits["train"], splits.get("validation"), fold_settings, targets_path)
        planned_folds.append(Fold(name, data, resolve_settings(fold_settings, data.train), splits["test"]))
    return planned_folds


def cross_validate_folds(
    planned_folds: list[Fold], output_directory: Path, *, max_minutes: float | None, start_time: float, overwrite: bool
) -> dict[str, Any]:
    """Trains a run for each fold, and returns their test scores with the mean and the standard deviation."""
    command = planned_folds[0].data.describe_command(planned_folds[0].settings) | {"folds": len(planned_folds)}
    command |= compute_checksums("test", [recording for fold in planned_folds for recording in fold.test])
    manifest_path = output_directory / "folds.json"
    patterns = OWNED_PATTERNS[manifest_path.name]
    scores = {}
    with open_output_directory(
        manifest_path, command, patterns, model_pattern="fold_*/weights.npz", overwrite=overwrite
    ) as directory:
        for index, fold in enumerate(planned_folds):
            logger.info("Fold %d of %d.", index + 1, len(planned_folds))
            fold_minutes = None
            if max_minutes is not None:
                remaining_minutes = max_minutes - (time.monotonic() - start_time) / 60
                fold_minutes = TRAINING_TIME_FRACTION * remaining_minutes / (len(planned_folds) - index)
                fold_minutes = max(fold_minutes, MIN_FOLD_MINUTES)
            scores[fold.name] = _train_and_test(fold, directory / fold.name, fold_minutes)
        summary = _summarize_scores(scores)
        write_json(directory / "scores.json", summary)
        mark_finished(directory / manifest_path.name)
    return summary


def _train_and_test(fold: Fold, directory: Path, max_minutes: float | None) -> Scores:
    if Run(directory).is_finished:
        detector = load(directory)
    else:
        context = TrainingContext(max_minutes=max_minutes, is_intermediate=True)
        detector, _ = train_run(fold.data, fold.settings, directory, context)
    return evaluate_recordings(detector, fold.test, fold.settings.scoring, psds=False).scores


def _summarize_scores(scores_by_fold: dict[str, Scores]) -> dict[str, Any]:
    all_scores = list(scores_by_fold.values())
    values_by_name = {name: [scores[name] for scores in all_scores] for name in METRIC_NAMES if name in all_scores[0]}
    ddof = len(all_scores) > 1
    return {
        "mean": {name: round(float(np.mean(values)), 6) for name, values in values_by_name.items()},
        "std": {name: round(float(np.std(values, ddof=ddof)), 6) for name, values in values_by_name.items()},
        "folds": scores_by_fold,
    }
