import pytest

import sedlm_keras
from tests.annotated_tones import write_annotated_tones
from tests.fakes import create_fake_detector

MARKUP = '<img src=x onerror="console.error(1)"> $\\bad$'


@pytest.fixture
def detector(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/history.json").write_text('[{"step": 1, "loss": 1.0}]')
    return create_fake_detector(tmp_path / "run")


@pytest.fixture(autouse=True)
def limit_error_examples(monkeypatch):
    monkeypatch.setattr("sedlm_keras.report.page.MAX_ERROR_COUNT", 2)


def test_the_report_is_self_contained_and_escapes_markup(detector, tmp_path, open_page):
    table_path = write_annotated_tones(tmp_path, f"tones.wav\t24.3\t24.8\t{MARKUP}\n")
    sedlm_keras.evaluate(detector, table_path, target_precision=0.9, report=tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert MARKUP in page.locator("#classes").inner_text()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.wait_for_function("() => document.querySelector('audio').duration > 0.5")


def test_the_summary_counts_each_kind_of_error(detector, tmp_path):
    table_path = write_annotated_tones(tmp_path, "tones.wav\t24.3\t24.8\tlow\ntones.wav\t1.2\t2\thigh\n")
    sedlm_keras.evaluate(detector, table_path, report=tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "found 8 of 10 annotated events (80%)" in html
    assert "boundaries: 1 mistimed." in html
    assert "It missed 1 event and made 15 false detections." in html


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("filename\tevent_label\ntones.wav\tlow\ntones.wav\thigh\n", "only the order of the labels is scored"),
        ("filename\tonset\toffset\tevent_label\ntones.wav\t\t\t\n", "made 24 false detections"),
    ],
)
def test_the_report_covers_annotations_without_times(detector, tmp_path, table, expected):
    write_annotated_tones(tmp_path).write_text(table)
    sedlm_keras.evaluate(detector, tmp_path / "tones.tsv", report=tmp_path / "report.html")
    assert expected in (tmp_path / "report.html").read_text(encoding="utf-8")
