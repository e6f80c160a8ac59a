"""Fast implementations of the GRU and the pooled convolution. They are internal to the layers and losses."""
