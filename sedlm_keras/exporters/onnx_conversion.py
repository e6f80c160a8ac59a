"""Conversion of TensorFlow functions to ONNX, with a way to request a specific ONNX operator."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import onnx
import tensorflow as tf
import tf2onnx

from sedlm_keras.layers.base import Shape, Tensor

OPSET = 17
# An op with any inputs and outputs and a string attribute, which TensorFlow's optimizers leave unchanged.
PLACEHOLDER_OP = "PyFuncStateless"
PLACEHOLDER_DOMAIN = "sedlm"


def emit_operator(
    op_type: str, inputs: Sequence[Any], output_shapes: Sequence[Shape], **attributes: Any
) -> list[Tensor]:
    """Traces a placeholder that `convert_to_onnx` replaces with an ONNX operator. None omits an optional input."""
    input_names = ["" if x is None else "input" for x in inputs]
    node = onnx.helper.make_node(op_type, input_names, [], **attributes)
    outputs = tf.raw_ops.PyFuncStateless(
        input=[tf.convert_to_tensor(x) for x in inputs if x is not None],
        token=base64.b64encode(node.SerializeToString()),
        Tout=[tf.float32] * len(output_shapes),
    )
    for output, shape in zip(outputs, output_shapes, strict=True):
        output.set_shape(shape)
    return list(outputs)


def convert_to_onnx(function: Callable[..., Any], signature: Sequence[tf.TensorSpec]) -> onnx.ModelProto:
    """Traces `function`. The model has only operators of the standard domain."""
    traced_function = tf.function(function, input_signature=signature, autograph=False)
    operations = traced_function.get_concrete_function().graph.get_operations()
    # tf2onnx infers the shapes again, which it cannot do for a placeholder.
    shapes = {x.name: x.shape.as_list() for op in operations if op.type == PLACEHOLDER_OP for x in op.outputs}
    model, _ = tf2onnx.convert.from_function(
        traced_function, signature, opset=OPSET, custom_ops={PLACEHOLDER_OP: PLACEHOLDER_DOMAIN}, shape_override=shapes
    )
    for node in model.graph.node:
        if node.op_type == PLACEHOLDER_OP:
            _replace_placeholder(node)
    del model.opset_import[:]
    model.opset_import.append(onnx.helper.make_opsetid("", OPSET))
    return model


def _replace_placeholder(node: onnx.NodeProto) -> None:
    operator = onnx.NodeProto.FromString(base64.b64decode(onnx.helper.get_node_attr_value(node, "token")))
    input_names = iter(node.input)
    operator.input[:] = [name and next(input_names) for name in operator.input]
    operator.output[:] = node.output
    operator.name = node.name
    for attribute in operator.attribute:
        if attribute.HasField("g"):  # a subgraph's names must differ from those of the enclosing graph
            onnx.compose.add_prefix_graph(attribute.g, f"{node.name}/", inplace=True)
    node.CopyFrom(operator)
