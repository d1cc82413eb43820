# As plain.yaml, with overlays on half of the crops.
preset: shipped
rendered_share: 0
overlays: {probability: 0.5, count: [1, 3], alpha: [0.7, 1.0]}
epochs: 5
steps_per_epoch: 500
threads: 1
