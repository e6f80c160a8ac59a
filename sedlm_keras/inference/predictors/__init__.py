"""Predictors: features to frame probabilities. Each imports its runtime only when it is used."""

from typing import Any

from sedlm_keras.inference.predictors.base import Predictor
from sedlm_keras.settings import ResolvedSettings

__all__ = ["Predictor", "create_predictor"]


def create_predictor(model: Any, settings: ResolvedSettings, thread_count: int = 2) -> Predictor:
    """`model` comes from `models.build_model`. The predictor always reads its current weights."""
    if settings.method_spec.is_neural:
        from sedlm_keras.inference.predictors.keras import KerasPredictor

        return KerasPredictor(model, settings.network.causal, thread_count)
    from sedlm_keras.inference.predictors.nmf import NMFPredictor

    return NMFPredictor(model)
