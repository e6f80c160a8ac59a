"""Subprocesses that exit when their parent does."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

import sedlm_keras

# Imports the parent's copy of the package. Its directory goes last on sys.path, so it shadows no other module.
BOOTSTRAP_CODE = """
import importlib.machinery, importlib.util, runpy, sys
import_directory = sys.argv.pop(1)
sys.path.append(import_directory)
spec = importlib.machinery.PathFinder.find_spec("sedlm_keras", [import_directory])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
"""


def spawn_module(
    module: str, *arguments: object, log: Path, environment: Mapping[str, str] = {}
) -> subprocess.Popen[bytes]:
    """Runs `module` as a script, with its output appended to `log`. The module must call `exit_with_parent`.

    `environment` is added to this process's variables. The working directory is not on the child's `sys.path`.
    """
    log.parent.mkdir(parents=True, exist_ok=True)
    import_directory = Path(sedlm_keras.__file__).parents[1]
    with log.open("ab") as log_file:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", BOOTSTRAP_CODE, str(import_directory), module, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=log_file,
            stderr=log_file,
            env={**os.environ, "PYTHONIOENCODING": "utf-8:backslashreplace", **environment},
            # Only the parent receives Ctrl-C. The first option is for POSIX, and the second for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


def exit_with_parent() -> None:
    """Exits this process when the pipe on its standard input closes, which it does however the parent exits."""
    # On Windows, a pending read of standard input blocks the loading of DLLs, so the pipe gets another descriptor.
    pipe_descriptor = os.dup(0)
    with Path(os.devnull).open("rb") as null_device:
        os.dup2(null_device.fileno(), 0)

    def exit_at_end_of_file() -> None:
        while os.read(pipe_descriptor, 1):
            pass
        os._exit(1)

    threading.Thread(target=exit_at_end_of_file, daemon=True).start()


def read_last_line(log: Path) -> str:
    """Returns the last non-empty line of `log`."""
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1] if lines else "no output"
