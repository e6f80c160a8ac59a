# Around the cbrnn preset.
network.channels:
  choices: [[16, 32, 32], [16, 32, 64], [24, 48, 64]]
network.rnn_units: {min: 32, max: 128, step: 32}
network.cnn_dropout: {min: 0, max: 0.25}
network.rnn_dropout: {min: 0, max: 0.3}
training.learning_rate: {min: 0.001, max: 0.008, log: true}
