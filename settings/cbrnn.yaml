# Convolutions and a bidirectional LSTM (Jung, Park and Lee, 2019). Pre-train it on synthetic scenes: see --from.
method: cbrnn
augmentation:
  recipe: basic
training:
  optimizer: adam
  average_share: 0.15
  weight_decay: 0.01
