"""Which files hold a slide's annotations, by their names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from slidescout.files import ERROR, MASK, PLAN, is_input, is_slide_file
from slidescout_training.patches.annotations.mask_pixels import MASK_SUFFIXES, has_one_channel
from slidescout_training.patches.annotations.shapes import UNCLASSIFIED

_OUTLINE_SUFFIXES = (".geojson", ".xml", ".ndpa", ".json")
"""In the order in which they are tried."""
_UNREAD_SUFFIXES = (".qpdata", ".annotations", ".geojson.gz", ".json.gz", ".geojson.zip", ".roi")
_NO_CLASSES = ("artifact", "overlay", "thumbnail", "macro")
_SEPARATORS = (".", "_", "-", " ")
_OUTLINE_WORD = re.compile(r"([._ -](annotations?|labels?))?", re.IGNORECASE)
_MASK_WORD = re.compile(r"\.([^.]+)|[_ -](masks?|labels|annotations?)", re.IGNORECASE)


class AnnotationFiles(NamedTuple):
    outlines: list[Path]
    masks: dict[str, Path]
    """By class."""
    unread: list[Path]
    """Files that look like this slide's annotations, but have a name or a format that is not read."""


def find_files(slide: Path, searched: Sequence[Path], beside_slide: Sequence[Path]) -> AnnotationFiles:
    """From the files of the annotations' folder, and of the slide's own."""
    stem = re.sub(r"\.ome$", "", slide.stem, flags=re.IGNORECASE)
    namesakes = [path for path in sorted(searched) if _starts_with(path.name, stem) and not path.samefile(slide)]
    other_slides = [path for path in beside_slide if _is_other_slide(path, stem, slide)]
    own = [path for path in namesakes if not _belongs_to(path, other_slides)]
    planned = _planned_inputs(own)
    found = AnnotationFiles([], {}, [])
    for path in own:
        middle = _between(path, (slide.name, slide.stem, stem))
        if middle[1:].lower() in _NO_CLASSES or path.name.removesuffix(MASK) in planned:
            continue
        if path.suffix.lower() in _OUTLINE_SUFFIXES and _OUTLINE_WORD.fullmatch(middle):
            found.outlines.append(path)
        elif (label := _mask_label(path, middle)) and label not in found.masks:
            found.masks[label] = path
        elif _looks_like_annotations(path, slide) and not _is_answer(path, planned):
            found.unread.append(path)
    found.outlines.sort(key=lambda path: _OUTLINE_SUFFIXES.index(path.suffix.lower()))
    return found


def _starts_with(name: str, start: str) -> bool:
    """In any case, and not in the middle of a word."""
    return name[: len(start)].casefold() == start.casefold() and name[len(start) :].startswith(_SEPARATORS)


def _is_other_slide(path: Path, stem: str, slide: Path) -> bool:
    """One whose name goes on from this slide's, as `a_2.svs` does from `a.svs`. Then `a_2.xml` is that one's."""
    if not _starts_with(path.stem, stem) or path.stem in (slide.stem, slide.name):
        return False
    return is_input(path.name) and not has_one_channel(path)


def _belongs_to(path: Path, slides: Sequence[Path]) -> bool:
    return any(path != slide and _starts_with(path.name, slide.stem) for slide in slides)


def _planned_inputs(paths: Sequence[Path]) -> list[str]:
    """The names of the files that `slidescout plan` has answered here. Its masks and exports are no annotations."""
    return [path.name.removesuffix(end) for path in paths for end in (PLAN, ERROR) if path.name.endswith(end)]


def _is_answer(path: Path, planned: Sequence[str]) -> bool:
    is_of_planned = any(_starts_with(path.name, name) for name in planned)
    return is_of_planned and not path.name.lower().endswith(_UNREAD_SUFFIXES)


def _between(path: Path, starts: Sequence[str]) -> str:
    """What stands between the first of these starts that a file's name has, and its suffix."""
    start = next(start for start in starts if _starts_with(path.name, start))
    return path.stem[len(start) :]


def _mask_label(path: Path, middle: str) -> str | None:
    if path.suffix.lower() not in MASK_SUFFIXES:
        return None
    if not middle:  # in colour, it is a thumbnail or the same slide in another format
        return UNCLASSIFIED if has_one_channel(path) else None
    word = _MASK_WORD.fullmatch(middle)
    is_colour_scan = is_slide_file(path) and not has_one_channel(path)
    if not word or is_colour_scan:
        return None
    return word[1] or word[2]


def _looks_like_annotations(path: Path, slide: Path) -> bool:
    if path.name.lower().endswith(_OUTLINE_SUFFIXES + _UNREAD_SUFFIXES):
        return True
    return has_one_channel(path) and not has_one_channel(slide)
