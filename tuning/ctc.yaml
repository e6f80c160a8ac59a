# Around the ctc preset.
ctc.hint_frames:
  choices: [1, 3, 6, 12]
network.rnn_units: {min: 32, max: 128, step: 32}
network.cnn_dropout: {min: 0, max: 0.25}
training.learning_rate: {min: 0.001, max: 0.008, log: true}
