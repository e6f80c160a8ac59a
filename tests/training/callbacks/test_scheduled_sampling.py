import math

import keras
import numpy as np
import pytest

from sedlm_keras import ScheduledSampling, SEDLMCell, TeacherForcing, backend

pytestmark = pytest.mark.every_backend


def test_published_curve_matches_the_papers_formula():
    for epochs in (0, 1, 7.5, 20, 200):
        expected = min(0.9, 1 - min(1 - 0.05, 2 / (1 + math.exp(-10 / 120 * epochs)) - 1))
        assert ScheduledSampling().compute_ratio(epochs) == pytest.approx(expected)


def test_other_curves_match_their_formulas():
    def compute_curve(kind):
        return [ScheduledSampling(kind, gamma=1).compute_ratio(epochs) for epochs in range(6)]

    assert compute_curve("linear") == pytest.approx([0.9, 0.75, 0.5, 0.25, 0.05, 0.05])
    assert compute_curve("inverse_sigmoid") == pytest.approx([0.9, 0.8808, 0.5, 0.1192, 0.05, 0.05], abs=1e-4)
    assert compute_curve("constant") == [0.9] * 6


def test_ratio_reaches_the_compiled_step_without_retracing():
    """The cell outputs its feedback and every target is 1, so a frame is correct exactly if it was fed the target."""
    traces = []

    class TraceCounter(TeacherForcing):
        def call(self, features, truth=None, training=False):
            traces.append(training)
            return super().call(features, truth, training)

    features = keras.Input((2, 1))
    truth = keras.Input((2, 1))
    cell = SEDLMCell(1, 1)
    model = keras.Model(
        [features, truth], keras.layers.RNN(cell, return_sequences=True)(TraceCounter(1, seed=0)(features, truth))
    )
    model.set_weights([np.zeros_like(weight) for weight in model.get_weights()])
    for name, value in {
        "bias": [-20, 0, 0],
        "feedback_kernel": [[0, 0, 20]],
        "output_kernel": [[20]],
        "output_bias": [-10],
    }.items():
        getattr(cell, name).assign(np.float32(value))
    model.compile(
        keras.optimizers.SGD(0.0), keras.losses.BinaryCrossentropy(from_logits=True), jit_compile=backend.uses_xla()
    )
    ones = np.ones((4000, 2, 1), "float32")
    trace_counts = []
    sampling = ScheduledSampling("linear", gamma=1, min_ratio=0, max_ratio=1)
    counter = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: trace_counts.append(len(traces)))
    history = model.fit([ones, ones], ones, batch_size=2000, epochs=5, callbacks=[sampling, counter], verbose=0).history
    # The first frame always costs 10, and the second 10 where it was not fed the target. An epoch has two ratios.
    ratios = np.array([15, 11, 7, 3, 0]) / 16
    assert history["loss"] == pytest.approx((10 + 10 * (1 - ratios)) / 2, abs=0.15)
    assert history["teacher_ratio"] == [0.875, 0.625, 0.375, 0.125, 0]
    assert trace_counts[0] == trace_counts[-1] or not backend.uses_xla()
