import json
import shutil
from pathlib import Path

import pytest

import sedlm_keras
from sedlm_keras import subprocesses

CHILD_CODE = """
import json, os, random, sys, time
import sedlm_keras
from sedlm_keras.subprocesses import exit_with_parent

exit_with_parent()
if sys.argv[1:] == ["sleep"]:
    time.sleep(60)
print(json.dumps({"package": sedlm_keras.__file__, "arguments": sys.argv[1:], "path": os.environ.get("PYTHONPATH")}))
"""
SHADOWING_CODE = "raise SystemExit('a module of the standard library was shadowed')"


@pytest.fixture
def package_directory(tmp_path, monkeypatch):
    """A minimal copy of the package, with the module `child`, which `spawn` takes for the imported one."""
    directory = tmp_path / "site-packages" / "sedlm_keras"
    directory.mkdir(parents=True)
    (directory / "__init__.py").touch()
    (directory / "child.py").write_text(CHILD_CODE)
    shutil.copy(subprocesses.__file__, directory)
    monkeypatch.setattr(sedlm_keras, "__file__", str(directory / "__init__.py"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    return directory


def run_child(*arguments):
    with subprocesses.spawn_module("sedlm_keras.child", *arguments, log=Path("log")) as process:
        assert process.wait(30) == 0, subprocesses.read_last_line(Path("log"))
    return json.loads(subprocesses.read_last_line(Path("log")))


def test_the_child_imports_the_parents_package_without_pythonpath(package_directory):
    expected = {"package": str(package_directory / "__init__.py"), "arguments": ["é b", "1"], "path": None}
    assert run_child("é b", 1) == expected


@pytest.mark.parametrize("path", ["random.py", "site-packages/pathlib.py", "sedlm_keras.py"])
def test_no_file_shadows_a_module_in_the_child(package_directory, path):
    Path(path).write_text(SHADOWING_CODE)
    assert run_child()["package"] == str(package_directory / "__init__.py")


def test_the_child_exits_when_the_parents_pipe_closes(package_directory):
    with subprocesses.spawn_module("sedlm_keras.child", "sleep", log=Path("log")) as process:
        process.stdin.close()
        assert process.wait(30) == 1
    assert subprocesses.read_last_line(Path("log")) == "no output"
