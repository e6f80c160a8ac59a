# CTC with the optimizer and the batches of Wang and Metze (2017).
extends: ctc
training:
  optimizer: nesterov
  learning_rate: 0.3
  momentum: 0.9
  clip_value: 0.001
  batch_size: 5
  sequence_frames: 500
  warm_up: 0
  average_share: 0
  weight_decay: 0
decoding:
  fit: false
