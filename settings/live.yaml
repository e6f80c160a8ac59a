# For streams: it looks ahead by three and a half frames, which is 84 ms at most.
features:
  level: absolute
network:
  causal: true
augmentation:
  gain_db: 22
