from .api.detection import detect_files
from .api.evaluation import evaluate, inspect, score
from .api.export import export
from .api.lifelong import lifelong_experiment
from .api.summary import summarize
from .api.synthesis import synthesize
from .api.training import cross_validate, train, train_original
from .api.tuning import tune
from .backend import configure_process
from .errors import SedlmError
from .events import Event
from .inference.detector import Detector
from .inference.loading import load
from .layers import SEDLMCell, TeacherForcing
from .lifelong.learner import LifelongClassifier
from .postprocessing.exported import events_from_probabilities
from .settings import Settings, load_settings
from .training.callbacks.scheduled_sampling import ScheduledSampling
from .tuning.hypermodel import SEDLMHyperModel

__all__ = [
    "Detector",
    "Event",
    "LifelongClassifier",
    "SEDLMCell",
    "SEDLMHyperModel",
    "ScheduledSampling",
    "SedlmError",
    "Settings",
    "TeacherForcing",
    "configure_process",
    "cross_validate",
    "detect_files",
    "evaluate",
    "events_from_probabilities",
    "export",
    "inspect",
    "lifelong_experiment",
    "load",
    "load_settings",
    "score",
    "summarize",
    "synthesize",
    "train",
    "train_original",
    "tune",
]
