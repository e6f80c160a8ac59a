"""The original SEDLM's settings files."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from sedlm_keras.errors import SedlmError
from sedlm_keras.settings.schema import Count, Positive, Section
from sedlm_keras.settings.yaml_files import find_yaml, read_yaml, validate_content


class _Global(Section):
    has_folds: bool = False


class _DataLoader(Section):
    batch_size: int
    root_dir: str
    data_version: Literal["2016", "2017", "synthetic"]
    input_features_file_name: str
    target_values_input_name: str
    scene: str | None = None
    data_fold: Count | None = None
    # Batches are always full, and drawn at random.
    shuffle: bool = True
    drop_last: bool = True


class _Optimizer(Section):
    lr: float


class _Training(Section):
    epochs: int
    validation_patience: int
    grad_norm: float = -1


class _Model(Section):
    nb_classes: Count | None
    cnn_channels: int
    cnn_dropout: float
    rnn_dropout: float
    rnn_out_dim: int
    rnn_in_dim: int | None = None  # derived from cnn_channels


class _TeacherForcing(Section):
    gamma_factor: Positive = 10
    mul_factor: Positive = 120
    min_prob: float = 0.05
    max_prob: float = 0.9


class OriginalSettings(Section):
    global_: _Global = Field(_Global(), alias="global")
    data_loader: _DataLoader
    optimizer: _Optimizer
    training: _Training
    sed_model: _Model
    tf: _TeacherForcing = _TeacherForcing()

    def to_overrides(self) -> dict[str, Any]:
        """Returns these settings as overrides of the preset `paper`."""
        model = self.sed_model
        training = self.training
        return {
            "network.channels": [model.cnn_channels] * 3,
            "network.cnn_dropout": model.cnn_dropout,
            "network.rnn_dropout": model.rnn_dropout,
            "network.rnn_units": model.rnn_out_dim,
            "schedule.gamma": self.tf.gamma_factor / self.tf.mul_factor,
            "schedule.min_ratio": self.tf.min_prob,
            "schedule.max_ratio": self.tf.max_prob,
            "training.batch_size": self.data_loader.batch_size,
            "training.learning_rate": self.optimizer.lr,
            "training.epochs": training.epochs,
            "training.patience": training.validation_patience,
            "training.clip_norm": training.grad_norm if training.grad_norm > 0 else None,
        }

    def list_split_files(self, source: Path) -> dict[str, dict[str, tuple[Path, Path]]]:
        """Returns the feature and target files by fold and split: `train`, `test` and optionally `validation`."""
        loader = self.data_loader
        root = Path(loader.root_dir)
        if not root.is_dir() and (source.parent / root).is_dir():
            root = source.parent / root

        def get_paths(directory: Path, prefix: str = "") -> tuple[Path, Path]:
            features_path = directory / f"{prefix}{loader.input_features_file_name}"
            targets_path = directory / f"{prefix}{loader.target_values_input_name}"
            return features_path, targets_path

        if loader.data_version == "synthetic":
            names = {"train": "training", "validation": "validation", "test": "testing"}
            return {"fold_1": {split: get_paths(root / "synthetic" / name) for split, name in names.items()}}
        root /= f"real_life_{loader.data_version}"
        if loader.data_version == "2016":
            if not loader.scene:
                raise SedlmError(f"{source}: data_loader.scene must name a scene for data_version 2016")
            root /= loader.scene
        folds = range(1, 5) if self.global_.has_folds or not loader.data_fold else [loader.data_fold]
        return {
            f"fold_{fold}": {split: get_paths(root / f"fold_{fold}", f"{split}_") for split in ("train", "test")}
            for fold in folds
        }


def read_original_settings(name: str | Path) -> tuple[Path, OriginalSettings]:
    """`name` is a path, a file in the working directory's `settings/`, or a shipped preset."""
    local_path = Path("settings") / f"{name}.yaml"
    path = local_path if local_path.is_file() else find_yaml(name, "settings")
    return path, validate_content(OriginalSettings, read_yaml(path), path)
