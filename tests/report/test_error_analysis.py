import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.evaluation import Evaluation
from sedlm_keras.metrics.scores import score_recordings
from sedlm_keras.report.error_analysis import (
    ErrorCase,
    ErrorKind,
    analyze_errors,
    count_label_bigrams,
    count_outcomes,
    select_examples,
)
from sedlm_keras.report.glossary import GLOSSARY
from sedlm_keras.settings.schema import ScoringSettings

REFERENCE = [Event(0, 1, "a"), Event(2, 3, "a"), Event(4, 6, "b"), Event(8, 9, "b")]
DETECTED = [Event(0, 1, "a"), Event(2, 3, "b"), Event(5, 6, "b"), Event(11, 12, "a")]
EVENTS = st.lists(
    st.builds(
        lambda onset, length, label: Event(onset / 5, (onset + length) / 5, label),
        st.integers(0, 20),
        st.integers(0, 6),
        st.sampled_from("ab"),
    ),
    max_size=10,
)


def analyze_events(reference, detected):
    return analyze_errors(Evaluation([Recording("r", reference, 12)], [detected], {"collar": 0.2}))


@pytest.mark.parametrize(
    ("reference", "detected", "expected"),
    [
        ([(1, 2, "a")], [], ["missed"]),
        ([], [(1, 2, "a")], ["false"]),
        ([(1, 2, "a"), (2.5, 3, "a")], [(1, 3, "a")], ["merged", "merged"]),
        ([(1, 3, "a")], [(1, 1.8, "a"), (2, 3, "a")], ["split"]),
        ([(1, 3, "a")], [(1.5, 3, "a")], ["mistimed"]),
        ([(1, 3, "a")], [(2.8, 5, "a")], ["mistimed"]),
        ([(1, 2, "a"), (2.1, 3, "a")], [(1, 2.15, "a")], ["missed"]),
        ([(1, 3, "a")], [(1.5, 3, "b")], ["confused"]),
        ([(1, 1.05, "a")], [(1.1, 1.15, "b")], ["confused"]),
        ([(1, 3, "a"), (1, 3, "b")], [(1, 3, "b")], ["missed"]),
    ],
)
def test_errors_are_classified_by_kind(reference, detected, expected):
    _, errors = analyze_events([Event(*fields) for fields in reference], [Event(*fields) for fields in detected])
    assert [error.kind for error in errors] == expected


@given(EVENTS, EVENTS)
def test_correct_events_are_the_true_positives_of_the_scores(reference, detected):
    class_scores = score_recordings([Recording("r", reference, 12)], [detected], ScoringSettings())["classes"]
    _, counts = count_outcomes(class_scores, analyze_events(reference, detected)[1])
    for label, scores in class_scores.items():
        assert counts[label]["correct"] == round(scores["event_recall"] * scores["events"])


def test_the_confusion_matrix_counts_matches_and_errors():
    confusion_counts, _ = analyze_events(REFERENCE, DETECTED)
    assert confusion_counts == {("a", "a"): 1, ("a", "b"): 1, ("b", "b"): 1, ("b", ""): 1, ("", "a"): 1}


def test_bigrams_count_consecutive_labels():
    assert count_label_bigrams([REFERENCE]) == {("a", "a"): 1, ("a", "b"): 1, ("b", "b"): 1}


def test_examples_include_each_label_before_repeating_one():
    events = (Event(0, 5, "a"), Event(0, 9, "a"), Event(0, 1, "b"))
    errors = [ErrorCase(0, ErrorKind.MISSED, event) for event in events]
    assert select_examples(errors, 2) == errors[1:]


def test_examples_include_each_kind_before_repeating_one():
    errors = [ErrorCase(0, ErrorKind.MISSED, Event(0, 9, label)) for label in "abc"]
    errors.append(ErrorCase(0, ErrorKind.FALSE, None, [Event(0, 1, "a")]))
    assert [error.kind for error in select_examples(errors, 2)] == ["missed", "false"]


def test_the_glossary_defines_every_kind():
    assert [term.lower() for term in GLOSSARY["Kinds of error"]] == list(ErrorKind)
