# Ordinary augmentation alone: real images, no overlays, nothing rendered. Give --data and --out.
preset: shipped
rendered_share: 0
overlays: null
epochs: 5
steps_per_epoch: 500
threads: 1
