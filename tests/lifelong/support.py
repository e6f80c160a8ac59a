"""Generated tasks for the lifelong tests."""

import numpy as np

HZ_BY_TASK = {
    "marsh": {"low": 300, "high": 2000},
    "wood": {"low": 350, "=mid": 900, "01": 3000},
    "hill": {"low": 280, "high": 1800},
}


def list_clips(directory):
    """Returns the paths of the clips, and their labels."""
    paths = sorted(directory.rglob("*.wav"))
    return paths, [path.parent.name for path in paths]


def generate_datasets(task_count):
    """Returns tasks of 120 noisy spectrograms, which share the templates of their three classes."""
    rng = np.random.default_rng(0)
    labels = np.repeat(["a", "b", "c"], 40)
    templates = np.repeat(rng.normal(0, 0.25, (3, 8, 12)), 40, 0)
    return {
        str(index): ((templates + rng.normal(0, 1, templates.shape)).astype("float32"), labels)
        for index in range(task_count)
    }
