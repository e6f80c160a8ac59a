"""The `export` command."""

from pathlib import Path
from typing import TYPE_CHECKING

from sedlm_keras.api.arguments import PathLike, get_run_directory

if TYPE_CHECKING:
    from sedlm_keras.inference.detector import Detector


def export(run: "PathLike | Detector", out: PathLike, *, format: str = "savedmodel", overwrite: bool = False) -> float:
    """Writes a model that runs without this package, with its `metadata.json`.

    Args:
        run: A run directory or a `Detector`.
        out: The directory to write.
        format: "savedmodel", "onnx" or "litert". `load` also opens an ONNX export. Default: "savedmodel".
        overwrite: Whether to replace an export in `out`. Other files there are kept. Default: False.

    Returns:
        The maximum absolute difference between the export's probabilities and the run's, on a test signal.
    """
    from sedlm_keras.exporters import export_run

    return export_run(get_run_directory(run), Path(out), format, overwrite)
