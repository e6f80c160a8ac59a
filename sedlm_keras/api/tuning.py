"""The `tune` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sedlm_keras.api.arguments import Overrides, PathLike, check_directory, list_paths, merge_settings, start_timer
from sedlm_keras.settings import SettingsSource


def tune(
    train: PathLike,
    validation: PathLike | None = None,
    *,
    out: PathLike,
    negatives: PathLike | Sequence[PathLike] = (),
    settings: SettingsSource = "default",
    overrides: Overrides = None,
    seed: int | None = None,
    space: PathLike | None = None,
    tuner: str = "bayesian",
    objective: str = "mean_f1",
    max_trials: int | None = None,
    max_minutes: float | None = None,
    trial_minutes: float | None = None,
    workers: int = 1,
    listen: str | None = None,
    join: str | None = None,
    overwrite: bool = False,
    started: float | None = None,
) -> list[dict[str, Any]]:
    """Runs a hyperparameter search, or resumes the one in `out`.

    Args:
        train: The training data, as for `train`.
        validation: The data on which trials are ranked. Default: held out of `train`.
        out: The search directory to write. Its subdirectory `best` is the best run.
        negatives: Audio files, or directories of them, that hold none of the classes. Default: none.
        settings: The base settings: a preset's name, a YAML file or a `Settings`. Default: the preset "default".
        overrides: Settings by dotted key. Default: none.
        seed: The random seed. Default: the setting `training.seed`, which is 0.
        space: The search space: a shipped name or a YAML file. Default: the method's own.
        tuner: "bayesian", "random" or "hyperband". Default: "bayesian".
        objective: The validation score that ranks the trials. Default: "mean_f1".
        max_trials: The number of trials. Default: 10, or no limit with `max_minutes`.
        max_minutes: The time budget of the whole search, in minutes. Default: no limit.
        trial_minutes: The time budget of each trial, in minutes. Default: at most 4, unless `training.epochs` is set.
        workers: The number of concurrent trials on this machine. Default: 1.
        listen: "HOST:PORT" at which to accept workers from other machines. Default: none.
        join: "HOST:PORT" of a search for which this process only runs workers. Default: none.
        overwrite: Whether to restart the search in `out`. Default: False.
        started: The `time.monotonic()` value, in seconds, from which `max_minutes` counts. Default: now.

    Returns:
        A dictionary of scores and hyperparameters for each trial, best first. With `join`, an empty list.
    """
    from sedlm_keras.settings.yaml_files import validate_content
    from sedlm_keras.tuning.plan import SearchOptions
    from sedlm_keras.tuning.search import run_search

    arguments = {
        "space": space,
        "tuner": tuner,
        "objective": objective,
        "max_trials": max_trials,
        "max_minutes": max_minutes,
        "trial_minutes": trial_minutes,
        "workers": workers,
        "listen": listen,
        "join": join,
        "overwrite": overwrite,
        "started": start_timer(max_minutes, started),
    }
    options = validate_content(SearchOptions, arguments, "tune")
    base_settings = merge_settings(settings, overrides, {"training.seed": seed})
    negative_paths = list_paths(negatives)
    if not join:
        start_from = base_settings.training.start_from
        check_directory(out, "search.json", train, validation, settings, space, start_from, *negative_paths)
    validation_path = Path(validation) if validation else None
    return run_search(Path(train), validation_path, Path(out), base_settings, options, negative_paths)
