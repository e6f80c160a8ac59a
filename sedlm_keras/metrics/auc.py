"""The area under each class's frame-level ROC curve, from histograms, so that memory use is constant."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import events_to_frames
from sedlm_keras.metrics.unannotated import compute_scored_frame_mask

BIN_COUNT = 1024
MAX_LOGIT = 16


class AucScorer:
    """Accumulates, for each of `labels`, histograms of the logits of its negative and its positive frames."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self.histograms = np.zeros((len(labels), 2, BIN_COUNT))

    def add_recording(self, recording: Recording, probabilities: np.ndarray, hop_seconds: float) -> None:
        """Adds the scored frames of `recording`. `probabilities` has shape (frame_count, class_count)."""
        is_positive = events_to_frames(recording.events, self.labels, hop_seconds, len(probabilities)) > 0.5
        scored_mask = compute_scored_frame_mask(recording.unannotated_spans, len(probabilities), hop_seconds)
        for class_index, histogram in enumerate(self.histograms):
            scaled_logits = np.clip(logit(np.clip(probabilities[:, class_index], 0, 1)) / MAX_LOGIT, -1, 1)
            bins = ((scaled_logits + 1) / 2 * (BIN_COUNT - 1)).astype(int) + BIN_COUNT * is_positive[:, class_index]
            histogram += np.bincount(bins[scored_mask], minlength=2 * BIN_COUNT).reshape(2, BIN_COUNT)

    def compute_aucs(self) -> dict[str, float]:
        """Returns the AUC of each label that has both positive and negative frames."""
        aucs = {}
        for label, (negatives, positives) in zip(self.labels, self.histograms, strict=True):
            if positives.any() and negatives.any():
                ordered_pair_count = positives @ (negatives.cumsum() - negatives / 2)
                aucs[label] = round(float(ordered_pair_count / (positives.sum() * negatives.sum())), 6)
        return aucs
