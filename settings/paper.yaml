# The published network and its training (Drossos, Gharib, Magron and Virtanen, DCASE 2019).
features:
  bands: 40
  level: absolute
network:
  channels: [256, 256, 256]
  pools: [5, 4, 2]
  kernel_size: 5
  cnn_dropout: 0.25
  context_units: 0
  rnn_units: 256
  rnn_dropout: 0.25
  direct_path: false
  feedback: hard
  memory: false
  window_frames: 1024
  margin_frames: 8
schedule:
  gamma: 0.08333333333333333  # 10 / 120
augmentation:
  recipe: none
  rare_share: 0
training:
  epochs: 200
  steps_per_epoch: null  # one pass over the data
  batch_size: 8
  sequence_frames: 1024
  optimizer: adam
  learning_rate: 0.001
  warm_up: 0
  average_share: 0
  weight_decay: 0
  clip_norm: null
  patience: 50
  monitor: val_f1
  tolerance: 0
decoding:
  fit: false
  exclusive: false
