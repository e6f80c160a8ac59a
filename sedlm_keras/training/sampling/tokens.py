"""Batches whose targets are CTC tokens, in the layout of `losses.token_loss.TokenLoss`."""

import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.postprocessing.token_postprocessor import events_to_tokens
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.training.sampling.crops import ADAPTATION_FRAMES, Batch, CropSampler

MAX_PADDING_FRAMES = 32  # between recordings, since detection also sees padding


def frames_to_tokens(is_active: np.ndarray, is_valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the tokens of (frame_count, class_count) activity, and their frames. A cropped edge has no token."""
    changes = np.diff(is_active.astype("int8"), axis=0)
    is_edge = np.stack([np.pad(changes > 0, ((1, 0), (0, 0))), np.pad(changes < 0, ((0, 1), (0, 0)))], -1)
    frames, token_indices = np.nonzero(is_edge.reshape(len(is_active), -1) & is_valid[:, None])
    return token_indices + 1, frames


class TokenSampler(CropSampler):
    edge_margin_fraction = 0  # the edges are the only targets
    max_token_count: int

    def sample_for_adaptation(self) -> Batch:
        batch_count = 1 + ADAPTATION_FRAMES // (self.batch_size * self.frame_count)
        return Batch(*map(np.concatenate, zip(*map(self.sample_batch, range(batch_count)), strict=True)))


class AlignedTokenSampler(TokenSampler):
    """Crops with the tokens of their frame targets. A token may be emitted `ctc.hint_frames` early or late."""

    def __init__(
        self, store: FeatureStore, labels: list[str], settings: ResolvedSettings, negatives: FeatureStore | None = None
    ) -> None:
        super().__init__(store, labels, settings, negatives)
        self.hint_frames = self.frame_count if settings.ctc.hint_frames is None else settings.ctc.hint_frames
        self.max_token_count = self.frame_count // 2

    def sample_batch(self, step: int) -> Batch:
        power, activity, weights = super().sample_batch(step)
        targets = np.stack([self._encode_tokens(*crop) for crop in zip(activity >= 0.5, weights > 0, strict=True)])
        return Batch(power, targets, targets[..., 3])

    def _encode_tokens(self, is_active: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
        targets = np.zeros((self.frame_count, 4), "float32")
        targets[:, 3] = is_valid
        tokens, frames = frames_to_tokens(is_active, is_valid)
        if not len(tokens):
            return targets
        indices = np.arange(len(tokens))[: self.max_token_count]
        first_frame, last_frame = np.flatnonzero(is_valid)[[0, -1]]
        # A frame emits one token, so coinciding tokens are moved apart.
        frames = np.minimum(np.maximum.accumulate(frames[indices] - indices), last_frame - indices[-1]) + indices
        if len(tokens) > self.max_token_count:
            last_frame = frames[-1]
            targets[last_frame + 1 :, 3] = 0
        spans = np.clip(frames[:, None] + [-self.hint_frames, self.hint_frames], first_frame, last_frame)
        targets[indices, :3] = np.c_[tokens[indices], spans]
        return targets


class UnalignedTokenSampler(TokenSampler):
    """For events without times: sequences are packed with whole recordings, in which a token may be anywhere."""

    def __init__(self, store: FeatureStore, labels: list[str], settings: ResolvedSettings) -> None:
        super().__init__(store, labels, settings)
        self.negative_samplers = []  # the sequences are whole recordings
        self.tokens = [events_to_tokens(recording.events, labels) for recording in store.recordings]
        self.lengths = np.diff(store.bounds)
        tokens_per_frame = np.array([len(tokens) for tokens in self.tokens]) / self.lengths
        if tokens_per_frame.max() > 1:
            path = store.recordings[int(tokens_per_frame.argmax())].path
            raise SedlmError(f"{path}: has more start and end tokens than frames; lower features.hop_seconds")
        self.max_token_count = int(min(self.frame_count * tokens_per_frame.max() + 1, self.frame_count))

    def sample_batch(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        power = np.zeros((self.batch_size, self.frame_count, self.store.features.shape[1]), "float32")
        targets = np.zeros((self.batch_size, self.frame_count, 4), "float32")
        for sequence_power, sequence_targets in zip(power, targets, strict=True):
            self._pack_recordings(rng, sequence_power, sequence_targets)
        return Batch(self.apply_gain(rng, self.augment_frequencies(rng, power)), targets, targets[..., 3])

    def _pack_recordings(self, rng: np.random.Generator, power: np.ndarray, targets: np.ndarray) -> None:
        """Fills one sequence's `power` and `targets` in place, until no recording fits."""
        end = 0
        token_count = 0
        while len(candidates := np.flatnonzero(self.lengths <= self.frame_count - end)):
            index = rng.choice(candidates)
            max_padding = min(self.frame_count - end - self.lengths[index], MAX_PADDING_FRAMES)
            start = end + int(rng.integers(max_padding + 1))
            end = start + self.lengths[index]
            power[start:end] = self.store[index]
            targets[start:end, 3] = 1
            rows = targets[token_count : token_count + len(self.tokens[index])]
            rows[:, 0] = self.tokens[index]
            rows[:, 1:3] = start, end - 1
            token_count += len(rows)
