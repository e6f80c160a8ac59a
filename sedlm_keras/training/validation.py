"""The validation scores of an epoch. They come from the predictor that detects, so no target is fed back."""

from typing import NamedTuple

import numpy as np

from sedlm_keras.features.store import FeatureStore
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.metrics.ratios import compute_f1, count_errors
from sedlm_keras.postprocessing.token_postprocessor import TokenPostProcessor
from sedlm_keras.training.sampling.targets import build_frame_targets

BIN_COUNT = 1000  # probabilities are counted in a histogram, so that memory does not grow with the data
EXAMPLE_FRAMES = 1000
EXAMPLE_LEAD_FRAMES = 20


class Example(NamedTuple):
    """An excerpt for TensorBoard."""

    features: np.ndarray
    targets: np.ndarray
    probabilities: np.ndarray


class FrameMetrics:
    """Accumulates frame-level scores over recordings."""

    def __init__(self, labels: list[str]) -> None:
        self.labels = labels
        self.loss_sum = 0.0
        self.error_count = 0
        self.frame_count = 0
        self.class_counts = np.zeros((3, len(labels)))  # true positives, reference and detected
        self.positive_histogram = np.zeros(BIN_COUNT + 1)
        self.total_histogram = np.zeros(BIN_COUNT + 1)

    def update(self, targets: np.ndarray, probabilities: np.ndarray) -> None:
        reference = targets > 0.5
        detected = probabilities > 0.5
        clipped = np.clip(probabilities, 1e-7, 1 - 1e-7)
        self.loss_sum -= float((targets * np.log(clipped) + (1 - targets) * np.log1p(-clipped)).sum())
        self.error_count += count_errors((reference & ~detected).sum(1), (detected & ~reference).sum(1)).sum()
        self.frame_count += len(targets)
        self.class_counts += [(reference & detected).sum(0), reference.sum(0), detected.sum(0)]
        bins = ((1 - probabilities) * BIN_COUNT).astype(int)
        self.positive_histogram += np.bincount(bins[reference], minlength=BIN_COUNT + 1)
        self.total_histogram += np.bincount(bins.ravel(), minlength=BIN_COUNT + 1)

    def compute_scores(self) -> dict[str, float]:
        positive_count = max(self.positive_histogram.sum(), 1)
        precisions = self.positive_histogram.cumsum() / np.maximum(self.total_histogram.cumsum(), 1)
        class_counts = zip(self.labels, self.class_counts.T, strict=True)
        return {
            "val_loss": self.loss_sum / max(self.frame_count, 1),
            "val_f1": float(compute_f1(*self.class_counts.sum(1))),
            "val_error_rate": float(self.error_count / positive_count),
            "val_average_precision": float(self.positive_histogram @ precisions / positive_count),
            **{f"class_f1/{label}": float(compute_f1(*counts)) for label, counts in class_counts if counts[1]},
        }


class FrameValidator:
    def __init__(self, store: FeatureStore, labels: list[str], predictor: Predictor) -> None:
        self.store = store
        self.labels = labels
        self.predictor = predictor
        self.targets = build_frame_targets(store, labels)
        self.example_index = max(range(len(store)), key=lambda index: len(store.recordings[index].events))
        self.example: Example | None = None

    def validate(self) -> dict[str, float]:
        """Returns only a NaN `val_loss` if the model's output is not finite."""
        metrics = FrameMetrics(self.labels)
        for index in range(len(self.store)):
            outputs = self.predictor.predict_array([self.store[index]])
            if not np.isfinite(outputs).all():
                return {"val_loss": np.nan}
            probabilities = self._convert_outputs(index, outputs)
            frames = self.store.get_frames(index)
            targets = self.targets.get_activity(frames)
            if index == self.example_index:
                start = max(0, int(targets.any(1).argmax()) - EXAMPLE_LEAD_FRAMES)
                excerpt = slice(start, start + EXAMPLE_FRAMES)
                self.example = Example(self.store[index][excerpt], targets[excerpt], probabilities[excerpt])
            is_annotated = self.targets.is_annotated[frames]
            metrics.update(targets[is_annotated], probabilities[is_annotated])
        return self._compute_scores(metrics)

    def _convert_outputs(self, index: int, outputs: np.ndarray) -> np.ndarray:
        """Returns the (frame_count, class_count) probabilities of recording `index`."""
        return outputs

    def _compute_scores(self, metrics: FrameMetrics) -> dict[str, float]:
        return metrics.compute_scores()


class TokenValidator(FrameValidator):
    """Adds the token error rate. The frame scores are those of the decoded events, if the reference has times."""

    def __init__(self, store: FeatureStore, postprocessor: TokenPostProcessor, predictor: Predictor) -> None:
        super().__init__(store, postprocessor.labels, predictor)
        self.postprocessor = postprocessor
        self.token_counts = np.zeros((len(store), 2))  # the errors and the reference tokens of each recording

    def _convert_outputs(self, index: int, outputs: np.ndarray) -> np.ndarray:
        reference = self.store.recordings[index].events
        self.token_counts[index] = self.postprocessor.count_output_errors(reference, outputs)["token_error_rate"]
        return np.concatenate(list(self.postprocessor.iterate_class_scores([outputs])))

    def _compute_scores(self, metrics: FrameMetrics) -> dict[str, float]:
        error_count, token_count = self.token_counts.sum(0)
        scores = metrics.compute_scores()
        del scores["val_loss"]  # the cross-entropy of decoded events is not the training loss
        if not self.store.recordings[0].has_timestamps:
            scores = {}
            self.example = None
        return scores | {"val_token_error_rate": error_count / max(token_count, 1)}
