"""Data parallelism over the devices of one machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from sedlm_keras import backend
from sedlm_keras.errors import SedlmError
from sedlm_keras.settings import ResolvedSettings


@contextmanager
def use_distribution(settings: ResolvedSettings) -> Iterator[None]:
    """With `training.distribute`, a network that is built and fitted inside splits each batch among all devices."""
    spec = settings.training
    if not (spec.distribute and settings.method_spec.is_neural):
        yield
        return
    backend.import_keras()
    import keras

    if backend.get_backend_name() != "jax":
        raise SedlmError("training.distribute needs the jax backend")
    devices = keras.distribution.list_devices()
    if spec.batch_size % len(devices):
        raise SedlmError(
            f"training.batch_size must be a multiple of the {len(devices)} devices; it is {spec.batch_size}"
        )
    with keras.distribution.DataParallel(devices=devices, auto_shard_dataset=False).scope():
        yield
