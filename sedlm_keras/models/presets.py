"""The pretrained encoders that ship with the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sedlm_keras.files import read_arrays
from sedlm_keras.settings import Settings
from sedlm_keras.settings.loading import flatten_settings
from sedlm_keras.settings.schema import BASE_BAND_COUNT, BASE_CHANNELS, BASE_CONTEXT_UNITS

if TYPE_CHECKING:
    from sedlm_keras.models.network import Network


@dataclass(frozen=True)
class EncoderPreset:
    """Weights that `scripts/pretrain.py` trained on synthetic sounds. `width` multiplies the base channel counts."""

    name: str
    width: int

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("encoders") / f"{self.name}.npz"

    @property
    def required_settings(self) -> dict[str, Any]:
        return {
            "method": "sedlm",
            "network.channels": [self.width * channels for channels in BASE_CHANNELS],
            "network.context_units": self.width * BASE_CONTEXT_UNITS,
            "network.pools": [4, 2, 2],
            "network.kernel_size": 3,
            "network.causal": False,
        }

    def load_into(self, network: "Network") -> None:
        """Assigns the weights to the encoder of each of the network's members."""
        arrays = read_arrays(self.path).values()
        for weights in network.encoder_weights:
            for weight, array in zip(weights, arrays, strict=True):
                weight.assign(self._merge_bands(array.astype(weight.dtype), tuple(weight.shape)))

    def _merge_bands(self, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """With half the bands, the projection's kernel has half the rows: those of adjacent bands are summed."""
        if array.shape == shape:
            return array
        return array.reshape(-1, 2, self.width * BASE_CHANNELS[-1], shape[-1]).sum(1).reshape(shape)


ENCODER_PRESETS = {preset.name: preset for preset in (EncoderPreset("width_1", 1), EncoderPreset("width_2", 2))}


def find_encoder_preset(settings: Settings) -> EncoderPreset | None:
    if settings.features.bands not in (BASE_BAND_COUNT, BASE_BAND_COUNT // 2):
        return None
    values = flatten_settings(settings.model_dump()).items()
    return next((preset for preset in ENCODER_PRESETS.values() if preset.required_settings.items() <= values), None)
