# The published method: tissue alone, whole previews, and overlays cut from the training slides.
test_share: 0.2
validation_share: 0.2
network: {kind: published, width: 16}
model:
  outputs: [tissue]
  input_size: [1024, 512]
batches:
  - {size_px: [1024, 512], count: 16}
epochs: 50
patience: 3
optimiser: adam
learning_rate: 0.001
