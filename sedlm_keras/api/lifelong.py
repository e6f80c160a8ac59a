"""The `lifelong experiment` command."""

from pathlib import Path
from typing import Any

from sedlm_keras.api.arguments import PathLike, check_directory


def lifelong_experiment(
    tasks: PathLike,
    *,
    out: PathLike,
    method: str = "synf",
    features: str = "logmel",
    trees: int | None = None,
    seed: int = 0,
    repetitions: int = 4,
    shuffle: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Measures forward and backward transfer between clip classification tasks that are learnt in sequence.

    Args:
        tasks: A table of `filename`, `label` and `task`, or a directory of files named `label_task_take.wav`.
        out: The directory to write, for `results.json` and two plots.
        method: "synf" (forests) or "synn" (networks). Default: "synf".
        features: "logmel" or "stft28". Default: "logmel".
        trees: The number of trees for each task with "synf". Default: 40, or 10 with "stft28".
        seed: The random seed. Default: 0.
        repetitions: The number of random train and test splits. Default: 4.
        shuffle: Whether each repetition has a random task order. Default: False.
        overwrite: Whether to replace the results in `out`. Default: False.

    Returns:
        The `tasks`, their accuracies from 0 to 1, and their transfer as ratios of error rates.
    """
    from sedlm_keras.lifelong.experiment import run_experiment
    from sedlm_keras.lifelong.transformer import LearnerConfig
    from sedlm_keras.settings.yaml_files import validate_content

    recipe = validate_content(
        LearnerConfig, {"method": method, "features": features, "trees": trees, "seed": seed}, "lifelong"
    )
    check_directory(out, "experiment.json", tasks)
    return run_experiment(Path(tasks), Path(out), recipe, repetitions, shuffle, overwrite)
