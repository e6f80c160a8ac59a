"""Surveys: tables of detections and recordings with sites and clock times, and their summaries."""
