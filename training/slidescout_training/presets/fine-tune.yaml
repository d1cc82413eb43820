# Teach the shipped model a lab's own scanner, from a few dozen previews. Rendered slides keep it from forgetting.
preset: shipped
start_from: shipped
unmarked_is_clean: false
validation_share: 0.2
rendered_share: 0.35
restyled_share: 0.25
scenes_held: 64
drawn_overlays: 40
epochs: 6
steps_per_epoch: 150
learning_rate: 0.0004
frozen_norm_share: 1
scan_thresholds: []
