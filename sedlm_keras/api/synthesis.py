"""The `synthesize` command."""

from collections.abc import Sequence
from pathlib import Path

from sedlm_keras.api.arguments import PathLike, check_directory
from sedlm_keras.directories import list_files


def synthesize(
    *clips: PathLike,
    out: PathLike,
    minutes: float,
    backgrounds: Sequence[PathLike] = (),
    rate: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Path:
    """Mixes isolated clips into annotated scenes.

    Args:
        *clips: Directories with a subdirectory of clips for each label.
        out: The directory to write.
        minutes: The total duration of the scenes, in minutes.
        backgrounds: Audio files or directories to mix under the clips. Default: digital silence.
        rate: The sample rate of the scenes, in Hz. Default: derived from the clips.
        seed: The random seed. Default: 0.
        overwrite: Whether to replace the scenes in `out`. Default: False.

    Returns:
        The path of the scenes' annotation table.
    """
    from sedlm_keras.synthesis.output import synthesize_scenes

    clip_directories = [Path(path) for path in clips]
    background_paths = [Path(path) for path in backgrounds]
    background_files = [file for path in background_paths if path.is_dir() for file in list_files(path)]
    check_directory(out, "synthesis.json", *clip_directories, *background_paths, *background_files)
    return synthesize_scenes(Path(out), clip_directories, minutes, background_paths, rate, seed, overwrite)
