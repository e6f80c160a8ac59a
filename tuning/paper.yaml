# The published network: use it with --settings paper.
network.channels:
  choices: [[64, 64, 64], [128, 128, 128], [256, 256, 256]]
network.rnn_units:
  choices: [64, 128, 256]
network.cnn_dropout: {min: 0.1, max: 0.5}
network.rnn_dropout: {min: 0.1, max: 0.5}
training.learning_rate: {min: 0.0001, max: 0.003, log: true}
training.batch_size:
  choices: [4, 8]
schedule.kind:
  choices: [published, linear, inverse_sigmoid, constant]
schedule.gamma:
  min: 0.02
  max: 0.5
  log: true
  when: {schedule.kind: [published, linear, inverse_sigmoid]}
schedule.min_ratio:
  min: 0
  max: 0.3
  when: {schedule.kind: [published, linear, inverse_sigmoid]}
schedule.max_ratio:
  min: 0.3
  max: 0.9
  when: {schedule.kind: [constant]}
