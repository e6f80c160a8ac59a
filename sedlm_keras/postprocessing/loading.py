"""Parses the post-processor that a run or an export stores."""

from typing import Any

from sedlm_keras.postprocessing.base import PostProcessor
from sedlm_keras.postprocessing.frame_postprocessor import FramePostProcessor
from sedlm_keras.postprocessing.token_postprocessor import TokenPostProcessor
from sedlm_keras.settings.yaml_files import validate_content


def parse_postprocessor(content: Any, source: object) -> PostProcessor:
    """Validates `content`, the parsed JSON of `decoder.json`. Error messages name `source`."""
    if isinstance(content, dict) and content.get("kind") == "tokens":
        return validate_content(TokenPostProcessor, content, source)
    return validate_content(FramePostProcessor, content, source)
