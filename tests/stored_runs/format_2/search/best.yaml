method: nmf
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
  sample_rate: null
  min_hz: null
  max_hz: null
  hop_seconds: null
  window_seconds: null
  bands: 16
  level: sliding
  ready_made: false
network:
  channels: null
  pools:
  - 4
  - 2
  - 2
  kernel_size: 3
  cnn_dropout: 0.05
  context_units: null
  rnn_units: 64
  rnn_dropout: 0.0
  direct_path: true
  feedback: hard
  feedback_threshold: 0.5
  memory: false
  causal: false
  members: null
  window_frames: null
  margin_frames: null
schedule:
  kind: published
  max_ratio: 0.9
  min_ratio: 0.05
  anneal_share: 0.15
  gamma: null
augmentation:
  recipe: full
  rare_share: 0.5
  distractor_share: null
  synthetic_negative_share: null
  negative_share: 0.15
  mix_share: null
  gain_db: 0.0
  stretch: null
  shift_bands: null
  warp_speed: null
  warp_bands: null
  equalise_db: null
  foreground_db: null
  elsewhere_share: null
  mask_bands: null
  mask_frames: null
  contrast: null
  noise: null
training:
  epochs: null
  steps_per_epoch: 200
  batch_size: null
  sequence_frames: null
  start_from: null
  pretrained: true
  optimizer: muon
  momentum: 0.9
  learning_rate: 0.003
  decay: none
  warm_up: 0.02
  average_share: 0.25
  presence_weight: null
  edge_weight: null
  weight_decay: 0.3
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
  components: 2
  background_components: 4
  mel: true
  context_frames: 2
  divergence: kullback-leibler
  iterations: 40
  smoothing_frames: 3
  normalise: share
decoding:
  fit: true
  threshold: 0.5
  exclusive: null
  neighbours: true
  boundary_gap_seconds: null
scoring:
  collar: 0.2
  segment_seconds: 1.0
