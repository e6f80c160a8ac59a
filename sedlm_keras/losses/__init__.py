"""Loss functions for frame targets and for CTC tokens."""
