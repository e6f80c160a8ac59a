method: sedlm
data:
  label_column: null
  tier: null
  drop: []
  merge: {}
  annotated_label: null
  validation_share: 0.15
  scene_minutes: 3.0
  cache: null
features:
  sample_rate: 8000
  min_hz: 20.8
  max_hz: 2025.0
  hop_seconds: 0.024
  window_seconds: 0.048
  bands: 16
  level: relative
  ready_made: false
network:
  channels:
  - 4
  - 8
  pools:
  - 4
  - 2
  kernel_size: 3
  cnn_dropout: 0.05
  context_units: 8
  rnn_units: 8
  rnn_dropout: 0.0
  direct_path: true
  feedback: hard
  feedback_threshold: 0.5
  memory: false
  causal: false
  window_frames: 96
  margin_frames: 24
schedule:
  kind: published
  max_ratio: 0.9
  min_ratio: 0.05
  anneal_share: 0.4
  gamma: null
augmentation:
  rare_share: 0.5
  mix_share: 0.29
  gain_db: 0.0
  stretch: 0.17
  shift_bands: 1.16
  equalise_db: 1.74
  noise: true
training:
  epochs: 3
  steps_per_epoch: 60
  batch_size: 16
  sequence_frames: 48
  start_from: null
  optimizer: adam
  momentum: 0.9
  learning_rate: 0.01
  decay: none
  warm_up: 0.02
  average_share: 0.15
  weight_decay: 0.01
  clip_norm: 1.0
  clip_value: null
  patience: 15
  monitor: null
  tolerance: 0.01
  mixed_precision: false
  distribute: false
  seed: 0
ctc:
  hint_frames: 3
nmf:
  components: 8
  background_components: 4
  mel: true
  context_frames: 2
  divergence: kullback-leibler
  iterations: 40
  smoothing_frames: 10
  normalise: share
decoding:
  fit: true
  threshold: 0.5
  exclusive: false
scoring:
  collar: 0.2
  segment_seconds: 1.0
