method: sedlm
data:
  label_column: null
  tier: null
  drop: []
  merge: {}
  annotated_label: null
  validation_share: 0.15
  scene_minutes: null
  cache: null
features:
  sample_rate: 8000
  min_hz: 191.8
  max_hz: 3600.0
  hop_seconds: 0.012
  window_seconds: 0.024
  bands: 16
  level: absolute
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
  causal: true
  members: 1
  window_frames: 64
  margin_frames: 16
schedule:
  kind: published
  max_ratio: 0.9
  min_ratio: 0.05
  anneal_share: 0.15
  gamma: null
augmentation:
  recipe: full
  rare_share: 0.5
  distractor_share: 0.48
  synthetic_negative_share: 0.06
  negative_share: 0.15
  mix_share: 0.0
  gain_db: 22.0
  stretch: 0.06
  shift_bands: 0.41
  warp_speed: 0.05
  warp_bands: 0.21
  equalise_db: 0.62
  foreground_db: 0.49
  elsewhere_share: 0.16
  mask_bands: 1.64
  mask_frames: 1.64
  contrast: 0.06
  noise: false
training:
  epochs: 4
  steps_per_epoch: 25
  batch_size: 8
  sequence_frames: 32
  start_from: null
  pretrained: true
  optimizer: muon
  momentum: 0.9
  learning_rate: 0.02
  decay: none
  warm_up: 0.02
  average_share: 0.25
  presence_weight: 0.16
  edge_weight: 0.21
  weight_decay: 0.3
  clip_norm: 1.0
  clip_value: null
  patience: 15
  monitor: val_average_precision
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
  exclusive: true
  neighbours: true
  boundary_gap_seconds: 0.0
scoring:
  collar: 0.2
  segment_seconds: 1.0
