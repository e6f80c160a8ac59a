"""Self-contained HTML pages: the evaluation report, and the summary of a survey."""
