# NMF as Schuman and He describe it. Dividing by each recording's peak invents events in a quiet one.
extends: nmf
features:
  level: absolute
nmf:
  components: 4
  background_components: 0
  mel: false
  context_frames: 0
  divergence: frobenius
  smoothing_frames: 10
  normalise: peak
decoding:
  fit: false
  exclusive: false
