"""Label-preserving random transforms of linear band power, (crop_count, frame_count, band_count), in NumPy."""
