import signal
import subprocess
import sys

import pytest

from tests.support import build_environment

WRITER_CODE = """
import sys
from pathlib import Path
from sedlm_keras.cli.process import configure_cli_process
from sedlm_keras.files import write_atomically
configure_cli_process(set)
with write_atomically(Path(sys.argv[1])) as temporary_path:
    temporary_path.write_text("incomplete")
    print("writing", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_removes_partial_files(tmp_path, signal_number):
    command = [sys.executable, "-c", WRITER_CODE, tmp_path / "events.tsv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=build_environment()) as process:
        process.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 1
        process.send_signal(signal_number)
        assert process.wait() == 128 + signal_number
    assert not list(tmp_path.iterdir())
