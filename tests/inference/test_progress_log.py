from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.inference.progress_log import RecordingResult, open_progress_log, read_finished_keys

RESULT = RecordingResult(
    [Event(0.1, 1 / 3, "owl\n]}", 0.9, 100.0, 900.5, 2)], 5.0, datetime.fromisoformat("2024-05-01T06:00:00-03:30")
)


def test_log_that_is_truncated_anywhere_keeps_its_complete_entries(tmp_path):
    path = tmp_path / "progress"
    with open_progress_log(path) as log:
        log.add("first", RESULT)
        first_byte_count = path.stat().st_size
        log.add("second", RESULT)
    content = path.read_bytes()
    for byte_count in range(first_byte_count, len(content)):
        path.write_bytes(content[:byte_count])
        assert read_finished_keys(path) == {"first"}
        with open_progress_log(path) as log:
            log.add("third", RESULT)
            assert log.read("first") == log.read("third") == RESULT
        assert read_finished_keys(path) == {"first", "third"}


@given(st.lists(st.tuples(st.integers(0, 200), st.lists(st.integers(0, 100), max_size=3)), max_size=12))
def test_reads_and_writes_interleave_in_any_order(steps):
    results = []
    with open_progress_log(None) as log:
        for event_count, read_indices in steps:
            result = RecordingResult(RESULT.events * event_count, float(len(results)), None)
            log.add(str(len(results)), result)
            results.append(result)
            for index in (index % len(results) for index in read_indices):
                assert log.read(str(index)) == results[index]
