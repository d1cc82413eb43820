# The recipe of the model that ships with the daemon.
unmarked_is_clean: true
validation_share: 0.08
network: {kind: scout, width: 32}
model:
  outputs: [tissue, pen, bubble, dirt, edge, not_glass]
  um_per_px: 50
  thresholds: {scan: 0.08}
int8: true
batches:  # small crops are varied; large ones give the coarse levels a label's worth of context
  - {size_px: [256, 256], count: 18, weight: 4}
  - {size_px: [384, 384], count: 9, weight: 3}
  - {size_px: [640, 448], count: 5, weight: 2}
crop_classes: {anywhere: 1.2, tissue: 3, small: 2.6, pale: 2.4, pen: 0.7, bubble: 0.7, dirt: 1, not_glass: 0.6}
rendered_share: 0.65
overlays: {probability: 0.2, count: [1, 2], alpha: [0.6, 1.0]}
drawn_overlays: 150
scenes_held: 300
steps_per_scene: 1.4
epochs: 15
steps_per_epoch: 2000
optimiser: muon
learning_rate: 0.0012
decay_share: 0.95
frozen_norm_share: 1
choose_by: plans
export_last: true  # an earlier epoch can cost less only by scanning far more
scan_thresholds: [0.08]
