import json

import pytest

import sedlm_keras
from sedlm_keras import SedlmError, exporters
from tests.support import ROOT

RUN_DIRECTORY = ROOT / "tests/stored_runs/format_1/run"
MODEL_FILES = {"savedmodel": ("saved_model.pb", "variables/variables.index"), "onnx": ("model.onnx", "stream.onnx")}


@pytest.fixture(autouse=True)
def fake_export_process(monkeypatch):
    def write_export(run_directory, output_directory, format_name):
        for name in MODEL_FILES[format_name]:
            (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (output_directory / name).touch()
        (output_directory / "metadata.json").write_text(json.dumps({"decoder": {}, "checked_difference": 0}))

    monkeypatch.setattr(exporters, "_run_export_process", write_export)


def list_file_names(directory):
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}


def test_overwrite_replaces_the_model_and_keeps_the_users_files(tmp_path):
    sedlm_keras.export(RUN_DIRECTORY, tmp_path)
    user_files = {"serve.py", "model.tflite", "variables/notes.txt", ".gitignore"}
    for name in user_files:
        (tmp_path / name).touch()
    sedlm_keras.export(RUN_DIRECTORY, tmp_path, format="onnx", overwrite=True)
    assert list_file_names(tmp_path) == {"metadata.json", *MODEL_FILES["onnx"], *user_files}


def test_overwrite_refuses_to_replace_a_model_that_the_user_converted(tmp_path):
    sedlm_keras.export(RUN_DIRECTORY, tmp_path)
    (tmp_path / "model.onnx").touch()
    with pytest.raises(SedlmError, match=r"model\.onnx: is not part of the existing export"):
        sedlm_keras.export(RUN_DIRECTORY, tmp_path, format="onnx", overwrite=True)


def test_symbolic_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("target")
    for overwrite in (False, True):
        sedlm_keras.export(RUN_DIRECTORY, tmp_path / "link", overwrite=overwrite)
    assert (tmp_path / "link").is_symlink()
    assert list_file_names(tmp_path / "target") == {"metadata.json", *MODEL_FILES["savedmodel"]}


def test_existing_export_needs_overwrite(tmp_path):
    sedlm_keras.export(RUN_DIRECTORY, tmp_path)
    with pytest.raises(SedlmError, match="overwrite=True"):
        sedlm_keras.export(RUN_DIRECTORY, tmp_path)


def test_overwrite_keeps_the_users_settings_beside_an_onnx_export_without_run_files(tmp_path):
    sedlm_keras.export(RUN_DIRECTORY, tmp_path, format="onnx")
    (tmp_path / "settings.yaml").touch()
    with pytest.raises(SedlmError, match=r"settings\.yaml: is not part of the existing export"):
        sedlm_keras.export(RUN_DIRECTORY, tmp_path, format="onnx", overwrite=True)
