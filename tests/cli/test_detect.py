import json
import os
from pathlib import Path

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras.annotations import read_annotations
from sedlm_keras.inference.progress_log import ProgressLog
from sedlm_keras.metrics.sed_eval_counts import import_sed_eval
from tests.support import run_python


def interrupt_after_first_recording(sedlm, monkeypatch, *arguments):
    add_entry = ProgressLog.add

    def add_entry_and_interrupt(*entry):
        add_entry(*entry)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ProgressLog, "add", add_entry_and_interrupt)
        assert sedlm(*arguments)[0] == 130


@pytest.mark.parametrize(
    "arguments",
    [
        ("test", "--out", "test.tsv"),
        ("test/scene_00.wav", "--format", "audacity", "--out", "test.tsv"),
        ("test", "--out", "run/weights.npz", "--overwrite"),
        ("test", "--out", "run/Scores.JSON", "--overwrite"),
        ("test", "--scores", "run/logs", "--overwrite"),
        ("test", "--out", "test/scene_00.wav", "--overwrite"),
        ("test", "--out", "scores/scene_00.tsv", "--scores", "scores"),
        ("test", "--clips", "run/logs", "--overwrite"),
        ("test", "--clips", "test.tsv"),
        ("test", "--format", "dcase", "--out", "survey.parquet"),
        ("test", "--channel", "each", "--out", "events.tsv"),
        ("test", "--channel", "0", "--out", "events.tsv"),
        ("test", "--channel", "left", "--out", "events.tsv"),
        ("test", "--min-confidence", "80", "--out", "events.tsv"),
        ("test", "--workers", "0", "--out", "events.tsv"),
    ],
    ids=" ".join,
)
def test_refused_output_changes_no_file(sedlm, project, arguments):
    def read_files():
        return {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}

    expected = read_files()
    assert sedlm("detect", "run", *arguments)[0] == 2
    assert read_files() == expected


def test_unedited_outputs_are_replaced_without_overwrite(sedlm, project):
    arguments = ("detect", "run", "test/scene_00.wav", "--out", "new/a.tsv", "--scores", "new", "--plot", "new/a.png")
    assert [sedlm(*arguments)[0] for _ in range(2)] == [0, 0]
    assert {path.name for path in (project / "new").iterdir()} == {"a.tsv", "a.png", "scene_00.tsv"}


def test_overwrite_replaces_a_file_that_is_not_an_input(sedlm, project):
    (project / "notes.tsv").write_text("notes")
    assert sedlm("detect", "run", "test", "--out", "notes.tsv", "--overwrite")[0] == 0
    assert (project / "notes.tsv").read_text().startswith("filename")


@pytest.mark.parametrize("name", ["a.tsv", "x/y/a.csv", "test/a.json", "directory_link/a.tsv", "file_link.tsv"])
def test_table_finds_its_audio_from_any_directory(sedlm, project, monkeypatch, name):
    (project / "x/y").mkdir(parents=True)
    (project / "directory_link").symlink_to("x/y")
    (project / "file_link.tsv").symlink_to("x/y/target.tsv")
    assert sedlm("detect", "run", "test", "--out", name)[0] == 0
    monkeypatch.chdir("run")
    for table_path in (project / name, (project / name).resolve()):
        summary = sedlm_keras.inspect(table_path)
        assert (summary["recordings"], summary["recordings_without_audio"]) == (2, 0)


@pytest.mark.parametrize("name", ["events.tsv", "events.json"])
def test_file_name_that_is_not_utf8_reads_back(sedlm, project, name):
    (project / "test/scene_00.wav").rename(project / os.fsdecode(b"test/caf\xe9.wav"))
    assert sedlm("detect", "run", "test", "--out", name, "--scores", "scores")[0] == 0
    summary = sedlm_keras.inspect(name)
    assert (summary["recordings"], summary["recordings_without_audio"]) == (2, 0)


def test_progress_log_is_inside_an_output_directory(sedlm, project, monkeypatch):
    interrupt_after_first_recording(sedlm, monkeypatch, "detect", "run", "test", "--format", "raven", "--out", "tables")
    assert [path.parent.name for path in project.rglob(".*.progress")] == ["tables"]


def test_resuming_needs_no_overwrite_where_timestamps_are_coarse(sedlm, project, monkeypatch):
    monkeypatch.setattr("sedlm_keras.inference.scheduling.MAX_JOB_THREAD_COUNT", 1)
    arguments = ("detect", "run", "test", "--out", "events.tsv", "--scores", "scores")
    interrupt_after_first_recording(sedlm, monkeypatch, *arguments)
    os.utime("scores/scene_00.tsv", (0, 0))
    status, _, messages = sedlm(*arguments)
    assert status == 0
    assert "Resuming: 1 of 2" in messages


def edit_decoder():
    path = Path("run/decoder.json")
    decoder = json.loads(path.read_text())
    decoder["rules"][0]["threshold"] = 0.123
    path.write_text(json.dumps(decoder))


def edit_audio_keeping_size_and_timestamp():
    path = Path("test/scene_00.wav")
    status = path.stat()
    path.write_bytes(path.read_bytes()[:-1000] + bytes(1000))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("edit", [edit_decoder, edit_audio_keeping_size_and_timestamp])
def test_edit_invalidates_the_progress_log(sedlm, project, monkeypatch, edit):
    monkeypatch.setattr("sedlm_keras.inference.scheduling.MAX_JOB_THREAD_COUNT", 1)
    arguments = ("detect", "run", "test", "--out", "events.tsv")
    interrupt_after_first_recording(sedlm, monkeypatch, *arguments)
    edit()
    status, _, messages = sedlm(*arguments)
    assert status == 0
    assert "Resuming" not in messages


@pytest.mark.parametrize(
    ("output_format", "out"),
    [("dcase", "a.csv"), ("json", "a.json"), ("audacity", "audacity"), ("raven", "raven"), ("survey", "a.tsv")],
)
def test_detect_then_score_equals_evaluate(sedlm, project, output_format, out):
    expected = json.loads(sedlm("evaluate", "run", "test.tsv", "--json")[1])
    assert sedlm("detect", "run", "test", "--format", output_format, "--out", out)[0] == 0
    scores = json.loads(sedlm("score", "test.tsv", out, "--json")[1])
    assert expected["segment_f1"] > 0
    for name in ("segment_f1", "segment_recall", "event_f1", "event_recall"):
        assert scores[name] == expected[name]


def test_sed_scores_eval_opens_the_scores(sedlm, project):
    import_sed_eval()
    from sed_scores_eval.base_modules.io import read_sed_scores

    sedlm("detect", "run", "test/scene_00.wav", "--scores", "scores")
    detector = sedlm_keras.load("run")
    table = read_sed_scores("scores/scene_00.tsv")
    np.testing.assert_allclose(table[detector.labels], detector.probabilities("test/scene_00.wav"), atol=1e-6)


def test_sed_eval_opens_the_table(sedlm, project):
    from sedlm_keras.metrics.sed_eval_counts import import_sed_eval

    import_sed_eval()
    import_sed_eval()
    from sed_eval.io import load_event_list

    sedlm("detect", "run", "test/scene_00.wav", "--out", "a.csv")
    expected = [(*event.span, event.label) for event in sedlm_keras.load("run").detect("test/scene_00.wav")]
    assert [(row["onset"], row["offset"], row["event_label"]) for row in load_event_list("a.csv")] == expected


def test_unreadable_file_is_reported_once_and_the_others_are_written(sedlm, project):
    (project / "test/broken.wav").write_text("no audio")
    status, _, messages = sedlm("detect", "run", "test", "--out", "events.tsv")
    assert status == 2
    assert messages.count("error: test/broken.wav: not readable") == 1
    assert list(read_annotations(project / "events.tsv")) == ["test/scene_00.wav", "test/scene_01.wav"]


def test_annotations_beside_the_audio_are_not_replaced(sedlm, project):
    (project / "test/scene_00.txt").write_text("annotations")
    status, _, messages = sedlm("detect", "run", "test", "--format", "audacity", "--out", "test")
    assert status == 2
    assert "--overwrite" in messages
    assert (project / "test/scene_00.txt").read_text() == "annotations"


def test_blas_threads_are_limited_before_numpy_is_imported():
    assert "numpy" not in run_python("import sys, sedlm_keras.cli; print(*sys.modules)").split()


def test_detection_imports_no_heavy_library():
    modules = run_python("import sys, sedlm_keras.cli, sedlm_keras.api.detection; print(*sys.modules)").split()
    libraries = {"pandas", "scipy", "matplotlib", "sklearn", "distributed", "pyarrow", "praatio", "rapidfuzz", "keras"}
    assert libraries & set(modules) == set()
