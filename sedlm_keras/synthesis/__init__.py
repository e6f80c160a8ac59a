"""Scenes mixed from isolated clips, with exact annotations."""
