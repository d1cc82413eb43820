"""Write annotated previews of a look that the renderer never makes, to try fine-tuning on.

python benchmarks/new_look.py OUT COUNT SEED
"""

import sys
from pathlib import Path

import numpy as np

from slidescout_sim.render.texture import noise
from slidescout_sim.scanner.rack import Rack
from slidescout_training.data.annotation import layered_tiff

out = Path(sys.argv[1])
count = int(sys.argv[2])
seed = int(sys.argv[3])
out.mkdir(parents=True, exist_ok=True)
for index in range(count):
    slide = Rack(seed).slide(index).truth.at_scale(43.3)
    rng = np.random.default_rng([seed, index])
    # Lit from the front, over a mottled pink backing that shows through the glass.
    mottle = (noise(rng, slide.tissue.shape, 40) + 0.35 * noise(rng, slide.tissue.shape, 5)).clip(0)
    image = (slide.image * np.exp(-mottle[..., None] * (0.05, 0.16, 0.08))).astype(np.uint8)
    (out / f"{index}.tif").write_bytes(layered_tiff(image, {"mask": slide.tissue}))
