"""Fitting post-processing to the training annotations and the validation probabilities."""
