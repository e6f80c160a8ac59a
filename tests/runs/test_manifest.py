from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from sedlm_keras import SedlmError
from sedlm_keras.outputs.manifest import (
    clear_overwrite_flag,
    mark_finished,
    open_output_directory,
    prepare_output_directory,
)

OWNED_PATTERNS = ("model", "logs")


def open_directory(directory, seed, overwrite=False):
    command = {"seed": seed}
    return open_output_directory(
        directory / "run.json", command, OWNED_PATTERNS, model_pattern="model", overwrite=overwrite
    )


def write_run(directory, seed, overwrite=False, finished=True):
    """Returns whether an earlier model was resumed."""
    with open_directory(directory, seed, overwrite) as working_directory:
        resumed = (working_directory / "model").exists()
        (working_directory / "model").write_text(str(seed))
        (working_directory / "logs").mkdir(exist_ok=True)
        (working_directory / "logs" / str(seed)).touch()
        if finished:
            mark_finished(working_directory / "run.json")
    return resumed


@pytest.mark.parametrize("previous_state", ["absent", "unfinished", "finished"])
def test_interrupted_overwrite_resumes(tmp_path, previous_state):
    if previous_state != "absent":
        write_run(tmp_path, 1, finished=previous_state == "finished")
    assert not write_run(tmp_path, 1, overwrite=True, finished=False)
    assert write_run(tmp_path, 1, overwrite=True)


def test_completed_overwrite_restarts(tmp_path):
    write_run(tmp_path, 1, overwrite=True)
    assert not write_run(tmp_path, 1, overwrite=True)


def test_changed_command_is_refused_with_both_values(tmp_path):
    write_run(tmp_path, 1, finished=False)
    with pytest.raises(SedlmError, match="seed is 2, but the run was started with 1"):
        write_run(tmp_path, 2)


def test_changed_command_needs_no_overwrite_before_a_model_exists(tmp_path):
    with open_directory(tmp_path, 1):
        (tmp_path / "logs").mkdir()
    with open_directory(tmp_path, 2):
        assert not (tmp_path / "logs").exists()


def test_version_1_manifest_resumes_without_the_keys_that_it_lacks(tmp_path):
    (tmp_path / "run.json").write_text('{"format_version": 1, "finished": false, "command": {"seed": 1}}')
    (tmp_path / "model").touch()
    prepare_output_directory(
        tmp_path / "run.json", {"seed": 1, "training audio": "0123"}, OWNED_PATTERNS, overwrite=False
    )
    assert (tmp_path / "model").exists()


def test_clearing_the_overwrite_flag_makes_the_next_overwrite_restart(tmp_path):
    def claim_directory():
        prepare_output_directory(tmp_path / "search.json", {"seed": 1}, OWNED_PATTERNS, overwrite=True, resumable=True)

    claim_directory()
    (tmp_path / "model").touch()
    claim_directory()
    assert (tmp_path / "model").exists()
    clear_overwrite_flag(tmp_path / "search.json")
    claim_directory()
    assert not (tmp_path / "model").exists()


def test_resuming_removes_partial_files_at_any_depth(tmp_path):
    write_run(tmp_path, 1, finished=False)
    for name in (".a.partial.npz", "logs/.b.partial.f32"):
        (tmp_path / name).touch()
    write_run(tmp_path, 1)
    assert not list(tmp_path.rglob("*.partial*"))


def test_kill_at_any_point_of_an_overwrite_leaves_one_whole_run(tmp_path, monkeypatch):
    def fail_at(method, operation_counter, failing_index):
        def wrapper(*arguments, **keywords):
            if next(operation_counter) == failing_index:
                raise KeyboardInterrupt
            return method(*arguments, **keywords)

        return wrapper

    surviving_seeds = set()
    for failing_index in count():
        directory = tmp_path / str(failing_index)
        write_run(directory, 1)
        operation_counter = count()
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("rename", "replace", "unlink", "mkdir"):
                patch.setattr(Path, name, fail_at(getattr(Path, name), operation_counter, failing_index))
            write_run(directory, 2, overwrite=True)
            break
        with pytest.raises(SedlmError, match="holds a finished run"):
            write_run(directory, 2)
        seed = (directory / "model").read_text()
        assert [path.name for path in (directory / "logs").iterdir()] == [seed]
        surviving_seeds.add(seed)
    assert surviving_seeds == {"1", "2"}
