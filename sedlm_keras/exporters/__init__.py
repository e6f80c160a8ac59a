"""Models that run without this package: SavedModel, ONNX and LiteRT."""

from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from sedlm_keras.backend import get_backend_name, run_tensorflow_module
from sedlm_keras.errors import SedlmError
from sedlm_keras.files import flush_to_disk, read_json
from sedlm_keras.inference.graph_cache import CONVERTER_MODULE
from sedlm_keras.outputs.guard import check_output_directory, resolve_links
from sedlm_keras.outputs.staging import complete_replacement, replace_files
from sedlm_keras.runs.run import Run
from sedlm_keras.temporary import remove_stale_temporary_paths, reserve_temporary_path


class ExportFormat(NamedTuple):
    required_modules: tuple[str, ...]
    file_patterns: tuple[str, ...]  # the last is the model file that every export of the format has


# The files with which an ONNX export opens as a run. The manifest is last, so it is also removed last.
RUN_FILE_NAMES = (
    "settings.yaml",
    "decoder.json",
    "class_ranges.json",
    "weights.npz",
    "history.json",
    "graphs.npz",
    "run.json",
)
ONNX_MODEL_NAMES = ("stream.onnx", "model.onnx")
# Users convert a model only to a later format, so the first model file that exists identifies an export's format.
EXPORT_FORMATS = {
    "savedmodel": ExportFormat((), ("variables/variables.*", "fingerprint.pb", "saved_model.pb")),
    "onnx": ExportFormat(("tf2onnx", "onnxruntime"), (*RUN_FILE_NAMES, *ONNX_MODEL_NAMES)),
    "litert": ExportFormat(("ai_edge_litert",), ("model.tflite",)),
}
METADATA_NAME = "metadata.json"


def write_run_graphs(run: Run) -> None:
    """Stores the ONNX graphs of a neural run, which `load` would otherwise derive on first use."""
    if get_backend_name() == "tensorflow":
        from sedlm_keras.exporters.stage_graphs import write_stage_graphs

        write_stage_graphs(run, run.graphs_path)
    else:
        run_tensorflow_module(CONVERTER_MODULE, run.directory, run.graphs_path, error_prefix=str(run.graphs_path))


def export_run(run_directory: Path, output_directory: Path, format_name: str, overwrite: bool) -> float:
    """Returns the maximum absolute difference between the export's probabilities and the run's."""
    _check_exportable(run_directory, format_name)
    check_output_directory(output_directory, (), ())
    metadata_path = output_directory / METADATA_NAME
    complete_replacement(metadata_path, _list_export_patterns(output_directory))
    _check_replaceable(output_directory, format_name, overwrite)
    # The temporary directory must be on the destination's file system, and must not outlast a failure.
    destination = metadata_path if output_directory.exists() else resolve_links(output_directory)
    destination.parent.mkdir(parents=True, exist_ok=True)
    remove_stale_temporary_paths([destination])
    with reserve_temporary_path(destination) as temporary_directory:
        _run_export_process(run_directory, temporary_directory, format_name)
        flush_to_disk(temporary_directory)
        old_patterns = _list_export_patterns(output_directory)
        replace_files(resolve_links(output_directory) / METADATA_NAME, old_patterns, temporary_directory)
    return float(read_json(metadata_path)["checked_difference"])


def _check_exportable(run_directory: Path, format_name: str) -> None:
    if format_name not in EXPORT_FORMATS:
        raise SedlmError(f"`format` must be one of {', '.join(EXPORT_FORMATS)}; received {format_name!r}")
    settings = Run(run_directory).read_settings()
    if not settings.method_spec.is_neural:
        raise SedlmError(f"{run_directory}: the method {settings.method} has no network to export")
    if settings.features.ready_made:
        raise SedlmError(f"{run_directory}: was trained on precomputed features, so it has no front end to export")
    required_modules = ("tensorflow", *EXPORT_FORMATS[format_name].required_modules)
    # The subprocess imports them, so it does not matter whether this process blocks their import.
    if missing_modules := [module for module in required_modules if not PathFinder.find_spec(module)]:
        raise SedlmError(f"this export needs: pip install {' '.join(missing_modules)}")


def _check_replaceable(output_directory: Path, format_name: str, overwrite: bool) -> None:
    if not any(output_directory.glob("[!.]*")):
        return
    metadata_path = output_directory / METADATA_NAME
    metadata = read_json(metadata_path) if metadata_path.is_file() else None
    if not (isinstance(metadata, dict) and "decoder" in metadata):
        raise SedlmError(f"{output_directory}: holds files that are not an export; use a new or an empty directory")
    if not overwrite:
        raise SedlmError(f"{output_directory}: holds an export; pass `overwrite=True` to replace it")
    for pattern in set(EXPORT_FORMATS[format_name].file_patterns) - set(_list_export_patterns(output_directory)):
        if path := next(output_directory.glob(pattern), None):
            raise SedlmError(f"{path}: is not part of the existing export, and would be replaced; move it first")


def _list_export_patterns(output_directory: Path) -> tuple[str, ...]:
    """The patterns of the files that the export in `output_directory` wrote."""
    for export_format in EXPORT_FORMATS.values():
        if (output_directory / export_format.file_patterns[-1]).exists():
            lacks_run = "run.json" in export_format.file_patterns and not (output_directory / "run.json").exists()
            return ONNX_MODEL_NAMES if lacks_run else export_format.file_patterns  # as in format version 1
    return ()


def _run_export_process(run_directory: Path, output_directory: Path, format_name: str) -> None:
    """Only the TensorFlow backend exports reliably."""
    arguments = (run_directory, output_directory, format_name)
    run_tensorflow_module(
        "sedlm_keras.exporters.formats", *arguments, error_prefix=f"{run_directory}: the export failed"
    )
