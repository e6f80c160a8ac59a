"""Overall and per-class metrics, with bootstrap confidence intervals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array

from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.events import Event
from sedlm_keras.metrics.counts import count_recording
from sedlm_keras.metrics.names import LEVELS, Scores
from sedlm_keras.metrics.ratios import compute_detection_ratios, divide_counts
from sedlm_keras.metrics.sed_eval_counts import Counts
from sedlm_keras.settings.schema import ScoringSettings

RESAMPLE_COUNT = 1000
RESAMPLES_PER_BATCH = 50
MAX_BLOCK_COUNT = 20
INTERVAL_PERCENTILES = (2.5, 97.5)
# Each count's sum over the data, followed by its sum over each bootstrap resample: (1 + RESAMPLE_COUNT,).
Totals = Mapping[tuple[str, str, str], np.ndarray]


def score_recordings(
    recordings: Sequence[Recording], detections: Sequence[Sequence[Event]], settings: ScoringSettings
) -> Scores:
    """Scores `detections`, which has a sequence of events for each of `recordings`.

    The bootstrap resamples recordings, or time blocks if there is only one recording. Every label of the reference
    has an entry in `classes`, even if none of its events is scored.
    """
    max_block_count = MAX_BLOCK_COUNT if len(recordings) == 1 else 1
    samples = [
        counts
        for recording, detected in zip(recordings, detections, strict=True)
        for counts in count_recording(recording, detected, settings, max_block_count)
    ]
    totals = _sum_resamples(samples)
    labels = sorted({*collect_labels(recordings), *(label for *_, label in totals)} - {""})
    overall_metrics, class_metrics = _compute_metrics(totals, labels)
    if not recordings[0].has_timestamps:
        overall_metrics = {"sequence_error": overall_metrics["sequence_error"]}
        class_metrics = {}

    scores: Scores = {name: _round_metric(values[0]) for name, values in overall_metrics.items()}
    scores["intervals"] = {
        name: [_round_metric(bound) for bound in np.percentile(values[1:], INTERVAL_PERCENTILES)]
        for name, values in overall_metrics.items()
    }
    scores["classes"] = {
        label: {
            "events": int(totals["event", "reference", label][0]),
            "detections": int(totals["event", "detected", label][0]),
            **{name: _round_metric(values[class_index, 0]) for name, values in class_metrics.items()},
        }
        for class_index, label in enumerate(labels)
    }
    return scores | {"recordings": len(recordings), **settings.model_dump()}


def _round_metric(value: float) -> float:
    return round(float(value), 6)


def _sum_resamples(samples: Sequence[Counts]) -> Totals:
    columns_by_key: dict[tuple[str, str, str], int] = {}
    columns = [columns_by_key.setdefault(key, len(columns_by_key)) for counts in samples for key in counts]
    values = np.array([count for counts in samples for count in counts.values()], float)
    row_starts = np.cumsum([0, *map(len, samples)])
    table = csr_array((values, columns, row_starts), shape=(len(samples), len(columns_by_key)))

    rng = np.random.default_rng(0)
    probabilities = np.full(len(samples), 1 / len(samples))
    resampled_sums = [
        rng.multinomial(len(samples), probabilities, RESAMPLES_PER_BATCH) @ table
        for _ in range(RESAMPLE_COUNT // RESAMPLES_PER_BATCH)
    ]
    sums = np.vstack([table.sum(axis=0), *resampled_sums])
    return defaultdict(lambda: np.zeros(len(sums)), zip(columns_by_key, sums.T, strict=True))


def _compute_metrics(totals: Totals, labels: list[str]) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Returns the overall metrics (1 + RESAMPLE_COUNT,) and the per-class ones (class_count, 1 + RESAMPLE_COUNT)."""

    def stack_classes(level: str, count_name: str) -> np.ndarray:
        return np.reshape([totals[level, count_name, label] for label in labels], (len(labels), 1 + RESAMPLE_COUNT))

    overall_metrics: dict[str, np.ndarray] = {}
    class_metrics: dict[str, np.ndarray] = {}
    for level in LEVELS:
        true_positives = stack_classes(level, "true_positives")
        reference = stack_classes(level, "reference")
        detected = stack_classes(level, "detected")
        per_class = compute_detection_ratios(true_positives, reference, detected)
        per_class["er"] = divide_counts(reference + detected - 2 * true_positives, reference)
        overall = compute_detection_ratios(true_positives.sum(0), reference.sum(0), detected.sum(0))
        overall["er"] = divide_counts(totals[level, "errors", ""], reference.sum(0))
        in_reference = reference > 0
        overall["macro_f1"] = divide_counts((per_class["f1"] * in_reference).sum(0), in_reference.sum(0))
        class_metrics |= {f"{level}_{name}": values for name, values in per_class.items()}
        overall_metrics |= {f"{level}_{name}": values for name, values in overall.items()}
    event_count = stack_classes("event", "reference").sum(0)
    overall_metrics["frame_error"] = divide_counts(totals["frame", "incorrect", ""], totals["frame", "total", ""])
    overall_metrics["sequence_error"] = divide_counts(totals["sequence", "errors", ""], event_count)
    return overall_metrics, class_metrics
