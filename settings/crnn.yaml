# The paper's baseline: the published network without the feedback.
extends: paper
network:
  feedback: none
