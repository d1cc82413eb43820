# Teach the shipped model a lab's own scanner, from a few dozen previews.
preset: shipped
start_from: shipped
unmarked_is_clean: false
validation_share: 0.2
rehearsal_share: 0.5
compare_on: 42
batches:
  - {size_px: [256, 256], count: 8, weight: 2}
  - {size_px: [384, 384], count: 4, weight: 1}
crop_classes: {anywhere: 3.5, tissue: 2.5, small: 2.5, pale: 2, pen: 0.4, bubble: 0.4, dirt: 0.8, not_glass: 0.4}
rendered_share: 0  # these two would change the very look that is to be learnt
restyled_share: 0
scenes_held: 64
steps_per_scene: 5
drawn_overlays: 40
epochs: 3
steps_per_epoch: 1700
optimiser: adam  # Muon also moves the weights that nothing here constrains, and forgets more
learning_rate: 0.0006
frozen_norm_share: 1
export_last: false
scan_thresholds: [0.02, 0.04, 0.08]  # a higher one loses real tissue that no rendered slide stands for
