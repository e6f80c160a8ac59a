"""Finding a run's ONNX graphs, and deriving them on first use."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path

import filelock
import platformdirs

from sedlm_keras.backend import run_tensorflow_module
from sedlm_keras.errors import SedlmError
from sedlm_keras.runs.graphs import Graphs, read_graphs, write_graphs
from sedlm_keras.runs.run import Run
from sedlm_keras.temporary import create_temporary_directory

logger = logging.getLogger(__name__)
CONVERTER_MODULE = "sedlm_keras.exporters.stage_graphs"


def load_graphs(run: Run, digest: str) -> Graphs:
    """Derives graphs that are absent, stale or damaged. Those of a read-only run are kept in the user's cache."""
    paths = [run.graphs_path, platformdirs.user_cache_path("sedlm-keras") / "graphs" / f"{digest}.npz"]
    for path in paths:
        if graphs := read_graphs(path, digest):
            return graphs
    with ExitStack() as stack:
        for path in paths:
            with suppress(OSError, NotImplementedError):  # a directory that is read-only, or has no locks
                stack.enter_context(_lock_file(path))
                break
        # Another process may have derived them while this one waited for the lock.
        if not (graphs := read_graphs(path, digest)):
            graphs = _derive_graphs(run, digest)
            with suppress(SedlmError):  # without the file, only the next start is slower
                write_graphs(path, graphs, digest)
        return graphs


def _lock_file(path: Path) -> filelock.BaseFileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(path.with_name(f".{path.name}.lock"))


def _derive_graphs(run: Run, digest: str) -> Graphs:
    logger.info("%s: converting the network for ONNX Runtime. Later commands reuse the result.", run.directory)
    error_prefix = f"{run.graphs_path}: is absent, stale or damaged, and could not be derived from the run"
    with create_temporary_directory() as directory:
        path = directory / run.graphs_path.name
        run_tensorflow_module(CONVERTER_MODULE, run.directory, path, error_prefix=error_prefix)
        if not (graphs := read_graphs(path, digest)):
            raise SedlmError(f"{run.directory}: changed while it was being opened; repeat the command")
        return graphs
