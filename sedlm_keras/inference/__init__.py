"""Detection with a trained model: in files, arrays and live streams."""
