"""A `keras_tuner.HyperModel` for use with any KerasTuner tuner."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras_tuner

from sedlm_keras.errors import TrainingError
from sedlm_keras.models import build_network
from sedlm_keras.settings import Settings, SettingsSource, apply_overrides, load_settings
from sedlm_keras.training.auto_settings import resolve_settings
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.distribution import use_distribution
from sedlm_keras.training.inputs import read_training_data
from sedlm_keras.training.pipeline import train_run
from sedlm_keras.tuning.spaces import SearchSpace
from sedlm_keras.tuning.trial import collect_trial_scores


class SEDLMHyperModel(keras_tuner.HyperModel):
    """Trains a neural method as `sedlm train` does, and reports every validation metric to the tuner.

    The tuner's `search` takes no data, and may take `epochs` and `callbacks`. With Hyperband, set `training.epochs` to
    the tuner's `max_epochs`: its `initial_epoch` and `epochs` are positions in a schedule of that length.

    Args:
        train: The training data, in any form that `sedlm_keras.train` accepts.
        validation: The validation data. Defaults to a split of `train`.
        negatives: Audio files, or directories of them, that hold none of the classes. Defaults to none.
        space: A search space's YAML file, or the name of a bundled one. Defaults to the one for the method.
        settings: The untuned settings: a preset's name, a YAML file or a `Settings`. Defaults to "default".
        max_minutes: Time limit of each trial, in minutes. Defaults to none.
        directory: Where each trial's run directory is kept. Defaults to a temporary directory.
        psds: Whether to also compute the PSDS metrics. Defaults to False.

    Example:
        >>> hypermodel = SEDLMHyperModel("train.tsv", "validation.tsv", max_minutes=2)
        >>> tuner = keras_tuner.RandomSearch(hypermodel, keras_tuner.Objective("event_f1", "max"), max_trials=8)
        >>> tuner.search()
        >>> settings = hypermodel.settings(tuner.get_best_hyperparameters()[0])
    """

    def __init__(
        self,
        train: str | Path,
        validation: str | Path | None = None,
        *,
        negatives: Sequence[str | Path] = (),
        space: str | Path | None = None,
        settings: SettingsSource = "default",
        max_minutes: float | None = None,
        directory: str | Path | None = None,
        psds: bool = False,
    ) -> None:
        super().__init__(name="sedlm")
        self.base_settings = load_settings(settings)
        self.data = read_training_data(train, validation, self.base_settings, negatives)
        self.max_minutes = max_minutes
        self.psds = psds
        self.space = SearchSpace(space, resolve_settings(self.base_settings, self.data.train))
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="sedlm-")
        self.directory = Path(directory or self._temporary_directory.name)

    def settings(self, hp: keras_tuner.HyperParameters) -> Settings:
        """Returns the settings for the hyperparameter values in `hp`, which `sedlm_keras.train` accepts."""
        self.space.declare_hyperparameters(hp)
        return apply_overrides(self.base_settings, self.space.decode_overrides(hp.values))

    def build(self, hp: keras_tuner.HyperParameters) -> Any:
        """Returns the untrained Keras model for `hp`."""
        settings = resolve_settings(self.settings(hp), self.data.train)
        with use_distribution(settings):
            return build_network(settings, len(self.data.labels))

    def fit(
        self,
        hp: keras_tuner.HyperParameters,
        model: Any,
        *,
        epochs: int | None = None,
        initial_epoch: int = 0,
        callbacks: Sequence[Any] = (),
        verbose: Any = None,
    ) -> dict[str, float]:
        """Trains `model`, which `build(hp)` returned, and returns the validation metrics by name.

        Args:
            hp: The trial's hyperparameters.
            model: The model to train in place.
            epochs: The epoch at which to stop. Defaults to `training.epochs`.
            initial_epoch: The epoch at which the schedules start. Defaults to 0.
            callbacks: Additional Keras callbacks.
            verbose: Ignored. The tuner passes it.
        """
        settings = self.settings(hp)
        if epochs and "tuner/epochs" not in hp.values:
            settings = apply_overrides(settings, {"training.epochs": epochs})
        start_fraction, end_fraction = _epochs_to_fractions(initial_epoch, epochs, settings.training.epochs)
        context = TrainingContext(
            max_minutes=self.max_minutes,
            start_fraction=start_fraction,
            stop_fraction=end_fraction,
            cache_directory=Path(self._temporary_directory.name, "features"),
            computes_psds=self.psds,
            is_intermediate=True,
            callbacks=callbacks,
        )
        resolved_settings = resolve_settings(settings, self.data.train)
        self.directory.mkdir(parents=True, exist_ok=True)
        run_directory = Path(tempfile.mkdtemp(prefix="trial_", dir=self.directory))
        try:
            detector, evaluation = train_run(self.data, resolved_settings, run_directory, context, model=model)
        except TrainingError as error:
            raise keras_tuner.errors.FailedTrialError(str(error)) from error
        return collect_trial_scores(detector, evaluation)


def _epochs_to_fractions(initial_epoch: int, final_epoch: int | None, epoch_count: int | None) -> tuple[float, float]:
    """Returns the fractions of the schedule at which a trial starts and ends. A timed schedule has no `epoch_count`."""
    if epoch_count is None and final_epoch is None:
        return 0.0, 1.0
    if epoch_count is None or (final_epoch is not None and final_epoch > epoch_count):
        raise keras_tuner.errors.FatalValueError(
            "With Hyperband, training.epochs must be set to the tuner's max_epochs. "
            f"Received: training.epochs={epoch_count}, and a trial of {final_epoch} epochs"
        )
    return initial_epoch / epoch_count, (final_epoch or epoch_count) / epoch_count
