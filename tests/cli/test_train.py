import json
import shutil
from pathlib import Path

import pytest

import sedlm_keras
from sedlm_keras.training import pipeline

pytestmark = pytest.mark.usefixtures("no_report")
TRAIN = ("train", "test.tsv", "--settings", "nmf")


def raise_interrupt(*_, **__):
    raise KeyboardInterrupt


def interrupt_before_scoring(sedlm, monkeypatch, *arguments):
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "evaluate_recordings", raise_interrupt)
        assert sedlm(*arguments)[0] == 130


def test_interrupted_overwrite_keeps_the_finished_run_and_resumes(sedlm, project, monkeypatch):
    arguments = (*TRAIN, "--out", "run", "--seed", 1, "--overwrite")
    (project / "run/notes.txt").write_text("notes")
    interrupt_before_scoring(sedlm, monkeypatch, *arguments)
    assert sedlm_keras.load("run").settings.training.seed == 0
    monkeypatch.setattr("sedlm_keras.training.nmf._learn_dictionary", raise_interrupt)
    assert sedlm(*arguments)[0] == 0
    assert sedlm_keras.load("run").settings.training.seed == 1
    assert (project / "run/notes.txt").exists()
    assert not list(project.glob("run/.replacement*"))


def test_interrupted_overwrite_of_folds_keeps_their_scores(sedlm, project, scenes, monkeypatch):
    arguments = ("train", scenes / "train.tsv", "--settings", "nmf", "--folds", 2, "--out", "folds", "--overwrite")
    (project / "folds").mkdir()
    (project / "folds/folds.json").write_text(json.dumps({"format_version": 1, "finished": True}))
    (project / "folds/scores.json").write_text("previous")
    interrupt_before_scoring(sedlm, monkeypatch, *arguments)
    assert (project / "folds/scores.json").read_text() == "previous"
    assert sedlm(*arguments)[0] == 0
    assert list(json.loads((project / "folds/scores.json").read_text())["folds"]) == ["fold_1", "fold_2"]


def test_settings_file_is_never_replaced(sedlm, project):
    status, _, messages = sedlm("train", "test.tsv", "--settings", "run/settings.yaml", "--out", "run", "--overwrite")
    assert status == 2
    assert "settings.yaml: is an input" in messages


def test_resuming_refuses_edited_audio_of_the_same_size(sedlm, project, monkeypatch):
    interrupt_before_scoring(sedlm, monkeypatch, *TRAIN, "--out", "new")
    audio_path = project / "test/scene_00.wav"
    audio_path.write_bytes(audio_path.read_bytes()[:-2] + bytes(2))
    status, _, messages = sedlm(*TRAIN, "--out", "new")
    assert status == 2
    assert "audio changed" in messages


def test_copied_data_resumes(sedlm, project, monkeypatch):
    interrupt_before_scoring(sedlm, monkeypatch, *TRAIN, "--out", "new")
    shutil.copytree("test", "copy/test", copy_function=shutil.copyfile)
    shutil.copy("test.tsv", "copy")
    monkeypatch.setattr("sedlm_keras.training.nmf._learn_dictionary", raise_interrupt)
    assert sedlm("train", "copy/test.tsv", "--settings", "nmf", "--out", "new")[0] == 0


def test_output_inside_another_runs_files_is_refused(sedlm, project):
    assert sedlm(*TRAIN, "--out", "run/logs/new", "--overwrite")[0] == 2
    assert not Path("run/logs/new").exists()
