from tests.support import run_python


def test_sed_eval_imports_without_pkg_resources_and_leaves_no_placeholder():
    code = """
import sys
sys.modules["pkg_resources"] = None
from sedlm_keras.metrics.sed_eval_counts import import_sed_eval
print(import_sed_eval().__name__, sys.modules.get("pkg_resources"))
"""
    assert run_python(code).split() == ["sed_eval.sound_event", "None"]


def test_metrics_import_no_large_library():
    code = """
import sys
import sedlm_keras.metrics.auc, sedlm_keras.metrics.psds, sedlm_keras.metrics.scores
print(*{"keras", "pandas", "sed_eval", "sed_scores_eval"} & sys.modules.keys())
"""
    assert run_python(code).split() == []
