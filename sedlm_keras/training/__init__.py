"""From annotated recordings to a trained run."""
