import socket
import time

import pytest

from sedlm_keras import SedlmError
from sedlm_keras.tuning import worker
from sedlm_keras.tuning.plan import SearchDirectory
from tests.support import build_environment


def test_unreachable_chief_is_reported_after_the_rpc_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "RPC_TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr("os.environ", build_environment())
    with socket.socket() as unresponsive_socket:
        unresponsive_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unresponsive_socket.getsockname()[1]}"
        start_time = time.monotonic()
        with pytest.raises(SedlmError, match=rf"no chief answered at {address} within 0\.5 s"):
            worker.run_rpc_worker(address, "worker", SearchDirectory(tmp_path))
    assert 0.5 <= time.monotonic() - start_time < 30
