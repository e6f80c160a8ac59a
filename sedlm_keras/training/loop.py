"""Training a Keras network with `model.fit`."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import keras

from sedlm_keras import allocator, backend
from sedlm_keras.errors import TrainingError
from sedlm_keras.models.network import Network
from sedlm_keras.models.presets import find_encoder_preset
from sedlm_keras.runs.run import History, Run
from sedlm_keras.settings.resolved import ResolvedSettings
from sedlm_keras.settings.schema import ScheduleSettings, TrainingSettings
from sedlm_keras.training.batches import create_dataset
from sedlm_keras.training.callbacks.averaging import ValidationCallback, WeightAveraging
from sedlm_keras.training.callbacks.checkpoint import CheckpointCallback
from sedlm_keras.training.callbacks.learning_rate import LearningRateScheduler
from sedlm_keras.training.callbacks.memory import MallocTrimCallback
from sedlm_keras.training.callbacks.negative_mining import NegativeMiningCallback
from sedlm_keras.training.callbacks.progress import ProgressCallback
from sedlm_keras.training.callbacks.reporting import ProgressBar, TeacherRatioLogger, TensorBoardLogger
from sedlm_keras.training.callbacks.scheduled_sampling import (
    ANNEALING_END,
    ScheduledSampling,
    find_teacher_forcing_layers,
)
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.distribution import use_distribution
from sedlm_keras.training.event_file import EventFileWriter
from sedlm_keras.training.fine_tuning import inherit_weights
from sedlm_keras.training.objectives import Objective
from sedlm_keras.training.optimizers import create_optimizer
from sedlm_keras.training.progress import TrainingProgress
from sedlm_keras.training.sampling.crops import CropSampler
from sedlm_keras.training.time_budget import TimeBudgetCheck, compute_deadline
from sedlm_keras.training.validation import FrameValidator

logger = logging.getLogger(__name__)

# The length of a schedule without `training.epochs` is the larger of these two.
DEFAULT_STEP_COUNT = 12_000
DEFAULT_PASS_COUNT = 30
EMBEDDING_PLOT_SECONDS = 8  # in the report of a BiLSTM
GRAPH_CONVERSION_SECONDS = 2
TENSORFLOW_START_SECONDS = 6  # the other backends convert in a subprocess
OUT_OF_MEMORY_MARKERS = ("memoryerror", "outofmemory", "resourceexhausted", "allocatememory")


def train_network(
    network: Network,
    objective: Objective,
    validator: FrameValidator,
    run: Run,
    context: TrainingContext,
    save_best: Callable[[History], None],
) -> History:
    """Trains or resumes `network`, and leaves it with its best weights. `save_best` is called for each new best."""
    gpus = backend.list_gpus()
    compiler = " and XLA" if backend.uses_xla() else ""
    logger.info("Training on %s, with %s%s.", gpus[0] if gpus else "the CPU", backend.get_backend_name(), compiler)
    if objective.settings.training.distribute:
        logger.info("Splitting each batch among %d devices.", len(keras.distribution.list_devices()))
    with use_distribution(objective.settings):
        if not context.start_fraction:
            initialize_network(network, objective)
        compile_network(network, objective.create_loss(), objective.settings.training)
        return _fit(network, objective, validator, run, context, save_best)


def initialize_network(network: Network, objective: Objective) -> None:
    """Adapts `network` to the data, then loads the weights of `training.start_from` or of a pretrained encoder."""
    spec = objective.settings.training
    sample = objective.sampler.sample_for_adaptation()
    network.adapt(sample.power, sample.targets)
    if spec.start_from:
        inherit_weights(network, Run(Path(spec.start_from)), objective.labels)
    elif spec.pretrained and (preset := find_encoder_preset(objective.settings)):
        logger.info("Starting from the encoder %s, which was pretrained on synthetic sounds.", preset.name)
        preset.load_into(network)


def compile_network(network: Network, loss: keras.losses.Loss, spec: TrainingSettings) -> None:
    optimizer = create_optimizer(spec, [*network.input_weights, *network.head_weights])
    network.compile(optimizer, loss, jit_compile=backend.uses_xla())
    network.optimizer.build(network.trainable_variables)


def _fit(
    network: Network,
    objective: Objective,
    validator: FrameValidator,
    run: Run,
    context: TrainingContext,
    save_best: Callable[[History], None],
) -> History:
    settings = objective.settings
    spec = settings.training
    steps_per_epoch = objective.sampler.steps_per_epoch
    epoch_count = spec.epochs or _count_default_epochs(objective.sampler)
    step_count = epoch_count * steps_per_epoch
    progress = TrainingProgress(step=round(context.start_fraction * step_count), fraction=context.start_fraction)
    averaging = WeightAveraging(spec.average_share, progress)
    checkpoint = CheckpointCallback(run.checkpoint_path, progress, averaging, save_best)
    if run.checkpoint_path.exists():
        checkpoint.restore(network)
        logger.info(
            "Resuming after epoch %d, at %.0f%% of the schedule.", len(progress.history), 100 * progress.fraction
        )
    if spec.epochs or context.max_minutes is None:
        progress.last_step = step_count
    if context.max_minutes is None:
        logger.info("Training until validation stops improving, for at most %s steps.", f"{step_count:,}")
    else:
        reserved_seconds = 0 if context.is_intermediate else _estimate_artifact_seconds(settings)
        progress.deadline = compute_deadline(
            context, context.max_minutes, progress.fraction, validator, reserved_seconds
        )

    progress_bar = ProgressBar(progress)
    has_feedback = bool(find_teacher_forcing_layers(network))
    sampling = _create_scheduled_sampling(settings.schedule, epoch_count, progress)
    event_file = EventFileWriter(context.log_directory or run.log_directory)
    callbacks = [
        # These add to an epoch's logs,
        LearningRateScheduler(spec, progress),
        ValidationCallback(validator, averaging),
        *([sampling] if has_feedback else []),
        # this records them,
        ProgressCallback(progress, spec, context),
        # and the others read the progress.
        TimeBudgetCheck(progress),
        averaging,
        checkpoint,
        NegativeMiningCallback(network, objective.sampler.negative_samplers, objective.fit_postprocessor(), averaging),
        TensorBoardLogger(event_file, progress, validator, settings.features),
        *([TeacherRatioLogger(event_file, progress, sampling)] if has_feedback else []),
        progress_bar,
        *context.callbacks,
        MallocTrimCallback(),
    ]
    if not (checkpoint.best_weights and progress.has_reached(context.stop_fraction)):
        memory_policy = nullcontext() if backend.uses_xla() else allocator.unmap_large_blocks()
        with progress_bar.bar, memory_policy, _report_out_of_memory():
            network.fit(
                create_dataset(objective.sampler, progress.step),
                steps_per_epoch=steps_per_epoch,
                initial_epoch=max(len(progress.history), progress.step // steps_per_epoch),
                epochs=2**31,  # `ProgressCallback` ends the training
                callbacks=callbacks,
                shuffle=False,
                verbose=0,
            )
    network.set_weights(checkpoint.best_weights)
    return progress.history


def _estimate_artifact_seconds(settings: ResolvedSettings) -> float:
    """The time for the report's embedding plot and the ONNX graphs, which does not grow with the validation data."""
    plot_seconds = EMBEDDING_PLOT_SECONDS if settings.method_spec.model == "bilstm" else 0
    start_seconds = 0 if keras.backend.backend() == "tensorflow" else TENSORFLOW_START_SECONDS
    return plot_seconds + start_seconds + GRAPH_CONVERSION_SECONDS


def _count_default_epochs(sampler: CropSampler) -> int:
    return math.ceil(max(DEFAULT_STEP_COUNT, DEFAULT_PASS_COUNT * sampler.steps_per_pass) / sampler.steps_per_epoch)


def _create_scheduled_sampling(
    spec: ScheduleSettings, epoch_count: int, progress: TrainingProgress
) -> ScheduledSampling:
    return ScheduledSampling(
        spec.kind,
        gamma=spec.gamma or ANNEALING_END / (spec.anneal_share * epoch_count),
        min_ratio=spec.min_ratio,
        max_ratio=spec.max_ratio,
        epochs_done=lambda: progress.fraction * epoch_count,
    )


@contextmanager
def _report_out_of_memory() -> Iterator[None]:
    """Each backend raises its own exception type."""
    try:
        yield
    except Exception as error:
        description = f"{type(error).__name__} {error}".lower().replace("_", "").replace(" ", "")
        if any(marker in description for marker in OUT_OF_MEMORY_MARKERS):
            raise TrainingError("training ran out of memory; lower training.batch_size or network.channels") from error
        raise
