# TUT Sound Events 2016, home, as published, in the original SEDLM's format.
# --config-file reads its feature directories; --settings trains the same way on audio.
global:
  has_folds: true
data_loader:
  root_dir: data
  data_version: 2016
  scene: home
  batch_size: 8
  input_features_file_name: input_features.p
  target_values_input_name: target_values.p
optimizer:
  lr: 0.001
training:
  epochs: 200
  validation_patience: 50
  grad_norm: -1
sed_model:
  nb_classes: 11
  cnn_channels: 256
  cnn_dropout: 0.25
  rnn_dropout: 0.25
  rnn_out_dim: 256
tf:
  gamma_factor: 10
  mul_factor: 120
  min_prob: 0.05
  max_prob: 0.9
