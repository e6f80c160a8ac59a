"""How a recording is cut into windows for a network. All values are frame counts."""

from dataclasses import dataclass
from typing import Self

from sedlm_keras.settings import ResolvedSettings

LEVEL_ESTIMATES_PER_STEP = 4


@dataclass(frozen=True)
class WindowLayout:
    step_frames: int  # the outputs that are kept of each window
    margin_frames: int  # the outputs that are discarded on each side
    convolution_frames: int  # read by the convolutions on each side of a frame
    level_frames: int = 0  # over which a sliding background level is estimated; 0 for the other kinds of level
    level_stride: int = 1  # between two such estimates

    @classmethod
    def from_settings(cls, settings: ResolvedSettings) -> Self:
        spec = settings.network
        step_frames = spec.window_frames - 2 * spec.margin_frames
        convolution_frames = len(spec.channels) * (spec.kernel_size // 2)
        if settings.features.level != "sliding":
            return cls(step_frames, spec.margin_frames, convolution_frames)
        level_frames = settings.training.sequence_frames
        stride = max(1, min(step_frames, level_frames) // LEVEL_ESTIMATES_PER_STEP)
        # With a whole number of strides per step, every segment estimates the level at the same frames.
        return cls(step_frames - step_frames % stride, spec.margin_frames, convolution_frames, level_frames, stride)

    @property
    def is_sliding(self) -> bool:
        return self.level_frames > 0

    @property
    def window_frames(self) -> int:
        return self.step_frames + 2 * self.margin_frames

    @property
    def context_frames(self) -> int:
        """The features that are needed on each side of a segment, which is a whole number of steps."""
        if not self.is_sliding:
            return self.margin_frames
        # The power floor and the background level each read half of `level_frames`, and one stride, on each side.
        return self.margin_frames + self.convolution_frames + self.level_frames + 2 * self.level_stride
