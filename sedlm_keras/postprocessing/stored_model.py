"""The base class of the post-processing parameters that `decoder.json` stores."""

from pydantic import ConfigDict

from sedlm_keras.settings.schema import Section


class StoredModel(Section):
    """A field's alias is its key in `decoder.json`."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)
