"""The library changes the caller's process only when it is asked to."""

import json
import shutil

from tests.support import MINIMAL_SETTINGS, ROOT, run_python

# The test session itself has configured its process, and passes those variables on.
CLEAN_ENVIRONMENT = """
import os, sys
for name in [name for name in os.environ if name.startswith(("TF_", "XLA_", "THP_", "KERAS_BACKEND"))]:
    del os.environ[name]
"""


def test_load_and_train_leave_the_process_unchanged(scenes, tmp_path):
    (tmp_path / "keras.json").write_text(json.dumps({"backend": "torch"}))
    run = shutil.copytree(ROOT / "tests/stored_runs/format_1/order", tmp_path / "stored")
    code = f"""{CLEAN_ENVIRONMENT}
import random, keras, numpy, torch, torch._dynamo, sklearn, sedlm_keras
from sedlm_keras import allocator
def get_state():
    return random.getstate(), numpy.random.get_state()[1].tolist(), torch.initial_seed(), dict(os.environ)
before = get_state()
sedlm_keras.load(sys.argv[1]).detect(numpy.ones(8000))
sedlm_keras.train(sys.argv[2], out=sys.argv[3], overrides={MINIMAL_SETTINGS})
print([old == new for old, new in zip(before, get_state())], allocator._libc)
"""
    output = run_python(code, run, scenes / "test.tsv", tmp_path / "run", KERAS_HOME=str(tmp_path))
    assert output == "[True, True, True, True] None\n"


def test_backend_comes_from_keras_json(tmp_path):
    (tmp_path / "keras.json").write_text(json.dumps({"backend": "jax"}))
    code = f"""{CLEAN_ENVIRONMENT}
sys.modules["tensorflow"] = None
from sedlm_keras import backend
backend.configure_process()
backend.import_keras()
print(backend.get_backend_name(), os.environ["XLA_FLAGS"])
"""
    assert run_python(code, KERAS_HOME=str(tmp_path)).split() == ["jax", "--xla_gpu_deterministic_ops=true"]
