# The published method at a size that one core trains in minutes. sort_slides.py makes its two folders.
preset: published
network: {width: 4}
batches:  # so few passes need more steps than batches of 16 would give
  - {size_px: [1024, 512], count: 4}
epochs: 14
patience: null
learning_rate: 0.004
decay_share: 0.5
drawn_overlays: 20  # no training image has a bubble to cut out
threads: 1
