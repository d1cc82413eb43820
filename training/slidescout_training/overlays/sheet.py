"""A contact sheet of overlay augmentation."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from slidescout.errors import BadSettings
from slidescout.labelled import find_entries
from slidescout_training.data import dataset
from slidescout_training.overlays.artifact_slides import cut_from_folder
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.overlays.bank import OverlayBank
from slidescout_training.pictures import anonymous, contact_sheet

_UM_PER_PX = 50
_CELL_PX = (380, 260)


def overlay_sheet(
    data: Path, artifact_slides: Path | None, count: int, seed: int, drawn: int, um_per_px: float | None
) -> tuple[bytes, dict[str, int]]:
    """The JPEG, and how many overlays of each kind the bank holds."""
    loaded = (dataset.load(entry, um_per_px) for entry in find_entries(data) if entry.split == "train")
    samples = [replace(sample, slide=dataset.no_finer_than(sample.slide, _UM_PER_PX)) for sample in loaded]
    bank = OverlayBank.build((sample.slide for sample in samples), drawn, _UM_PER_PX, seed)
    if artifact_slides:
        bank.add(cut_from_folder(artifact_slides, um_per_px, _UM_PER_PX))
    if not samples or not bank.by_kind:
        raise BadSettings(f"{data} needs a training slide, and with --drawn 0 one with a marked artifact")
    rng = np.random.default_rng(seed)
    augment = OverlayAugmenter(bank, seed=seed)
    cells = []
    for index in rng.choice(len(samples), count, replace=count > len(samples)):
        sample = samples[index]
        shown = replace(sample.slide, image=anonymous(sample.slide))
        cells.append((augment(shown, sample.overlay_kinds).image, f"slide {index + 1}"))
    stock = {kind: len(overlays) for kind, overlays in bank.by_kind.items()}
    return contact_sheet(cells, _CELL_PX, columns=4), stock
