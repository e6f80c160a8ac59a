# Around the nmf preset.
nmf.components: {min: 2, max: 32, log: true}
nmf.background_components: {min: 1, max: 16, log: true}
nmf.context_frames: {min: 0, max: 6}
nmf.smoothing_frames: {min: 1, max: 30}
nmf.iterations: {min: 10, max: 100, log: true}
