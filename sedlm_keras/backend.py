"""The Keras backend and its devices. Nothing here changes the process unless `configure_process` is called."""

import os
import shutil
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

from sedlm_keras import allocator
from sedlm_keras.errors import SedlmError
from sedlm_keras.subprocesses import read_last_line, spawn_module
from sedlm_keras.temporary import create_temporary_directory

BACKENDS = ("tensorflow", "jax", "torch")
ENVIRONMENT_DEFAULTS = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",  # XLA does not use oneDNN, which prints a notice
    "TF_CPU_ALLOCATOR_USE_BFC": "true",  # every step then reuses one large buffer
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "THP_MEM_ALLOC_ENABLE": "1",  # torch then backs large tensors with huge pages
}

_is_process_configured = False


def configure_process() -> None:
    """Tunes the whole process for training speed, as the `sedlm` command does. Call it before Keras is imported.

    It sets the backends' environment variables that are unset, makes XLA deterministic on a GPU, turns off JAX's
    asynchronous dispatch on a CPU, and makes glibc's `malloc` keep freed memory. It cannot be undone.
    """
    global _is_process_configured
    _is_process_configured = True
    for name, value in ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # A seed is then reproducible on a GPU, and XLA skips minutes of kernel autotuning.
    xla_flags = os.environ.get("XLA_FLAGS", "")
    if "xla_gpu_deterministic_ops" not in xla_flags:
        os.environ["XLA_FLAGS"] = f"--xla_gpu_deterministic_ops=true {xla_flags}".strip()


@cache
def import_keras() -> None:
    """Imports Keras with the backend that it selects itself, and raises a `SedlmError` if that is not installed."""
    name = os.environ.get("KERAS_BACKEND")
    if name and name not in BACKENDS:
        raise SedlmError(f"KERAS_BACKEND must be one of {', '.join(BACKENDS)}; received {name!r}")
    if _is_process_configured:
        allocator.retain_freed_memory()
    try:
        import keras
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise SedlmError(f"{package} is not installed: pip install {package}, or choose another `backend`") from error
    if _is_process_configured and keras.backend.backend() == "jax":
        import jax

        # Otherwise a step can start before the previous one has freed its buffer, and allocate a second buffer.
        jax.config.update("jax_cpu_enable_async_dispatch", False)


def run_tensorflow_module(module: str, *arguments: object, error_prefix: str) -> None:
    """Runs `module` in a subprocess on the TensorFlow backend and the CPU, whichever backend this process has."""
    environment = {"KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1"}
    with create_temporary_directory() as log_directory:
        log_path = log_directory / "subprocess.log"
        with spawn_module(module, *arguments, log=log_path, environment=environment) as process:
            if process.wait():
                raise SedlmError(f"{error_prefix}: {read_last_line(log_path)}")


def has_usable_gpu() -> bool:
    """Imports Keras only if NVIDIA's driver and the CUDA libraries of the `cuda` extras are installed."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not (shutil.which("nvidia-smi") and find_spec("nvidia") and find_spec("keras")):
        return False
    import_keras()
    return not is_on_cpu()


def get_backend_name() -> str:
    import keras

    return str(keras.backend.backend())


@cache
def list_gpus() -> list[str]:
    """Returns the names of the GPUs that the backend uses."""
    match get_backend_name():
        case "tensorflow":
            import tensorflow as tf

            get_details = tf.config.experimental.get_device_details
            return [get_details(gpu).get("device_name", gpu.name) for gpu in tf.config.get_visible_devices("GPU")]
        case "jax":
            import jax

            return [device.device_kind for device in jax.local_devices() if device.platform != "cpu"]
        case _:
            import torch

            cuda_names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
            return cuda_names or ["Apple GPU"] * torch.backends.mps.is_available()


def is_on_cpu() -> bool:
    return not list_gpus()


def uses_xla() -> bool:
    return get_backend_name() != "torch"


def compile_function(function: Callable[..., Any], layer: Any) -> Callable[..., Any]:
    """Returns `function` for NumPy inputs and outputs, compiled once per input shape.

    It has less overhead per call than `keras.Model.predict`, and reads the current weights of the Keras `layer`.
    """
    import keras

    match get_backend_name():
        case "tensorflow":
            import tensorflow as tf

            call_backend = tf.function(function, jit_compile=True, autograph=False)
        case "jax":
            import jax

            @jax.jit
            def call_stateless(values: list[Any], *inputs: Any) -> Any:
                with keras.StatelessScope(list(zip(layer.weights, values, strict=True))):
                    return function(*inputs)

            def call_backend(*inputs: Any) -> Any:
                return call_stateless([weight.value for weight in layer.weights], *inputs)
        case _:
            import torch

            call_backend = torch.no_grad()(function)

    def call_with_arrays(*inputs: Any) -> Any:
        tensors = keras.tree.map_structure(keras.ops.convert_to_tensor, inputs)
        return keras.tree.map_structure(keras.ops.convert_to_numpy, call_backend(*tensors))

    return call_with_arrays
