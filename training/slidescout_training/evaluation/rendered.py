"""Slides that every fine-tune is judged on. They are drawn whole, so no lab's masks have a say in their truth."""

from functools import cache
from itertools import cycle, islice

import numpy as np

from slidescout_sim.render.camera import CameraModel
from slidescout_sim.render.slide import SlideSpec, render
from slidescout_sim.render.tissue import DrawnTissue
from slidescout_sim.scanner.rack import LOOKS
from slidescout_training.data.dataset import Sample
from slidescout_training.data.scenes import RENDERED

_UM_PER_PX = 50
_SIZE_PX = (1500, 500)
_SEED = 2**40  # no run's scenes are drawn from it
# What a fine-tune forgets first is small or pale. Their number shares no factor with that of the cameras.
_SPECIMENS = (
    ("biopsy", DrawnTissue()),
    ("section", DrawnTissue(fat=0.8)),
    ("biopsy", DrawnTissue(fat=0.5)),
    ("tma", DrawnTissue()),
    ("section", DrawnTissue()),
    ("biopsy", DrawnTissue()),
    ("section", DrawnTissue(fat=0.4)),
)


@cache
def rendered_slides(count: int) -> tuple[Sample, ...]:
    samples = []
    for index, (specimen, source) in enumerate(islice(cycle(_SPECIMENS), count)):
        rng = np.random.default_rng([_SEED, index])
        cameras = [*LOOKS.values(), CameraModel.scanning_optics(rng)]
        spec = SlideSpec(specimen, cameras[index % len(cameras)], _SIZE_PX, _UM_PER_PX, source=source)
        samples.append(Sample(f"{RENDERED} {index + 1}", RENDERED, render(rng, spec)))
    return tuple(samples)
