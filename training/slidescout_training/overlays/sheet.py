"""A contact sheet of overlay augmentation."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from slidescout.errors import BadSettings
from slidescout.labelled import find_entries
from slidescout_training.data import dataset
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.overlays.bank import OverlayBank
from slidescout_training.pictures import anonymous, contact_sheet

_UM_PER_PX = 50


def overlay_sheet(
    data: Path, count: int, seed: int, drawn: int, um_per_px: float | None
) -> tuple[bytes, dict[str, int]]:
    """The JPEG, and how many overlays of each kind the bank holds."""
    loaded = (dataset.load(entry, um_per_px) for entry in find_entries(data) if entry.split == "train")
    samples = [
        replace(sample, slide=sample.slide.at_scale(max(_UM_PER_PX, sample.slide.um_per_px))) for sample in loaded
    ]
    bank = OverlayBank.build((sample.slide for sample in samples), drawn, _UM_PER_PX, seed)
    if not samples or not bank.by_kind:
        raise BadSettings(f"{data} needs a training slide, and with --drawn 0 one with a marked artifact")
    rng = np.random.default_rng(seed)
    augment = OverlayAugmenter(bank, seed=seed)
    cells = []
    for index in rng.choice(len(samples), count, replace=count > len(samples)):
        sample = samples[index]
        cells.append(
            (
                augment(replace(sample.slide, image=anonymous(sample.slide)), sample.overlay_kinds).image,
                f"slide {index + 1}",
            )
        )
    return contact_sheet(cells, (380, 260), 4), {kind: len(overlays) for kind, overlays in bank.by_kind.items()}
