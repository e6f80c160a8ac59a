"""What a run stores, as plain data, and the migrations between its format versions."""
