import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import SedlmError
from sedlm_keras.outputs.files import is_unedited_output, write_output
from sedlm_keras.outputs.guard import check_output_files, check_writable
from sedlm_keras.temporary import reserve_temporary_path
from tests.support import run_python


def write_bytes(path, content):
    with write_output(path) as temporary_path:
        temporary_path.write_bytes(content)


@given(content=st.binary(max_size=50), addition=st.binary(min_size=1, max_size=5))
def test_edit_is_detected_even_if_the_timestamp_is_restored(tmp_path_factory, content, addition):
    path = tmp_path_factory.mktemp("output") / "events.tsv"
    write_bytes(path, content)
    assert is_unedited_output(path)
    status = path.stat()
    path.write_bytes(content + addition)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not is_unedited_output(path)


def test_symbolic_link_is_written_through(tmp_path):
    (tmp_path / "link.tsv").symlink_to("target.tsv")
    write_bytes(tmp_path / "link.tsv", b"events")
    assert (tmp_path / "link.tsv").is_symlink()
    assert (tmp_path / "target.tsv").read_bytes() == b"events"


def test_fifo_is_written_to_and_not_replaced(tmp_path):
    path = tmp_path / "fifo"
    os.mkfifo(path)
    check_output_files([path], [], overwrite=False)
    with ThreadPoolExecutor(1) as executor:
        content = executor.submit(path.read_bytes)
        write_bytes(path, b"events")
        assert content.result(timeout=10) == b"events"
    assert path.is_fifo()


def test_redirected_standard_output_is_appended_to(tmp_path):
    path = tmp_path / "all.tsv"
    path.write_text("first\n")
    code = """
import os, pathlib, sys
from sedlm_keras.outputs.files import write_output
os.dup2(os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND), 1)
with write_output(pathlib.Path(sys.argv[1])) as temporary_path:
    temporary_path.write_text("second")
"""
    run_python(code, path)
    assert path.read_text() == "first\nsecond"


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_link_to_an_input_is_refused(tmp_path, create_link):
    write_bytes(tmp_path / "input.tsv", b"events")
    create_link(tmp_path / "input.tsv", tmp_path / "link.tsv")
    with pytest.raises(SedlmError, match=r"link\.tsv: is an input"):
        check_output_files([tmp_path / "link.tsv"], [tmp_path / "input.tsv"], overwrite=True)


@pytest.mark.parametrize("name", ["run/run.json", "run/WEIGHTS.npz", "run/resume/a.tsv", "link.tsv"])
def test_file_of_any_run_is_refused(tmp_path, name):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/run.json").write_text('{"format_version": 1}')
    (tmp_path / "link.tsv").symlink_to("run/scores.json")
    with pytest.raises(SedlmError, match="belongs to the run"):
        check_output_files([tmp_path / name], [], overwrite=True)


def test_users_file_needs_overwrite(tmp_path):
    (tmp_path / "labels.txt").write_text("1\t2\tdog\n")
    with pytest.raises(SedlmError, match="`overwrite=True`"):
        check_output_files([tmp_path / "labels.txt"], [], overwrite=False)


def test_path_under_a_file_is_not_writable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SedlmError, match="file is not a writable directory"):
        check_writable([tmp_path / "file/new/events.tsv"])


def test_stale_partial_files_are_removed_only_for_the_commands_outputs(tmp_path):
    stale_paths = []
    for name in ("events.tsv", "other.tsv"):
        with reserve_temporary_path(tmp_path / name) as temporary_path:
            stale_paths.append(temporary_path)
        temporary_path.touch()
    check_output_files([tmp_path / "events.tsv"], [], overwrite=False)
    assert [path.exists() for path in stale_paths] == [False, True]
