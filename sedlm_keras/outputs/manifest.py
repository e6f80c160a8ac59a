"""The manifest of an output directory: its format version, the command that writes it, and whether that finished."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.files import lock_directory, read_json, write_json
from sedlm_keras.outputs.staging import STAGING, complete_replacement, remove_matches, replace_files
from sedlm_keras.temporary import PARTIAL_PATTERN

logger = logging.getLogger(__name__)
FORMAT_VERSION = 2
Command = dict[str, Any]  # the settings and data checksums that must be equal for a command to resume


def read_manifest(path: Path) -> dict[str, Any]:
    manifest = read_json(path)
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if not isinstance(version, int):
        raise SedlmError(f"{path}: has no format_version, so sedlm did not write it")
    if version > FORMAT_VERSION:
        raise SedlmError(
            f"{path}: format version {version} is newer than this sedlm's {FORMAT_VERSION}; upgrade sedlm-keras"
        )
    if not isinstance(manifest.get("command", {}), dict):
        raise SedlmError(f"{path}: the value of 'command' must be a JSON object")
    return dict(manifest)


def check_directory_ownership(manifest_path: Path) -> None:
    """Raises if the directory of `manifest_path` has visible files but no manifest."""
    directory = manifest_path.parent
    if not manifest_path.exists() and (names := [path.name for path in directory.glob("[!.]*")]):
        raise SedlmError(f"{directory}: holds other files ({format_list(names)}); use a new or an empty directory")


def prepare_output_directory(
    manifest_path: Path, command: Command, owned_patterns: Sequence[str], *, overwrite: bool, resumable: bool = False
) -> None:
    """Prepares the locked directory of `manifest_path` for `command`, to start or to resume.

    With `overwrite`, what matches `owned_patterns` is removed, and only from a directory that has a manifest.
    If `resumable`, an interrupted command that had `overwrite` resumes when it is repeated.
    """
    check_directory_ownership(manifest_path)
    if manifest_path.exists() and not overwrite:
        _check_resumable(manifest_path, command)
    elif manifest_path.exists() and not (resumable and _is_interrupted_overwrite(manifest_path, command)):
        _clear_directory(manifest_path, owned_patterns)
    partial_patterns = [f"{pattern}/**/{PARTIAL_PATTERN}" for pattern in owned_patterns]
    remove_matches(manifest_path.parent, [PARTIAL_PATTERN, *partial_patterns])
    _write_unfinished_manifest(manifest_path, command, overwrite=overwrite and resumable)


def mark_finished(manifest_path: Path) -> None:
    write_json(manifest_path, read_manifest(manifest_path) | {"finished": True})


def clear_overwrite_flag(manifest_path: Path) -> None:
    """For a directory that is never marked as finished: the next command with `overwrite` restarts it."""
    _write_unfinished_manifest(manifest_path, read_manifest(manifest_path)["command"])


@contextmanager
def open_output_directory(
    manifest_path: Path, command: Command, owned_patterns: Sequence[str], *, model_pattern: str, overwrite: bool
) -> Iterator[Path]:
    """Locks the directory of `manifest_path`, and yields the directory in which `command` starts or resumes.

    If `overwrite` would remove a model (a match of `model_pattern`), that is a staging subdirectory, whose content
    replaces the old files on exit, provided that its manifest is marked as finished.
    """
    directory = manifest_path.parent
    with lock_directory(directory):
        complete_replacement(manifest_path, owned_patterns)
        manifest = read_manifest(manifest_path) if manifest_path.exists() else {}
        has_model = manifest.get("finished") or any(directory.glob(model_pattern))
        if manifest and has_model and overwrite and not _is_interrupted_overwrite(manifest_path, command):
            # The staged run has the same name as the final one, because its report shows that name.
            staged_manifest_path = directory / STAGING / (directory.resolve().name or "run") / manifest_path.name
            logger.info("Writing to %s. The existing run stays until the new one is finished.", directory / STAGING)
            prepare_output_directory(staged_manifest_path, command, owned_patterns, overwrite=True, resumable=True)
            yield staged_manifest_path.parent
            if read_manifest(staged_manifest_path)["finished"]:
                replace_files(manifest_path, owned_patterns, staged_manifest_path.parent)
        else:
            if manifest and not has_model and _list_changed_keys(manifest, command):
                # No result is lost, so corrected data or settings need no `overwrite`.
                _clear_directory(manifest_path, owned_patterns)
                _write_unfinished_manifest(manifest_path, command)
            prepare_output_directory(manifest_path, command, owned_patterns, overwrite=overwrite, resumable=True)
            yield directory


def _write_unfinished_manifest(manifest_path: Path, command: Command, *, overwrite: bool = False) -> None:
    manifest = {"format_version": FORMAT_VERSION, "finished": False, "command": command}
    write_json(manifest_path, manifest | ({"overwrite": True} if overwrite else {}))


def _clear_directory(manifest_path: Path, owned_patterns: Sequence[str]) -> None:
    # An empty command matches no other, so a partly cleared directory is never resumed.
    _write_unfinished_manifest(manifest_path, {})
    remove_matches(manifest_path.parent, owned_patterns)


def _list_changed_keys(manifest: dict[str, Any], command: Command) -> list[str]:
    stored_command = manifest.get("command", {})
    # An earlier format version lacks the keys that were added since, so those cannot be compared.
    keys = (
        stored_command if stored_command and manifest["format_version"] < FORMAT_VERSION else stored_command | command
    )
    return [key for key in keys if stored_command.get(key) != command.get(key)]


def _is_interrupted_overwrite(manifest_path: Path, command: Command) -> bool:
    manifest = read_manifest(manifest_path)
    return "overwrite" in manifest and not manifest.get("finished") and not _list_changed_keys(manifest, command)


def _check_resumable(manifest_path: Path, command: Command) -> None:
    directory = manifest_path.parent
    manifest = read_manifest(manifest_path)
    if manifest.get("finished"):
        raise SedlmError(f"{directory}: holds a finished run; pass `overwrite=True` to replace it, or another `out`")
    if changed_keys := _list_changed_keys(manifest, command):
        changes = (
            _describe_change(key, manifest.get("command", {}).get(key), command.get(key)) for key in changed_keys
        )
        raise SedlmError(
            f"{directory}: cannot resume: {format_list(changes)}; "
            "repeat the original command, or pass `overwrite=True` or another `out`"
        )


def _describe_change(key: str, stored_value: object, value: object) -> str:
    if key.endswith((" data", " audio")):  # the values are checksums
        return f"the {key} changed"
    return f"{key} is {value}, but the run was started with {stored_value}"
