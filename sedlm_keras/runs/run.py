"""A run: the directory that holds one trained detector, as plain data only."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import read_arrays, read_json, read_text, write_arrays, write_json, write_text
from sedlm_keras.outputs.manifest import read_manifest
from sedlm_keras.postprocessing.base import PostProcessor
from sedlm_keras.postprocessing.loading import parse_postprocessor
from sedlm_keras.runs.migrations import migrate_settings
from sedlm_keras.runs.validation import check_hop_seconds, check_settings_complete, check_weights_finite
from sedlm_keras.settings import ResolvedSettings, Settings, apply_overrides
from sedlm_keras.settings.loading import flatten_settings
from sedlm_keras.settings.yaml_files import format_yaml, read_yaml

History = list[dict[str, float]]  # the logs of each epoch


@dataclass(frozen=True)
class Run:
    directory: Path

    @property
    def manifest_path(self) -> Path:
        return self.directory / "run.json"

    @property
    def settings_path(self) -> Path:
        return self.directory / "settings.yaml"

    @property
    def weights_path(self) -> Path:
        return self.directory / "weights.npz"

    @property
    def postprocessor_path(self) -> Path:
        return self.directory / "decoder.json"

    @property
    def class_ranges_path(self) -> Path:
        return self.directory / "class_ranges.json"

    @property
    def history_path(self) -> Path:
        return self.directory / "history.json"

    @property
    def graphs_path(self) -> Path:
        """The network's ONNX graphs. They are derived from the other files, so this one may be absent."""
        return self.directory / "graphs.npz"

    @property
    def is_onnx_export(self) -> bool:
        """An ONNX export also holds the files of its run that inference needs."""
        return (self.directory / "model.onnx").is_file() and (self.directory / "metadata.json").is_file()

    @property
    def log_directory(self) -> Path:
        return self.directory / "logs"

    @property
    def checkpoint_path(self) -> Path:
        """Its directory is removed when the run finishes."""
        return self.directory / "resume" / "checkpoint.npz"

    @property
    def is_finished(self) -> bool:
        return self.manifest_path.exists() and bool(read_manifest(self.manifest_path).get("finished"))

    def save(
        self, settings: ResolvedSettings, weights: dict[str, np.ndarray], postprocessor: PostProcessor, history: History
    ) -> None:
        """The weights are written last, because a run that has them must open."""
        write_text(self.settings_path, format_yaml(settings.model_dump()))
        write_json(self.postprocessor_path, postprocessor.model_dump())
        write_json(self.history_path, history)
        write_arrays(self.weights_path, weights)

    def read_settings(self) -> ResolvedSettings:
        """Also checks that this is a run, and that its files are consistent."""
        if not self.manifest_path.is_file():
            hint = f"; its best run is {self.directory / 'best'}" if (self.directory / "best").is_dir() else ""
            if (self.directory / "metadata.json").is_file():
                hint = "; to detect with an export, export its run again with `format='onnx'`"
            raise SedlmError(f"{self.directory}: not a run, since it has no run.json{hint}")
        manifest = read_manifest(self.manifest_path)
        command = manifest.get("command", {})
        if not self.weights_path.exists():
            raise SedlmError(f"{self.directory}: training stopped before its first epoch ended; repeat its command")
        path = self.settings_path
        check_settings_complete(read_text(path), command, path)
        values = migrate_settings(flatten_settings(read_yaml(path)), manifest["format_version"])
        settings = ResolvedSettings.from_settings(apply_overrides(Settings(), values, path), path)
        hop_seconds_by_file = {
            self.manifest_path.name: command.get("features.hop_seconds"),
            path.name: settings.features.hop_seconds,
            self.postprocessor_path.name: self.read_postprocessor().hop_seconds,
        }
        check_hop_seconds(hop_seconds_by_file, self.directory)
        return settings

    def read_weights(self) -> dict[str, np.ndarray]:
        arrays = read_arrays(self.weights_path)
        check_weights_finite(arrays, self.weights_path)
        return arrays

    def read_postprocessor(self) -> PostProcessor:
        return parse_postprocessor(read_json(self.postprocessor_path), self.postprocessor_path)

    def read_class_ranges(self) -> dict[str, tuple[float, float]]:
        """Returns each label's (low_hz, high_hz). Runs of format version 1, and of precomputed features, have none."""
        path = self.class_ranges_path
        try:
            content = read_json(path) if path.exists() else {}
            return {label: (float(low_hz), float(high_hz)) for label, (low_hz, high_hz) in content.items()}
        except (AttributeError, TypeError, ValueError) as error:
            raise SedlmError(f"{path}: expected [low_hz, high_hz] for each label ({error})") from error

    def read_history(self) -> History:
        return list(read_json(self.history_path))
