"""Post-processing: converts frame probabilities to events. No module here imports Keras."""
