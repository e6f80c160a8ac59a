from collections import Counter
from datetime import date, datetime, timedelta

from sedlm_keras.annotations.thresholds import ConfidenceFilter
from sedlm_keras.report.survey_page import bin_dates, render_survey_page
from sedlm_keras.survey.effort import SurveyRecording
from sedlm_keras.survey.summary import Activity, SurveySummary

MARKUP = '<img src=x onerror="console.error(1)">'


def create_summary(names):
    """Each name is a filename, a site and a label, on a date of its own."""
    recordings = [
        SurveyRecording(name, name, datetime(2024, 1, 1) + timedelta(hours=25 * index), 60)
        for index, name in enumerate(names)
    ]
    activity = {
        (recording.site, recording.find_clock_hour(0)): Activity(60, Counter(names)) for recording in recordings
    }
    return SurveySummary(recordings, names, activity, ConfidenceFilter(), 0)


def test_the_page_is_self_contained_and_escapes_markup(tmp_path, open_page):
    (tmp_path / "summary.html").write_text(render_survey_page(create_summary([MARKUP, "owl"]), MARKUP), "utf-8")
    page = open_page(tmp_path / "summary.html")
    assert MARKUP in page.locator("#classes").inner_text()
    assert MARKUP in page.locator("#sites").inner_text()
    assert page.locator("svg .bars rect").count() == 12


def test_the_page_is_small_with_hundreds_of_labels_and_sites():
    assert len(render_survey_page(create_summary([f"name {index}" for index in range(600)]), "survey")) < 500_000


def test_a_gap_of_any_length_takes_one_bin():
    _, series = bin_dates({day: Activity(60) for day in (date(1970, 1, 1), date(2024, 5, 1), date(2024, 5, 2))})
    assert series.names == ["1970-01-01", "", "2024-05-01", "2024-05-02"]


def test_long_surveys_are_binned_by_weeks_that_start_on_monday():
    _, series = bin_dates({date(2024, 1, 3) + timedelta(index): Activity(3600) for index in range(200)})
    assert series.names[0] == "2024-01-01"
    assert series.list_hours()[:2] == [5, 7]
