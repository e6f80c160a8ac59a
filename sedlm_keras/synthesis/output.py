"""The output directory of `synthesize`."""

from collections.abc import Sequence
from pathlib import Path

from sedlm_keras.audio.discovery import expand_audio_paths
from sedlm_keras.datasets.clips import read_clips
from sedlm_keras.errors import SedlmError
from sedlm_keras.files import lock_directory
from sedlm_keras.outputs.manifest import mark_finished, prepare_output_directory
from sedlm_keras.synthesis.mixer import write_scenes
from sedlm_keras.synthesis.scenes import SceneGenerator

MAX_MINUTES = 100_000
MIN_SAMPLE_RATE = 100


def synthesize_scenes(
    output_directory: Path,
    clip_directories: Sequence[Path],
    minutes: float,
    backgrounds: Sequence[Path],
    sample_rate: int | None,
    seed: int,
    overwrite: bool,
) -> Path:
    """Writes `minutes` of scenes to `output_directory`, and returns the path of their annotation table."""
    if not 0 < minutes <= MAX_MINUTES:
        raise SedlmError(f"`minutes` must be above 0 and at most {MAX_MINUTES:,}; received {minutes}")
    if not clip_directories:
        raise SedlmError("synthesize needs at least one directory of clips")
    if seed < 0:
        raise SedlmError(f"`seed` must be at least 0; received {seed}")
    if sample_rate is not None and sample_rate < MIN_SAMPLE_RATE:
        raise SedlmError(f"`rate` must be at least {MIN_SAMPLE_RATE} Hz; received {sample_rate}")
    for directory in clip_directories:
        if output_directory.resolve().is_relative_to(directory.resolve()):
            raise SedlmError(f"{output_directory}: is in {directory} and would be read as a label; change `out`")
    clips = read_clips(*clip_directories)
    generator = SceneGenerator(clips, seed, sample_rate=sample_rate, backgrounds=expand_audio_paths(backgrounds))
    manifest_path = output_directory / "synthesis.json"
    with lock_directory(output_directory):
        # Scenes are quick to regenerate, so an unfinished directory is cleared rather than resumed.
        should_clear = overwrite or not (output_directory / "scenes.tsv").exists()
        prepare_output_directory(
            manifest_path, {"minutes": minutes, "seed": seed}, ("scenes.tsv", "scenes"), overwrite=should_clear
        )
        table_path = write_scenes(
            generator.generate_scenes(minutes), generator.sample_rate, output_directory / "scenes"
        )
        mark_finished(manifest_path)
    return table_path
