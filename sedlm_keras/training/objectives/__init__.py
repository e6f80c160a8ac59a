"""Training objectives, by the name that the registry of methods gives."""

from sedlm_keras.training.objectives.base import Objective
from sedlm_keras.training.objectives.ctc import CTCObjective
from sedlm_keras.training.objectives.frame import FrameObjective

__all__ = ["OBJECTIVES", "Objective"]

OBJECTIVES: dict[str, type[FrameObjective | CTCObjective]] = {"frame": FrameObjective, "ctc": CTCObjective}
