# Teach the shipped slide finder a lab's own slides and holder. Each preview needs its label and holder marked.
preset: finder
start_from: shipped
unmarked_is_clean: false
validation_share: 0.2
compare_on: 42
rendered_share: 0.6
restyled_share: 0
scenes_held: 200
steps_per_scene: 1
epochs: 3
steps_per_epoch: 200
optimiser: adam
learning_rate: 0.0003
frozen_norm_share: 1
