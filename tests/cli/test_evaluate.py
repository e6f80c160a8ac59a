import json

import pytest


@pytest.fixture
def quick_report(monkeypatch):
    monkeypatch.setattr("sedlm_keras.report.page.write_report", lambda path, *_: path.write_text("<html>"))


@pytest.mark.parametrize("report", ["test.tsv", "test/scene_01.wav", "run/decoder.json", "run/report.html"])
def test_report_never_replaces_an_input_or_a_run_file(sedlm, project, report):
    expected = (project / report).read_bytes()
    status, _, messages = sedlm("evaluate", "run", "test.tsv", "--report", report, "--overwrite")
    assert status == 2
    assert "cannot be an output" in messages
    assert (project / report).read_bytes() == expected


def test_report_never_replaces_an_annotation_in_a_data_directory(sedlm, project):
    for name in ("scene_00.txt", "scene_01.txt"):
        (project / "test" / name).write_text("1\t2\tbell\n")
    status, _, messages = sedlm("evaluate", "run", "test", "--report", "test/scene_01.txt", "--overwrite")
    assert status == 2
    assert "is an input" in messages


@pytest.mark.usefixtures("quick_report")
@pytest.mark.parametrize("arguments", [(), ("--report", "report.html")])
def test_repeated_command_replaces_its_report(sedlm, project, arguments):
    assert [sedlm("evaluate", "run", "test.tsv", *arguments)[0] for _ in range(2)] == [0, 0]


@pytest.mark.usefixtures("quick_report")
def test_scores_are_printed_when_the_report_fails(sedlm, project):
    status, output, messages = sedlm("evaluate", "run", "test.tsv", "--report", "test.tsv/report.html")
    assert status == 2
    assert "F1" in output
    assert "error: the report failed: test.tsv/report.html: cannot be written" in messages


def test_detect_reproduces_the_scores_at_the_written_thresholds(sedlm, project):
    arguments = "--target-precision", 0.9, "--thresholds-out", "thresholds.csv", "--json"
    points = json.loads(sedlm("evaluate", "run", "test.tsv", *arguments)[1])["thresholds"]
    sedlm("detect", "run", "test", "--thresholds", "thresholds.csv", "--out", "events.tsv")
    class_scores = json.loads(sedlm("score", "test.tsv", "events.tsv", "--json")[1])["classes"]
    expected = {label: (point["precision"], point["recall"]) for label, point in points.items() if point["detections"]}
    assert expected
    assert expected == {
        label: (scores["event_precision"], scores["event_recall"])
        for label, scores in class_scores.items()
        if scores["detections"]
    }


@pytest.mark.usefixtures("quick_report")
def test_thresholds_are_printed_with_their_status(sedlm, project):
    _, output, messages = sedlm("evaluate", "run", "test.tsv", "--target-precision", 0.5)
    assert "few detections" in output
    assert "too few detections" in messages
