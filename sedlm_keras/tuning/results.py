"""Writes a search's ranked table and its best run whenever a trial ends."""

import logging
import math
import shutil
from typing import Any

from keras_tuner.engine.trial import Trial
from tensorboard.plugins.hparams import summary_v2 as hparams

from sedlm_keras.annotations.rows import format_table
from sedlm_keras.files import read_json, write_atomically, write_text
from sedlm_keras.metrics.names import is_lower_better
from sedlm_keras.outputs.manifest import mark_finished
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import Settings, apply_overrides
from sedlm_keras.settings.yaml_files import format_yaml
from sedlm_keras.training.event_file import EventFileWriter
from sedlm_keras.tuning.oracles import ResumableOracleMixin
from sedlm_keras.tuning.plan import F1_METRIC_NAMES, SearchDirectory, is_baseline_trial
from sedlm_keras.tuning.spaces import Dimension, SearchSpace

logger = logging.getLogger(__name__)


def _dimension_to_hparams_domain(dimension: Dimension) -> Any:
    """TensorBoard's HParams view lists only trials inside every column's domain, and none if a domain is missing."""
    if dimension.choices:
        return hparams.Discrete(dimension.encoded_choices)
    return hparams.RealInterval(*map(float, dimension.bounds))


class ResultsWriter:
    """Maintains `results.tsv`, `best.yaml` and `best/`. `settings` are the untuned settings, before resolution."""

    def __init__(
        self, oracle: ResumableOracleMixin, directory: SearchDirectory, space: SearchSpace, settings: Settings
    ) -> None:
        self.oracle = oracle
        self.directory = directory
        self.space = space
        self.settings = settings
        self.objective = oracle.objective.name
        self.reported_trial_count = len(oracle.end_order)
        self.metric_names = list(dict.fromkeys([self.objective, *F1_METRIC_NAMES]))
        self._write_hparams_config()

    def _write_hparams_config(self) -> None:
        """Without this config, TensorBoard's HParams view would add a column for every per-class scalar."""
        dimensions = self.space.dimensions.items()
        columns = [hparams.HParam(key, _dimension_to_hparams_domain(dimension)) for key, dimension in dimensions]
        metrics = [hparams.Metric(f"trial/{name}", display_name=name) for name in self.metric_names]
        EventFileWriter(self.directory.log_directory).write_summary(hparams.hparams_config_pb(columns, metrics))

    def report_ended_trials(self) -> None:
        """Logs the trials that ended since the previous call and, if there are any, rewrites the results."""
        trial_ids = self.oracle.end_order[self.reported_trial_count :]
        if not trial_ids:
            return
        self.reported_trial_count += len(trial_ids)
        for row in map(self._build_row, trial_ids):
            detail = row["note"] if row["status"] == "failed" else f"{self.objective} {row[self.objective]:.4f}"
            logger.info("Trial %d %s: %s", row["trial"], row["status"], detail)
        self.write_results()

    def write_results(self) -> list[dict[str, Any]]:
        """Returns a row per ended trial: the best first, and the failed ones last."""
        row_by_id = {trial_id: self._build_row(trial_id) for trial_id in list(self.oracle.end_order)}
        ranked_ids = sorted(row_by_id, key=lambda trial_id: self._get_sort_key(row_by_id[trial_id]))
        rows = [row_by_id[trial_id] for trial_id in ranked_ids]
        if not rows:
            return rows
        # Floats are formatted here, because a learning rate needs more than the table writer's six decimals.
        cells = [[f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row.values()] for row in rows]
        write_text(self.directory.path / "results.tsv", format_table([list(rows[0]), *cells]))
        if rows[0]["status"] == "completed":
            self._copy_best_trial(self.oracle.trials[ranked_ids[0]])
        return rows

    def _build_row(self, trial_id: str) -> dict[str, Any]:
        result = read_json(self.directory.get_result_path(trial_id))
        values = self.oracle.trials[trial_id].hyperparameters.values
        note = ""
        if is_baseline_trial(trial_id):
            note = "untuned"
        elif parent_id := values.get("tuner/trial_id"):
            note = f"continues {int(parent_id)}"
        return {
            "trial": int(trial_id),
            "status": "failed" if "failure" in result else "completed",
            **{name: result.get("scores", {}).get(name) for name in self.metric_names},
            "steps": result.get("steps"),
            **{key: values.get(key) for key in self.space.dimensions},
            "note": result.get("failure", note),
        }

    def _get_sort_key(self, row: dict[str, Any]) -> tuple[float, int]:
        score = row[self.objective]
        if score is None:  # the trial failed
            return math.inf, row["trial"]
        return score if is_lower_better(self.objective) else -score, row["trial"]

    def _copy_best_trial(self, trial: Trial) -> None:
        trial_id = trial.trial_id
        overrides = {} if is_baseline_trial(trial_id) else self.space.decode_overrides(trial.hyperparameters.values)
        # The settings are written unresolved, so that they also apply to other data.
        write_text(
            self.directory.path / "best.yaml", format_yaml(apply_overrides(self.settings, overrides).model_dump())
        )
        with write_atomically(self.directory.path / "best") as temporary_directory:
            ignore = shutil.ignore_patterns("resume", ".*")
            shutil.copytree(self.directory.get_trial_directory(trial_id), temporary_directory, ignore=ignore)
            if (log_directory := self.directory.get_trial_log_directory(trial_id)).exists():
                shutil.copytree(log_directory, temporary_directory / "logs")
            mark_finished(Run(temporary_directory).manifest_path)
