"""Audio files and sample streams: discovery, decoding, resampling and the STFT. It imports no Keras."""
