"""Which files in a folder of labelled slides belong to one slide, by their names."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from slidescout.files.names import IMAGE_SUFFIXES, SLIDE_SUFFIXES, is_input, is_slide

_LAYERED_SUFFIXES = (".ora", ".kra")
_SUFFIXES = (*IMAGE_SUFFIXES, *SLIDE_SUFFIXES, *_LAYERED_SUFFIXES)
"""A slide goes by the first of its files in this order, so it keeps its name when a correction is saved beside it."""
_KRITA_AUTOSAVE = "-autosave.kra"


def tissue_mask_of(image: Path) -> Path:
    return image.with_suffix(".tissue.png")


def artifact_mask_of(image: Path) -> Path:
    return image.with_suffix(".artifact.png")


def files_of_slide(path: Path) -> list[Path]:
    """The images, scans and layered files that have `path`'s name but for the suffix; and `path`, if it exists."""
    slide = _slide_name(path)
    names = os.listdir(path.parent) if path.parent.is_dir() else []
    namesakes = [path.with_name(name) for name in names if name.startswith(slide)]
    files = _by_slide(namesakes).get(slide, [])
    return [path, *files] if path.is_file() and path not in files else files


def slides_in(folder: Path) -> list[Path]:
    """One file for each slide. A whole-slide file counts only if it has a mask or a layered file beside it."""
    slides = _by_slide(folder.iterdir())
    return sorted(files[0] for files in slides.values() if not all(map(_is_bare_scan, files)))


def _is_bare_scan(path: Path) -> bool:
    return is_slide(path.name) and not tissue_mask_of(path).exists()


def _by_slide(paths: Iterable[Path]) -> dict[str, list[Path]]:
    files = [path for path in paths if _may_hold_slide(path)]
    files.sort(key=lambda path: (_SUFFIXES.index(path.suffix.lower()), path.name))
    slides = defaultdict(list)
    for path in files:
        slides[_slide_name(path)].append(path)
    return slides


def _may_hold_slide(path: Path) -> bool:
    if path.name.startswith(".") or path.name.endswith(_KRITA_AUTOSAVE):
        return False
    return is_input(path.name) or path.suffix.lower() in _LAYERED_SUFFIXES


def _slide_name(path: Path) -> str:
    """Save As may put its suffix after the old one, as in `a.ora.kra`."""
    stem = Path(path.stem)
    has_two_suffixes = path.suffix.lower() in _LAYERED_SUFFIXES and stem.suffix.lower() in _SUFFIXES
    return stem.stem if has_two_suffixes else path.stem
