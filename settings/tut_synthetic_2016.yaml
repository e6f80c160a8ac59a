# TUT-SED Synthetic 2016, as published, in the original SEDLM's format.
# --config-file reads its feature directories; --settings trains the same way on audio.
global:
  has_folds: false
data_loader:
  root_dir: data
  data_version: synthetic
  scene: null
  batch_size: 8
  input_features_file_name: input_features.npy
  target_values_input_name: target_values.npy
optimizer:
  lr: 0.0001
training:
  epochs: 300
  validation_patience: 50
  grad_norm: 0.5
sed_model:
  nb_classes: 16
  cnn_channels: 256
  cnn_dropout: 0.25
  rnn_dropout: 0.25
  rnn_out_dim: 256
tf:
  gamma_factor: 10
  mul_factor: 80
  min_prob: 0.05
  max_prob: 0.9
