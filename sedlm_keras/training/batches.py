"""A sampler's batches as the input of `keras.Model.fit`."""

from typing import Any

import keras

from sedlm_keras.backend import get_backend_name
from sedlm_keras.training.sampling.crops import CropSampler


class _BatchDataset(keras.utils.PyDataset):
    def __init__(self, sampler: CropSampler, first_step: int) -> None:
        super().__init__()
        self.sampler = sampler
        self.first_step = first_step

    @property
    def num_batches(self) -> None:
        return None

    def __getitem__(self, index: int) -> Any:
        power, targets, weights = self.sampler.sample_batch(self.first_step + index)
        return (power, targets), targets, weights


def create_dataset(sampler: CropSampler, first_step: int) -> Any:
    """Returns an endless data set of the batches from `first_step` on."""
    if get_backend_name() != "tensorflow":
        return _BatchDataset(sampler, first_step)
    import tensorflow as tf

    shapes = [array.shape for array in sampler.sample_batch(first_step)]

    def load_batch(step: Any) -> Any:
        tensors = tf.numpy_function(lambda step: sampler.sample_batch(int(step)), [step], [tf.float32] * len(shapes))
        power, targets, weights = map(tf.ensure_shape, tensors, shapes)
        return (power, targets), targets, weights

    # Keras would enable tf.data's autotuner, whose thread takes up to a minute to stop.
    options = tf.data.Options()
    options.autotune.enabled = False
    # Unlike `from_generator`, this logs no error when an unfinished iterator is garbage-collected.
    dataset = tf.data.Dataset.counter(first_step).map(tf.autograph.experimental.do_not_convert(load_batch))
    return dataset.prefetch(2).with_options(options)
