"""The entry point of a search: validates it, starts or resumes it, and runs it in this process or with workers."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import lock_directory, read_text, remove_path, write_json, write_text
from sedlm_keras.outputs.guard import OWNED_PATTERNS
from sedlm_keras.outputs.manifest import clear_overwrite_flag, prepare_output_directory
from sedlm_keras.settings import Settings
from sedlm_keras.training.auto_settings import resolve_settings
from sedlm_keras.training.inputs import read_training_data
from sedlm_keras.tuning.plan import DEFAULT_MAX_TRIALS, SearchDirectory, SearchOptions, SearchPlan
from sedlm_keras.tuning.spaces import SearchSpace

logger = logging.getLogger(__name__)
MIN_TRIAL_SECONDS = 30
SHUTDOWN_RESERVE_SECONDS = 5


def run_search(
    train: Path,
    validation: Path | None,
    output_directory: Path,
    settings: Settings,
    options: SearchOptions,
    negatives: Sequence[Path] = (),
) -> list[dict[str, Any]]:
    """Returns the rows of `results.tsv`, best first. A search is never marked finished: a larger budget resumes it."""
    directory = SearchDirectory(output_directory.absolute())
    if not options.workers and not options.listen:
        raise SedlmError("`workers` is 0, so `listen` is required, for workers on other machines to join")
    if options.join:
        from sedlm_keras.tuning.chief import run_worker_pool

        run_worker_pool(options.join, directory, options.workers)
        return []
    data = read_training_data(train, validation, settings, negatives)
    if not data.validation[0].has_timestamps and options.objective not in ("sequence_error", "token_error_rate"):
        raise SedlmError(f"{validation or train}: has no event times to score; set `objective` to sequence_error")
    space = SearchSpace(options.space, resolve_settings(settings, data.train))
    fingerprint = (
        data.describe_command(settings)
        | space.get_fingerprint()
        | {"tuner": options.tuner, "objective": options.objective}
    )
    with lock_directory(output_directory):
        # The previous best run stays until the first completed trial replaces it.
        cleared_names = [name for name in OWNED_PATTERNS["search.json"] if name not in ("best", "best.yaml")]
        prepare_output_directory(
            directory.manifest_path, fingerprint, cleared_names, overwrite=options.overwrite, resumable=True
        )
        plan = SearchPlan(
            train=train.absolute(),
            validation=validation and validation.absolute(),
            negatives=tuple(path.absolute() for path in negatives),
            settings=settings,
            objective=options.objective,
            trial_minutes=options.compute_trial_minutes(settings),
            deadline=_compute_deadline(options),
        )
        write_text(directory.space_path, read_text(space.path))
        write_json(directory.plan_path, plan.model_dump(mode="json"))
        rows = _run_trials(directory, plan, space, options)
        remove_path(directory.cache_directory)
        clear_overwrite_flag(directory.manifest_path)
    if rows[0]["status"] == "failed":
        raise SedlmError(f"{output_directory}: every trial failed; the first: {rows[0]['note']}")
    return rows


def _compute_deadline(options: SearchOptions) -> float | None:
    """Returns the Unix timestamp by which all trials must end, or None without `max_minutes`."""
    if options.max_minutes is None:
        return None
    elapsed_seconds = time.monotonic() - options.started
    return time.time() + 60 * options.max_minutes - elapsed_seconds - SHUTDOWN_RESERVE_SECONDS


def _compute_last_start_time(plan: SearchPlan) -> float:
    """A trial starts only if a third of its time limit, and at least `MIN_TRIAL_SECONDS`, remains."""
    if plan.deadline is None:
        return math.inf
    if plan.trial_minutes is None:
        return plan.deadline - MIN_TRIAL_SECONDS
    return plan.deadline - max(MIN_TRIAL_SECONDS, 60 * plan.trial_minutes / 3)


def _run_trials(
    directory: SearchDirectory, plan: SearchPlan, space: SearchSpace, options: SearchOptions
) -> list[dict[str, Any]]:
    # KerasTuner takes seconds to import, so it is imported after all validation.
    from sedlm_keras.tuning.chief import query_gpu_names, run_chief
    from sedlm_keras.tuning.oracles import create_oracle
    from sedlm_keras.tuning.results import ResultsWriter
    from sedlm_keras.tuning.worker import run_worker

    oracle = create_oracle(options.tuner, options.objective, space, plan.settings.training.seed)
    max_trials = options.max_trials or (None if options.max_minutes else DEFAULT_MAX_TRIALS)
    oracle.open_state(directory.oracle_path, max_trials, _compute_last_start_time(plan))
    writer = ResultsWriter(oracle, directory, space, plan.settings)
    budget = f"{plan.trial_minutes:.3g} minutes" if plan.trial_minutes else f"{plan.settings.training.epochs} epochs"
    devices = ", ".join(query_gpu_names().values()) or "the CPU"
    logger.info("Searching on %s, with %s per trial. Trials already done: %d.", devices, budget, len(oracle.end_order))
    logger.info("Monitor it with: tensorboard --logdir %s", directory.log_directory)
    if options.workers == 1 and not options.listen:
        run_worker(oracle, "local", directory, writer.report_ended_trials)
    else:
        run_chief(oracle, directory, options.workers, options.listen, writer.report_ended_trials)
    writer.report_ended_trials()
    return writer.write_results()
