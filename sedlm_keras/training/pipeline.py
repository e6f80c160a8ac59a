"""Training one run. `train`, each fold and each trial of a search all use `train_run`."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sedlm_keras.errors import SedlmError
from sedlm_keras.evaluation import Evaluation, evaluate_recordings, predict_recording
from sedlm_keras.exporters import write_run_graphs
from sedlm_keras.features.class_ranges import ClassRanges, measure_class_ranges
from sedlm_keras.features.extractors import create_extractor
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.files import remove_path, write_atomically, write_json
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.predictors import create_predictor
from sedlm_keras.models import build_model
from sedlm_keras.outputs.guard import RUN_PATTERNS
from sedlm_keras.outputs.manifest import mark_finished, open_output_directory
from sedlm_keras.report.page import write_report
from sedlm_keras.runs.run import History, Run
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.distribution import use_distribution
from sedlm_keras.training.feature_stores import extract_store, subsample_recordings
from sedlm_keras.training.inputs import TrainingData
from sedlm_keras.training.objectives import OBJECTIVES, Objective
from sedlm_keras.training.sampling.targets import build_frame_targets
from sedlm_keras.training.validation import FrameValidator

logger = logging.getLogger(__name__)


def train_run(
    data: TrainingData,
    settings: ResolvedSettings,
    output_directory: Path,
    context: TrainingContext,
    *,
    overwrite: bool = False,
    model: Any = None,
) -> tuple[Detector, Evaluation]:
    """Trains or resumes a run, and scores it on the validation data. `model` defaults to a new one.

    A run that pauses at `context.stop_fraction` keeps its checkpoint, and is not marked as finished.
    """
    start_from = settings.training.start_from
    if start_from and Path(start_from).resolve() == output_directory.resolve():
        raise SedlmError(f"{output_directory}: is also the run to start from; choose another `out`")
    with use_distribution(settings):
        model = model or build_model(settings, len(data.labels))
    final_run = Run(output_directory)
    with open_output_directory(
        final_run.manifest_path,
        data.describe_command(settings),
        RUN_PATTERNS,
        model_pattern=final_run.weights_path.name,
        overwrite=overwrite,
    ) as directory:
        run = Run(directory)
        _log_summary(data, settings)
        if context.resume_from and not run.checkpoint_path.exists():
            with write_atomically(run.checkpoint_path) as temporary_path:
                shutil.copyfile(Run(context.resume_from).checkpoint_path, temporary_path)
        detector, evaluation = _train_detector(model, data, settings, run, context, output_directory)
        write_json(directory / "scores.json", evaluation.scores)
        if not context.is_intermediate:
            write_report(directory / "report.html", detector, evaluation, "validation data, on which the run was tuned")
            if settings.method_spec.is_neural:
                _write_graphs(run)
        if context.stop_fraction == 1:
            mark_finished(run.manifest_path)
            remove_path(run.checkpoint_path.parent)
    detector.run = final_run  # an overwriting run has moved out of its staging directory
    return detector, evaluation


def _train_detector(
    model: Any,
    data: TrainingData,
    settings: ResolvedSettings,
    run: Run,
    context: TrainingContext,
    store_directory: Path,
) -> tuple[Detector, Evaluation]:
    recordings = subsample_recordings(data.validation, settings.features.hop_seconds, "validation data")
    train = extract_store(data.train, settings, store_directory, context.cache_directory)
    validation = extract_store(recordings, settings, store_directory, context.cache_directory)
    negatives = None
    if data.negatives:
        excerpts = subsample_recordings(data.negatives, settings.features.hop_seconds, "negatives")
        negatives = extract_store(excerpts, settings, store_directory, context.cache_directory)
    class_ranges = _measure_class_ranges(train, data.labels, settings)
    write_json(run.class_ranges_path, class_ranges)

    objective = OBJECTIVES[settings.method_spec.objective](train, data.labels, settings, negatives)
    predictor = create_predictor(model, settings)
    default_postprocessor = objective.fit_postprocessor()

    def save_best(history: History) -> None:
        run.save(settings, model.get_arrays(), default_postprocessor, history)

    history = _fit_model(model, objective, objective.create_validator(validation, predictor), run, context, save_best)

    weights = model.get_arrays()
    detector = Detector(run, settings, predictor, default_postprocessor, weights=weights, class_ranges=class_ranges)
    probabilities = [predict_recording(detector, recordings[i], [validation[i]]) for i in range(len(recordings))]
    detector.postprocessor = objective.fit_postprocessor(recordings, probabilities)
    run.save(settings, weights, detector.postprocessor, history)
    evaluation = evaluate_recordings(
        detector, recordings, settings.scoring, psds=context.computes_psds, probabilities=probabilities
    )
    return detector, evaluation


def _fit_model(
    model: Any,
    objective: Objective,
    validator: FrameValidator,
    run: Run,
    context: TrainingContext,
    save_best: Callable[[History], None],
) -> History:
    """Each branch imports only its own library."""
    if objective.settings.method_spec.is_neural:
        from sedlm_keras.training.loop import train_network

        return train_network(model, objective, validator, run, context, save_best)
    from sedlm_keras.training.nmf import fit_nmf

    return fit_nmf(model, objective, validator, run, context)


def _write_graphs(run: Run) -> None:
    """A failed conversion must not cost the trained weights, which Keras can still run."""
    try:
        write_run_graphs(run)
    except SedlmError as error:
        logger.warning("%s. The run is complete, and `--backend tensorflow` detects with it.", error)


def _measure_class_ranges(train: FeatureStore, labels: list[str], settings: ResolvedSettings) -> ClassRanges:
    if settings.features.ready_made or not train.recordings[0].has_timestamps:
        return {}
    targets = build_frame_targets(train, labels)
    recordings = ((train[index], targets.activity[train.get_frames(index)]) for index in range(len(train)))
    return measure_class_ranges(recordings, labels, create_extractor(settings).band_centres_hz)


def _log_summary(data: TrainingData, settings: ResolvedSettings) -> None:
    logger.info(
        "Training data: %d recordings, %.0f s, %d events of %d classes.",
        len(data.train),
        sum(recording.seconds for recording in data.train),
        sum(len(recording.events) for recording in data.train),
        len(data.labels),
    )
    if data.negatives:
        seconds = sum(recording.seconds for recording in data.negatives)
        logger.info("Negatives: %d recordings, %.0f s.", len(data.negatives), seconds)
    if settings.augmentation.noise:
        logger.info("The background is digital silence, so noise is added to the training and validation audio.")
    spec = settings.features
    if not spec.ready_made:
        logger.info(
            f"Features: sample rate {spec.sample_rate} Hz, "
            f"{spec.bands} bands from {spec.min_hz:g} to {spec.max_hz:g} Hz, "
            f"window {1000 * spec.window_seconds:.3g} ms, hop {1000 * spec.hop_seconds:.3g} ms, "
            f"sequences of {settings.training.sequence_frames} frames."
        )
