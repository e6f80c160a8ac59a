"""The commands that train runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sedlm_keras.api.arguments import (
    Overrides,
    PathLike,
    check_directory,
    list_audio_paths,
    list_paths,
    merge_settings,
    start_timer,
)
from sedlm_keras.settings import SettingsSource

if TYPE_CHECKING:
    from sedlm_keras.inference.detector import Detector


def train(
    train: PathLike,
    validation: PathLike | None = None,
    *,
    out: PathLike,
    negatives: PathLike | Sequence[PathLike] = (),
    settings: SettingsSource = "default",
    overrides: Overrides = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    start_from: PathLike | None = None,
    overwrite: bool = False,
    started: float | None = None,
) -> "Detector":
    """Trains a detector, or resumes an interrupted call that had the same data and settings.

    Args:
        train: An annotation table or file, a directory of annotated recordings, or a directory with a
            subdirectory of clips for each label.
        validation: Data of the same kinds, for early stopping and calibration. Default: held out of `train`.
        out: The run directory to write.
        negatives: Audio files, or directories of them, that hold none of the classes. Default: none.
        settings: A preset's name, a YAML file or a `Settings`. Default: the preset "default".
        overrides: Settings by dotted key, such as `{"training.epochs": 20}`. Default: none.
        max_minutes: The time budget of the whole call, in minutes. Default: train until early stopping.
        seed: The random seed. Default: the setting `training.seed`, which is 0.
        start_from: A run directory to fine-tune. Default: none.
        overwrite: Whether to replace the run in `out`, once the new one is finished. Default: False.
        started: The `time.monotonic()` value, in seconds, from which `max_minutes` counts. Default: now.

    Returns:
        The trained `Detector`.
    """
    start_time = start_timer(max_minutes, started)
    arguments = {"training.seed": seed, "training.start_from": start_from and str(start_from)}
    run_settings = merge_settings(settings, overrides, arguments)
    from sedlm_keras.training.auto_settings import resolve_settings
    from sedlm_keras.training.context import TrainingContext
    from sedlm_keras.training.inputs import read_training_data
    from sedlm_keras.training.pipeline import train_run

    data = read_training_data(train, validation, run_settings, list_paths(negatives))
    check_directory(out, "run.json", train, validation, settings, *list_audio_paths(data.list_recordings()))
    context = TrainingContext(max_minutes=max_minutes, start_time=start_time)
    detector, _ = train_run(data, resolve_settings(run_settings, data.train), Path(out), context, overwrite=overwrite)
    return detector


def cross_validate(
    data: PathLike,
    folds: int,
    *,
    out: PathLike,
    negatives: PathLike | Sequence[PathLike] = (),
    settings: SettingsSource = "default",
    overrides: Overrides = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    started: float | None = None,
) -> dict[str, Any]:
    """Trains and tests one run for each fold of the recordings, or resumes an interrupted call.

    Args:
        data: An annotation table or file, or a directory of annotated recordings.
        folds: The number of folds, at least 2.
        out: The directory to write, with a run directory for each fold.
        negatives: Audio files, or directories of them, that hold none of the classes. Default: none.
        settings: A preset's name, a YAML file or a `Settings`. Default: the preset "default".
        overrides: Settings by dotted key. Default: none.
        max_minutes: The time budget of all folds together, in minutes. Default: train until early stopping.
        seed: The random seed. Default: the setting `training.seed`, which is 0.
        overwrite: Whether to replace the folds in `out`, once all new ones are finished. Default: False.
        started: The `time.monotonic()` value, in seconds, from which `max_minutes` counts. Default: now.

    Returns:
        The test scores: their `mean` and `std` (standard deviation), and those of each fold under `folds`.
    """
    start_time = start_timer(max_minutes, started)
    run_settings = merge_settings(settings, overrides, {"training.seed": seed})
    from sedlm_keras.training.folds import cross_validate_folds, plan_folds

    fold_plans = plan_folds(Path(data), folds, run_settings, list_paths(negatives))
    audio_paths = [path for fold in fold_plans for path in list_audio_paths([*fold.test, *fold.data.negatives])]
    check_directory(out, "folds.json", data, settings, run_settings.training.start_from, *audio_paths)
    return cross_validate_folds(
        fold_plans, Path(out), max_minutes=max_minutes, start_time=start_time, overwrite=overwrite
    )


def train_original(
    config_file: PathLike,
    *,
    out: PathLike,
    baseline: bool = False,
    overrides: Overrides = None,
    max_minutes: float | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    started: float | None = None,
) -> dict[str, Any]:
    """Runs an experiment of the original SEDLM on its precomputed features, or resumes an interrupted call.

    Args:
        config_file: A settings file in the original's format, or the name of a shipped one, such as "tut_2017".
        out: The directory to write, with a run directory for each fold.
        baseline: Whether to train without the language model's feedback. Default: False.
        overrides: Settings by dotted key. Default: none.
        max_minutes: The time budget of all folds together, in minutes. Default: no limit.
        seed: The random seed. Default: the setting `training.seed`, which is 0.
        overwrite: Whether to replace the folds in `out`, once all new ones are finished. Default: False.
        started: The `time.monotonic()` value, in seconds, from which `max_minutes` counts. Default: now.

    Returns:
        The test scores, as from `cross_validate`.
    """
    from sedlm_keras.settings.original import read_original_settings
    from sedlm_keras.training.folds import cross_validate_folds, read_original_folds

    start_time = start_timer(max_minutes, started)
    config_path, original_settings = read_original_settings(config_file)
    arguments = {"training.seed": seed, "network.feedback": "none" if baseline else None}
    run_settings = merge_settings(config_path, overrides, arguments)
    check_directory(out, "folds.json", config_path, run_settings.training.start_from)
    fold_plans = read_original_folds(config_path, original_settings, run_settings)
    return cross_validate_folds(
        fold_plans, Path(out), max_minutes=max_minutes, start_time=start_time, overwrite=overwrite
    )
