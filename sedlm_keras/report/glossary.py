"""The definitions of the scores and of the kinds of error, for the report and the manual."""

# Section title -> term -> definition, as plain text.
GLOSSARY = {
    "Matching": {
        "Reference": "The annotations against which the detections are scored. Unannotated time is not scored.",
        "Collar": "The tolerance in time. A detection matches a reference event of its class if the onsets differ by "
        "at most the collar, and the offsets by at most the collar or 20% of the event's duration, whichever is "
        "larger. Each event matches at most one detection.",
        "Event-based": "Counts whole events, matched within the collar. Use it if you count or measure calls.",
        "Segment-based": "Counts the classes that are active in each segment, by default of 1 s. Use it if you need "
        "presence rather than exact times.",
        "Frame-based": "Counts the classes that are active in each millisecond, so long events weigh more.",
        "Confidence": "The detector's score for one detection, from 0 to 1. It ranks the detections of a class, and "
        "is not the probability that one is correct.",
    },
    "Scores": {
        "Precision": "The fraction of the detections that match the reference. 1 is best.",
        "Recall": "The fraction of the reference that is detected. 1 is best.",
        "F1": "The harmonic mean of precision and recall, with all classes pooled. 1 is best.",
        "Macro F1": "The mean F1 of the classes in the reference, so a rare class weighs as much as a common one.",
        "Error rate": "Substitutions, deletions and insertions, divided by the size of the reference. 0 is best, and "
        "it can exceed 1.",
        "False positives per hour": "The detections that match no reference event of their class, per hour of "
        "annotated audio. They include those that are merged, split or mistimed.",
        "Precision-recall curve": "A class's event-based precision and recall at every minimum confidence.",
        "Average precision (AP)": "The area under the precision-recall curve. It is at most the recall. 1 is best.",
        "95% confidence interval (CI)": "The range of a score over bootstrap resamples of the recordings, or of time "
        "blocks if there is only one recording. It excludes variation between training runs.",
        "95% lower bound": "The lowest true precision that is plausible, given the detections at a threshold "
        "(one-sided Clopper-Pearson). A threshold is optimistic on the data that chose it, so confirm it on other "
        "recordings.",
        "Frame AUC": "The probability that a frame with the class scores higher than a frame without it. 0.5 is "
        "chance, and 1 is best.",
        "PSDS 1 and PSDS 2": "The polyphonic sound detection scores of the DCASE challenge, over all thresholds. "
        "PSDS 1 rewards exact times; PSDS 2 tolerates inexact times and penalizes confusion. 1 is best.",
        "Frame error": "The fraction of the time in which the set of active classes is wrong. 0 is best.",
        "Sequence error": "The edits that turn the detected order of labels into that of the reference, per "
        "reference event. It ignores times. 0 is best.",
        "Token error rate": "The sequence error of the tokens that a CTC model emits. 0 is best.",
    },
    "Kinds of error": {
        "Missed": "A reference event with no detection that corresponds to it.",
        "Merged": "A reference event whose detection also covers another event of the class. One covers the other if "
        "they share at least half of the shorter one.",
        "Split": "A reference event that two or more detections of its class cover.",
        "Mistimed": "A reference event that a detection of its class overlaps, with the onset or the offset outside "
        "the collar.",
        "Confused": "A reference event that is detected only as another class.",
        "False": "A detection that matches no reference event, and is part of none of the errors above.",
    },
}
