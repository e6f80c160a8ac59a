"""The report's opening summary, in sentences that need no knowledge of the metrics."""

from collections.abc import Mapping

from sedlm_keras.errors import format_list
from sedlm_keras.metrics.names import Scores
from sedlm_keras.report.error_analysis import ErrorKind

MIN_EVENT_COUNT = 10
RELIABLE_SCORE = 0.8
UNRELIABLE_SCORE = 0.5
TIMING_KINDS = (ErrorKind.MERGED, ErrorKind.SPLIT, ErrorKind.MISTIMED)
ERROR_PHRASES = {
    ErrorKind.MISSED: ("missed {}", "event"),
    ErrorKind.CONFUSED: ("gave the wrong class to {}", "event"),
    ErrorKind.FALSE: ("made {}", "false detection"),
}


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_duration(hours: float) -> str:
    if hours >= 2:
        return f"{hours:,.1f} hours"
    return f"{60 * hours:.1f} minutes" if 60 * hours >= 2 else f"{3600 * hours:.0f} seconds"


def list_summary_sentences(scores: Scores, kind_counts: Mapping[str, int]) -> list[str]:
    """Returns the main result, followed by details. `kind_counts` are the totals of `count_outcomes`."""
    if "event_f1" in scores:
        sentences = [*_describe_events(scores, kind_counts), *_describe_classes(scores)]
    else:
        sentences = [
            "The annotations have no times, so only the order of the labels is scored. For every 100 annotated "
            f"events, {100 * scores['sequence_error']:.0f} labels are wrong, missing or extra."
        ]
    if scores["unseen_labels"]:
        sentences.append(f"Not in the training data, so never detected: {format_list(scores['unseen_labels'], 20)}.")
    return sentences


def _describe_events(scores: Scores, kind_counts: Mapping[str, int]) -> list[str]:
    event_count = sum(class_scores["events"] for class_scores in scores["classes"].values())
    detection_count = sum(class_scores["detections"] for class_scores in scores["classes"].values())
    sentences = [
        f"The detector found {kind_counts['correct']:,} of {format_count(event_count, 'annotated event')} "
        f"({scores['event_recall']:.0%}) with the right class and times, in "
        f"{format_duration(scores['annotated_hours'])} of audio. "
        f"Of its {format_count(detection_count, 'detection')}, {scores['event_precision']:.0%} were right."
    ]
    if timing_count := sum(kind_counts[kind] for kind in TIMING_KINDS):
        details = ", ".join(f"{kind_counts[kind]:,} {kind}" for kind in TIMING_KINDS if kind_counts[kind])
        sentences.append(
            f"It found another {format_count(timing_count, 'event')} ({timing_count / event_count:.0%}) with the "
            f"right class but the wrong boundaries: {details}."
        )
    phrases = [
        template.format(format_count(kind_counts[kind], noun))
        for kind, (template, noun) in ERROR_PHRASES.items()
        if kind_counts[kind]
    ]
    if phrases:
        sentences.append(f"It {' and '.join(filter(None, [', '.join(phrases[:-1]), phrases[-1]]))}.")
    return sentences


def _describe_classes(scores: Scores) -> list[str]:
    labels_by_group: dict[str, list[str]] = {}
    for label, class_scores in sorted(scores["classes"].items(), key=lambda item: -item[1]["events"]):
        lower_score = min(class_scores["event_precision"], class_scores["event_recall"])
        if class_scores["events"] < MIN_EVENT_COUNT:
            labels_by_group.setdefault("rare", []).append(label)
        elif not UNRELIABLE_SCORE <= lower_score < RELIABLE_SCORE:
            labels_by_group.setdefault("reliable" if lower_score >= RELIABLE_SCORE else "unreliable", []).append(label)
    titles = {
        "reliable": f"Precision and recall are both at least {RELIABLE_SCORE:.0%} for",
        "unreliable": f"Check by hand: precision or recall is below {UNRELIABLE_SCORE:.0%} for",
        "rare": f"There are too few annotated events (under {MIN_EVENT_COUNT}) to judge",
    }
    return [
        f"{title} {format_list(labels_by_group[group], 6)}."
        for group, title in titles.items()
        if group in labels_by_group
    ]
