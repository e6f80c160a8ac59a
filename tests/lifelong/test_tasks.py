import shutil

import pytest

from sedlm_keras import SedlmError
from sedlm_keras.lifelong.tasks import read_tasks


def test_table_with_preamble_and_duplicate_row_equals_directory_of_named_files(sites, tmp_path):
    clip_directory = tmp_path / "clips"
    clip_directory.mkdir()
    rows = ["Sites", "", "Task;Label;File"]
    for path in sorted(sites.rglob("*.wav")):
        task, label = path.parts[-3:-1]
        rows.append(f"{task};{label};{shutil.copy(path, clip_directory / f'{label}_{task}_{path.name}')}")
    (tmp_path / "tasks.csv").write_text("\r\n".join([*rows, rows[-1]]))
    tasks = read_tasks(tmp_path / "tasks.csv")
    assert {name: len(clips) for name, clips in tasks.items()} == {"hill": 14, "marsh": 14, "wood": 21}
    assert tasks == read_tasks(clip_directory)


def test_row_without_label_is_reported_with_its_line_number(tmp_path):
    (tmp_path / "tasks.csv").write_text("Sites\n\nTask;Label;File\nhill;;x.wav")
    with pytest.raises(SedlmError, match=r"tasks\.csv, line 4: expected a filename, a label and a task"):
        read_tasks(tmp_path / "tasks.csv")
