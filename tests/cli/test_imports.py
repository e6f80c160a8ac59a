"""Commands import only the frameworks that they use."""

import shutil
import subprocess

from tests.support import ROOT, build_command, build_environment, run_python


def test_commands_without_a_model_import_no_keras(scenes):
    code = """
import contextlib, sys
from sedlm_keras.cli import app
for arguments in (["--help"], ["inspect", sys.argv[1]], ["score", sys.argv[1], sys.argv[1]]):
    with contextlib.suppress(SystemExit):
        app(arguments)
assert not {"keras", "tensorflow"} & set(sys.modules)
"""
    assert "sequence error 0.0000" in run_python(code, scenes / "test.tsv")


def test_command_on_jax_imports_no_tensorflow(scenes, tmp_path):
    run = shutil.copytree(ROOT / "tests/stored_runs/format_1/order", tmp_path / "run")
    command = build_command("detect", run, scenes / "test/scene_00.wav", "--backend", "jax")
    process = subprocess.run(
        command, capture_output=True, text=True, env=build_environment(PYTHONPROFILEIMPORTTIME="1")
    )
    assert "scene_00.wav" in process.stdout
    assert " jax._src" in process.stderr
    assert " tensorflow.python" not in process.stderr
