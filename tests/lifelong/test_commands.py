import errno
import shutil

import numpy as np
import pytest


@pytest.fixture
def learner_directory(sedlm, sites, tmp_path):
    directory = tmp_path / "learner"
    for task in ("marsh", "wood"):
        assert sedlm("lifelong", "add", directory, sites / task, "--task", task, "--features", "stft28")[0] == 0
    return directory


@pytest.fixture
def corrupt_clips(sites, tmp_path):
    """The clips of the task "hill", and one unreadable file."""
    directory = shutil.copytree(sites / "hill", tmp_path / "corrupt")
    (directory / "low/bad.wav").write_text("no audio")
    return directory


@pytest.fixture
def run_failing_command(sedlm):
    """Asserts that a command fails and leaves its directory unchanged, and returns its error message."""

    def read_files(directory):
        return {path: path.read_bytes() for path in directory.rglob("[!.]*") if path.is_file()}

    def run_command(subcommand, directory, *arguments):
        expected_files = read_files(directory)
        exit_status, _, message = sedlm("lifelong", subcommand, directory, *arguments)
        assert exit_status == 2
        assert read_files(directory) == expected_files
        return message

    return run_command


def test_add_rejects_an_existing_task_name(run_failing_command, learner_directory, sites):
    assert "'wood' exists" in run_failing_command("add", learner_directory, sites / "hill", "--task", "wood")


def test_add_rejects_an_unreadable_clip(run_failing_command, learner_directory, corrupt_clips):
    assert "bad.wav" in run_failing_command("add", learner_directory, corrupt_clips, "--task", "hill")


def test_add_rejects_another_method(run_failing_command, learner_directory, sites):
    message = run_failing_command("add", learner_directory, sites / "hill", "--task", "hill", "--method", "synn")
    assert "method is synn, but the learner was created with synf" in message


def test_add_rejects_a_directory_that_is_not_a_learner(run_failing_command, corrupt_clips, sites):
    assert "other files" in run_failing_command("add", corrupt_clips, sites / "hill", "--task", "hill")


def test_add_on_a_full_disk_leaves_the_learner_unchanged(run_failing_command, learner_directory, sites, monkeypatch):
    def write_partially(path, **arrays):
        path.write_text("truncated")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", write_partially)
    assert "No space" in run_failing_command("add", learner_directory, sites / "hill", "--task", "hill")


def test_predict_lists_the_tasks_if_the_task_is_unknown(run_failing_command, learner_directory, sites):
    assert "has 'marsh', 'wood'" in run_failing_command("predict", learner_directory, sites / "hill", "--task", "hill")


def test_predict_reports_an_unreadable_clip_and_prints_the_others(sedlm, learner_directory, sites, corrupt_clips):
    clip_directories = (sites / "wood/=mid", corrupt_clips / "low")
    exit_status, output, message = sedlm("lifelong", "predict", learner_directory, *clip_directories, "--task", "wood")
    header, *rows = (line.split("\t") for line in output.splitlines())
    assert exit_status == 2
    assert "bad.wav" in message
    assert header == ["filename", "label", "probability"]
    assert [label for _, label, _ in rows] == ["'=mid"] * 7 + ["low"] * 7
    assert all(1 / 3 < float(probability) <= 1 for _, _, probability in rows)


def test_predict_rejects_pickled_arrays(run_failing_command, learner_directory, sites):
    np.savez(learner_directory / "task_1.npz", code=np.array([print], object))
    message = run_failing_command("predict", learner_directory, sites / "hill", "--task", "wood")
    assert "task_1.npz: not a file of plain arrays" in message


def test_predict_rejects_a_newer_format_version(run_failing_command, learner_directory, sites):
    (learner_directory / "learner.json").write_text('{"format_version": 99}')
    assert "is newer" in run_failing_command("predict", learner_directory, sites / "hill", "--task", "wood")
