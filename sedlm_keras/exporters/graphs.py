"""A network with its front end, as functions from samples to probabilities. They cut windows as `detect` does."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf
from keras import ops

from sedlm_keras.inference.windowing import Stages, predict_segment
from sedlm_keras.layers import MelSpectrogram
from sedlm_keras.layers.base import Tensor
from sedlm_keras.models.network import Network
from sedlm_keras.settings import ResolvedSettings

STREAM_BLOCK_FRAMES = 4


class ExportFunction(NamedTuple):
    function: Callable[..., dict[str, Tensor]]
    signature: list[tf.TensorSpec]


class WaveformModel:
    """`network` is portable. `has_fft` says whether the target runtime has a Fourier transform."""

    def __init__(self, network: Network, settings: ResolvedSettings, *, has_fft: bool) -> None:
        spec = settings.features
        self.front_end = MelSpectrogram(
            sample_rate=spec.sample_rate,
            window=spec.window_samples,
            hop=spec.hop_samples,
            bands=spec.bands,
            min_hz=spec.min_hz,
            max_hz=spec.max_hz,
            by_product=not has_fft,
        )
        self.network = network
        self.layout = network.layout
        self.causal = settings.network.causal
        self.context_frames = self.layout.convolution_frames if self.causal else self.layout.context_frames

    def describe_block(self) -> dict[str, Any]:
        """Returns the `block` entry of the metadata, which says how to cut the input of the block function."""
        frame_count = STREAM_BLOCK_FRAMES if self.causal else self.layout.step_frames
        hop_samples = self.front_end.hop
        samples_before, samples_after = self.front_end.margins
        return {
            "frames": frame_count,
            "samples": frame_count * hop_samples,
            "samples_before": samples_before + self.context_frames * hop_samples,
            "samples_after": samples_after + self.context_frames * hop_samples,
            "valid_frames": frame_count + 2 * self.context_frames,
            "margin_frames": self.context_frames,
            "state_sizes": [state.shape[1] for state in self.network.get_initial_state(1)] if self.causal else [],
        }

    def create_recording_function(self) -> ExportFunction:
        """The function of any number of whole recordings, of any length."""
        return ExportFunction(self._predict_recordings, [tf.TensorSpec((None, None), name="waveform")])

    def create_block_function(self) -> ExportFunction:
        """The function of one block with its context, and of a causal network's states."""
        block = self.describe_block()
        sample_count = block["samples_before"] + block["samples"] + block["samples_after"]
        sizes = {"waveform": sample_count, "valid": block["valid_frames"]}
        sizes |= {f"state_{index}": size for index, size in enumerate(block["state_sizes"])}
        signature = [tf.TensorSpec((1, size), name=name) for name, size in sizes.items()]
        return ExportFunction(self._predict_block, signature)

    def _predict_segment(self, features: Tensor) -> Tensor:
        stages = Stages(self.network.normalize, self.network.convolve, self.network.recur)
        return predict_segment(stages, self.layout, features, ops)

    def _predict_recordings(self, waveform: Tensor) -> dict[str, Tensor]:
        samples_before, samples_after = self.front_end.margins
        padded_waveform = tf.pad(waveform, [[0, 0], [samples_before, samples_after + self.front_end.hop - 1]])
        features = self.front_end.call(padded_waveform)
        batch_size, frame_count, _ = ops.shape(features)
        step_frames = 1 if self.causal else self.layout.step_frames
        padding_frames = (frame_count + step_frames - 1) // step_frames * step_frames - frame_count
        features = tf.pad(features, [[0, 0], [self.context_frames, padding_frames + self.context_frames], [0, 0]])
        if not self.causal:
            return {"probabilities": self._predict_segment(features)[:, :frame_count]}
        probabilities, _ = self.network.compute_step_probabilities(features, self.network.get_initial_state(batch_size))
        return {"probabilities": probabilities}

    def _predict_block(self, waveform: Tensor, valid: Tensor, *states: Tensor) -> dict[str, Tensor]:
        """`valid` is 0 for the frames before the recording's start or after its end."""
        features = self.front_end.call(waveform) * valid[..., None]
        if not self.causal:
            return {"probabilities": self._predict_segment(features)}
        probabilities, next_states = self.network.compute_step_probabilities(features, list(states))
        named_states = {f"next_state_{index}": state for index, state in enumerate(next_states)}
        return {"probabilities": probabilities} | named_states
