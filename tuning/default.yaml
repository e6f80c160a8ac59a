# Around the default preset. docs/tuning.md gives the format.
network.channels:
  choices: [[16, 32, 32], [16, 32, 64], [24, 48, 64], [32, 64, 128]]
network.cnn_dropout: {min: 0, max: 0.25}
network.rnn_dropout: {min: 0, max: 0.3}
training.learning_rate: {min: 0.001, max: 0.008, log: true}
training.batch_size:
  choices: [8, 16, 32]
schedule.kind:
  choices: [published, linear, inverse_sigmoid]
schedule.anneal_share: {min: 0.05, max: 0.6}
schedule.min_ratio: {min: 0, max: 0.2}
