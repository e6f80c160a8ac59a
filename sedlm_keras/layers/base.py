"""The base class, type aliases and helpers that the layers share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import keras

Tensor = Any  # a tensor of the active backend
Shape = tuple[int | None, ...]
LayerClass = TypeVar("LayerClass", bound=type)


def register_layer(serialized_name: str | None = None) -> Callable[[LayerClass], LayerClass]:
    """Returns a class decorator that registers a layer for `.keras` files. The name defaults to the class's."""

    def register_class(layer_class: LayerClass) -> LayerClass:
        # Keras also derives a layer's default name, and the path of its weights in a file, from `__name__`.
        layer_class.__name__ = serialized_name or layer_class.__name__
        keras.saving.register_keras_serializable("sedlm_keras", name=serialized_name)(layer_class)
        return layer_class

    return register_class


def materialize_tensor(x: Tensor) -> Tensor:
    """Returns `x` unchanged, provided that 0 <= x < 32768, as a tensor that XLA computes only once.

    XLA materializes the result of a modulo, whereas it would fuse the ops that produce `x` into every consumer.
    """
    return keras.ops.mod(x, 1 << 15)


def get_static_size(shape: Shape, axis: int, layer: keras.layers.Layer) -> int:
    """Returns `shape[axis]`, and raises ValueError if that dimension of the layer's input is dynamic."""
    if (size := shape[axis]) is None:
        raise ValueError(f"Axis {axis} of the input of {layer.name!r} must have a static size. Received shape: {shape}")
    return size


class Layer(keras.layers.Layer):
    """A layer that stores each constructor argument in an attribute of the same name, which `get_config` reads."""

    def get_config(self) -> dict[str, Any]:
        parameters = inspect.signature(type(self).__init__).parameters
        arguments = {name: getattr(self, name) for name in parameters if name not in ("self", "kwargs")}
        return super().get_config() | arguments
