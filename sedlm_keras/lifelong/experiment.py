"""The transfer experiment: repeatedly splits each task into training and test clips, and learns the tasks in order."""

import logging
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import lock_directory, write_json
from sedlm_keras.lifelong.ensemble import TransformerEnsemble, sample_holdout_mask, validate_labels
from sedlm_keras.lifelong.features import ClipFeatureExtractor, FeatureName
from sedlm_keras.lifelong.plots import plot_example_spectrograms, plot_transfer_curves
from sedlm_keras.lifelong.tasks import LabelsByTask, read_tasks
from sedlm_keras.lifelong.transfer import RepetitionResult, compute_transfer_curves, summarize_transfer
from sedlm_keras.lifelong.transformer import LearnerConfig
from sedlm_keras.outputs.manifest import mark_finished, prepare_output_directory

logger = logging.getLogger(__name__)
TEST_FRACTION = 0.45
MIN_CLIPS_PER_LABEL = 3  # one each for the transformer, its voter and the test split
OUTPUT_NAMES = ("results.json", "transfer.png", "spectrograms.png")
TaskDatasets = dict[str, tuple[np.ndarray, np.ndarray]]  # each task's spectrograms and labels


def run_repetition(
    datasets: TaskDatasets, config: LearnerConfig, repetition_index: int, shuffle: bool
) -> RepetitionResult:
    """Learns and tests all tasks once. The splits do not depend on `shuffle`, so both orders are comparable."""
    rng = np.random.default_rng([config.seed, repetition_index])
    test_masks = {name: sample_holdout_mask(labels, TEST_FRACTION, rng) for name, (_, labels) in datasets.items()}
    ensemble = TransformerEnsemble(config.model_copy(update={"seed": int(rng.integers(2**31))}))
    task_count = len(datasets)
    task_order = rng.permutation(task_count) if shuffle else np.arange(task_count)
    task_names = [list(datasets)[index] for index in task_order]
    for name in task_names:
        spectrograms, labels = datasets[name]
        ensemble.add_task(name, spectrograms[~test_masks[name]], labels[~test_masks[name]])

    single_task_errors = np.zeros(task_count)
    stage_errors = np.full((task_count, task_count), np.nan)
    for position, name in enumerate(task_names):
        spectrograms, labels = (array[test_masks[name]] for array in datasets[name])
        classes = ensemble.tasks[name].classes
        votes = ensemble.compute_votes(name, spectrograms)
        single_task_errors[position] = np.mean(classes[votes[position].argmax(-1)] != labels)
        # Nothing is retrained, so the learner at stage k consists of the first k transformers of the final one.
        stage_predictions = classes[votes.cumsum(0).argmax(-1)]
        stage_errors[position, position:] = np.mean(stage_predictions != labels, -1)[position:]
    test_clip_counts = np.array([test_masks[name].sum() for name in task_names])
    return RepetitionResult(task_order, single_task_errors, stage_errors, test_clip_counts)


def _extract_datasets(tasks: LabelsByTask, feature_name: FeatureName) -> TaskDatasets:
    """The first task determines the sample rate and the hop, as in `LifelongClassifier`."""
    extractor = ClipFeatureExtractor.from_clips(feature_name, list(next(iter(tasks.values()))))
    datasets = {}
    for name, label_by_path in tasks.items():
        spectrograms = np.stack([extractor.extract_spectrogram(path) for path in label_by_path])
        datasets[name] = (spectrograms, np.array(list(label_by_path.values())))
    return datasets


def run_experiment(
    source: Path, output_directory: Path, config: LearnerConfig, repetition_count: int, shuffle: bool, overwrite: bool
) -> dict[str, Any]:
    """Runs the repetitions in parallel on the tasks in `source`, writes `OUTPUT_NAMES`, and returns the metrics."""
    if repetition_count < 1:
        raise SedlmError(f"`repetitions` must be at least 1; received {repetition_count}")
    tasks = read_tasks(source)
    for name, label_by_path in tasks.items():
        try:
            validate_labels(name, list(label_by_path.values()), MIN_CLIPS_PER_LABEL)
        except SedlmError as error:
            raise SedlmError(f"{source}: {error}") from error
    manifest_path = output_directory / "experiment.json"
    command = config.model_dump() | {"repetitions": repetition_count, "shuffle": shuffle}
    with lock_directory(output_directory):
        has_results = (output_directory / "results.json").exists()
        prepare_output_directory(manifest_path, command, OUTPUT_NAMES, overwrite=overwrite or not has_results)
        logger.info("Reading %d clips of %d tasks.", sum(map(len, tasks.values())), len(tasks))
        datasets = _extract_datasets(tasks, config.features)
        logger.info("Running %d repetitions.", repetition_count)
        jobs = (joblib.delayed(run_repetition)(datasets, config, index, shuffle) for index in range(repetition_count))
        results = joblib.Parallel(min(repetition_count, joblib.cpu_count()), max_nbytes=None)(jobs)
        curve_names = [f"task number {position + 1}" for position in range(len(tasks))] if shuffle else list(tasks)
        plot_transfer_curves(output_directory / "transfer.png", compute_transfer_curves(results), curve_names)
        plot_example_spectrograms(output_directory / "spectrograms.png", datasets)
        summary = summarize_transfer(list(tasks), results) | command
        write_json(output_directory / "results.json", summary)
        mark_finished(manifest_path)
    return summary
