"""Metrics of detected events against a reference. No module here imports Keras.

Frames are 1 ms long. A detected event matches a reference event of its label if the onsets differ by at most the
collar, and the offsets by at most the collar or 20% of the reference event's duration. Macro averages are over the
classes in the reference. `ratios` defines the metrics of zero counts, and `unannotated` defines what is scored.
"""
