"""A search's options, the plan that its processes share, and the layout of its directory."""

import time
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from sedlm_keras.errors import find_nearest_name
from sedlm_keras.files import read_json
from sedlm_keras.metrics.names import METRIC_NAMES, PSDS_NAMES, Scores
from sedlm_keras.settings.schema import Count, Positive, Section, Settings

OBJECTIVES = ("mean_f1", *METRIC_NAMES, *PSDS_NAMES, "token_error_rate", "val_loss", "val_average_precision")
F1_METRIC_NAMES = ("event_f1", "segment_f1", "frame_f1")
DEFAULT_TRIAL_MINUTES = 4
DEFAULT_MAX_TRIALS = 10
MIN_TRIALS_PER_SEARCH = 4  # unless `max_trials` is given, trials are shortened until this many fit in `max_minutes`
HYPERBAND_MAX_EPOCHS = 9  # one Hyperband "epoch" is a ninth of a trial's schedule
Address = Annotated[str, Field(pattern=r"^.+:\d{1,5}$")]


def compute_mean_f1(scores: Scores) -> float:
    return float(sum(scores[name] for name in F1_METRIC_NAMES)) / len(F1_METRIC_NAMES)


def is_baseline_trial(trial_id: str) -> bool:
    """The first trial uses the untuned settings."""
    return int(trial_id) == 0


class SearchOptions(Section):
    """The options of `tune`.

    Attributes:
        space: A search space's YAML file, or the name of a bundled one. Defaults to the one for the method.
        tuner: The search algorithm.
        objective: The validation metric to optimize, one of `OBJECTIVES`.
        max_trials: Maximum number of trials, including those before a resume. Defaults to 10, unless `max_minutes` is
            given.
        max_minutes: Time limit of this call.
        trial_minutes: Time limit of each trial. See `compute_trial_minutes` for the default.
        workers: Number of trials that run in parallel on this machine.
        listen: The HOST:PORT on which the chief accepts workers from other machines.
        join: The HOST:PORT of a chief. This call then only runs workers.
        overwrite: Whether to replace an existing search instead of resuming it.
        started: The `time.monotonic()` from which `max_minutes` is counted. Defaults to now.
    """

    space: Path | None = None
    tuner: Literal["bayesian", "random", "hyperband"] = "bayesian"
    objective: str = "mean_f1"
    max_trials: Count | None = None
    max_minutes: Positive | None = None
    trial_minutes: Positive | None = None
    workers: Annotated[int, Field(ge=0, le=1024)] = 1
    listen: Address | None = None
    join: Address | None = None
    overwrite: bool = False
    started: float = Field(default_factory=time.monotonic)

    @field_validator("objective")
    @classmethod
    def _validate_objective(cls, name: str) -> str:
        if name not in OBJECTIVES:
            raise ValueError(f"{name!r} is not a metric; the nearest is {find_nearest_name(name, OBJECTIVES)!r}")
        return name

    def compute_trial_minutes(self, settings: Settings) -> float | None:
        """Returns each trial's time limit, or None if only `training.epochs` limits it.

        All trials get equal time, so a larger network wins only if it is better at the same compute budget.
        """
        if self.trial_minutes or settings.training.epochs:
            return self.trial_minutes
        if self.max_minutes is None:
            return DEFAULT_TRIAL_MINUTES
        trials_per_worker = (self.max_trials or MIN_TRIALS_PER_SEARCH) / max(self.workers, 1)
        return min(DEFAULT_TRIAL_MINUTES, 0.9 * self.max_minutes / max(trials_per_worker, 1))


class SearchPlan(Section):
    """The content of `plan.json`, which workers and trials read."""

    train: Path
    validation: Path | None
    negatives: tuple[Path, ...] = ()
    settings: Settings
    objective: str
    trial_minutes: float | None
    deadline: float | None  # a Unix timestamp, because machines do not share a monotonic clock

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate(read_json(path))


class SearchDirectory:
    """The paths inside a search's output directory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / "search.json"
        self.plan_path = path / "plan.json"
        self.space_path = path / "space.yaml"
        self.oracle_path = path / "oracle.json"
        self.log_directory = path / "logs"
        self.cache_directory = path / "features"

    def get_trial_directory(self, trial_id: str) -> Path:
        return self.path / "trials" / f"{int(trial_id):03}"

    def get_trial_log_directory(self, trial_id: str) -> Path:
        return self.log_directory / self.get_trial_directory(trial_id).name

    def get_result_path(self, trial_id: str) -> Path:
        """The JSON file with the trial's "scores" and "steps", its "failure", or a "fatal" error of the search."""
        return self.get_trial_directory(trial_id).with_suffix(".json")

    def get_worker_log_path(self, worker_name: str) -> Path:
        return self.path / "trials" / f"worker-{worker_name}.log"
