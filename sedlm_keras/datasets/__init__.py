"""Annotated recordings: reading, pairing annotations with audio, and splits."""
