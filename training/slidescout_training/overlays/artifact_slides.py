"""A folder of dirty slides that serve only to cut overlays from, as in the published method."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from slidescout.data import Artifact
from slidescout.errors import BadSettings
from slidescout.labelled import MANIFEST, Entry, Labelled, find_entries
from slidescout_training.data.annotation import read_annotation
from slidescout_training.data.dataset import no_finer_than
from slidescout_training.overlays.bank import KINDS, Overlay, cut_overlays


def cut_from_folder(
    folder: Path, um_per_px: float | None, finest_um_per_px: float, held_out: Collection[Path] = ()
) -> list[Overlay]:
    """Nothing is cut from a file that is `held_out`, or in the folder's own test split."""
    unseen = {file.resolve() for file in held_out}
    overlays: list[Overlay] = []
    for entry, artifact in _entries(folder):
        if entry.split == "test" or entry.file.resolve() in unseen:
            continue
        slide = read_annotation(entry.file, entry.um_per_px or um_per_px)
        if artifact:
            slide = _mask_as_artifact(slide, artifact)
        overlays += cut_overlays(no_finer_than(slide, finest_um_per_px))
    if not overlays:
        raise BadSettings(
            f"no artifact on bare glass is marked in {folder}. Slides whose mask is the artifact belong in "
            f"a folder inside it that is named for their kind: {', '.join(KINDS)}"
        )
    return overlays


def _entries(folder: Path) -> list[tuple[Entry, Artifact | None]]:
    """Each slide, with what its mask stands for if that is not tissue."""
    if not folder.is_dir():
        raise BadSettings(f"the folder of artifact slides {folder} does not exist")
    subfolders = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    if (folder / MANIFEST).exists() or not subfolders:
        return [(entry, None) for entry in find_entries(folder)]
    entries: list[tuple[Entry, Artifact | None]] = []
    for subfolder in subfolders:
        kind = subfolder.name.lower().removesuffix("s")
        if kind not in KINDS:
            raise BadSettings(f"{subfolder} must be named for a kind of artifact: {', '.join(KINDS)}")
        entries += [(entry, KINDS[kind]) for entry in find_entries(subfolder)]
    return entries


def _mask_as_artifact(slide: Labelled, artifact: Artifact) -> Labelled:
    return replace(slide, tissue_labels=np.zeros_like(slide.tissue_labels), artifacts=slide.tissue * np.uint8(artifact))
