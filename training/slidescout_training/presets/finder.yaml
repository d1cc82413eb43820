# The recipe of the slide finder that ships with the daemon.
unmarked_is_clean: true
validation_share: 0.08
network: {kind: mobile, width: 24}
model:
  outputs: [glass, label, core, bare, glare]
  um_per_px: 300
  multiple: 32
start_from: imagenet
batches:  # each frame goes into the smallest of these that holds it
  - {size_px: [128, 96], count: 20}
  - {size_px: [288, 96], count: 12}
  - {size_px: [320, 128], count: 9}
  - {size_px: [384, 192], count: 5}
  - {size_px: [384, 320], count: 3}
  - {size_px: [512, 416], count: 2}
rendered_share: 0.8
scenes_held: 1200
steps_per_scene: 0.6
overlays: null
epochs: 12
steps_per_epoch: 1000
optimiser: muon
learning_rate: 0.0012
decay_share: 0.8
frozen_norm_share: 0.93
