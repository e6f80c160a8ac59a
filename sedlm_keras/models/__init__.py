"""The trainable models. Importing this package imports neither Keras nor scikit-learn."""

from typing import TYPE_CHECKING

from sedlm_keras.backend import import_keras
from sedlm_keras.settings import ResolvedSettings

if TYPE_CHECKING:
    from sedlm_keras.models.network import Network
    from sedlm_keras.models.nmf import NMFModel


def build_network(settings: ResolvedSettings, class_count: int, *, portable: bool = False) -> "Network":
    """Builds a neural method's network, with initial weights from `training.seed`.

    A `portable` network uses only the stock form of each layer, in float32, which converters such as ONNX's support.
    """
    import_keras()
    from sedlm_keras.models.bilstm import BiLSTMNetwork, CTCNetwork
    from sedlm_keras.models.ensemble import Ensemble
    from sedlm_keras.models.network import seed_initializers
    from sedlm_keras.models.sedlm import SEDLMNetwork

    network_classes = {"sedlm": SEDLMNetwork, "cbrnn": BiLSTMNetwork, "ctc": CTCNetwork}

    def build_member() -> "Network":
        return network_classes[settings.method](settings, class_count, portable=portable)

    with seed_initializers(settings.training.seed):
        return build_member() if settings.network.members == 1 else Ensemble(build_member, settings.network.members)


def build_model(settings: ResolvedSettings, class_count: int) -> "Network | NMFModel":
    if settings.method_spec.is_neural:
        return build_network(settings, class_count)
    from sedlm_keras.models.nmf import NMFModel

    return NMFModel(settings.features, settings.nmf, class_count, settings.training.seed)
