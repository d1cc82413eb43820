"""Draw a class, a slide, an annotation and a position, until the patch lies well enough inside."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from slidescout.data import Box, Point
from slidescout.errors import BadSettings
from slidescout.imaging import Array, Grey
from slidescout_training.patches.annotations.reader import AnnotationReader
from slidescout_training.patches.areas import Area
from slidescout_training.patches.classes import Classes, ClassList
from slidescout_training.patches.patch_masks import MaskPainter
from slidescout_training.patches.scale import Scale
from slidescout_training.patches.shared_epoch import SharedEpoch
from slidescout_training.patches.sources import Source, SourceOpener, describe

log = logging.getLogger(__name__)

_TRIES = 300
_ROUNDING = 1e-9
_CENTRE = (0.5, 0.5)
_SKIPS_LOGGED = 10


class Patch(NamedTuple):
    """torch's default collation batches these as they are."""

    image: Array
    label: str
    class_index: int
    slide: str
    x: int
    """With `y`, the top-left corner at level 0."""
    y: int
    score: float


class MaskedPatch(NamedTuple):
    """A `Patch` with its mask. That is a type of its own because torch cannot batch a field that is None."""

    image: Array
    label: str
    class_index: int
    slide: str
    x: int
    y: int
    score: float
    mask: Grey
    """Each pixel's class index, or 255."""


class _Position(NamedTuple):
    x: int
    y: int
    score: float


class _Choice(NamedTuple):
    area: Area
    known_good: _Position
    """Taken when chance fails, so that no draw can go on for ever."""


class _SlideChoices(NamedTuple):
    """What one slide offers of one class."""

    source_index: int
    choices: list[_Choice]


class PatchSampler:
    """A map-style dataset of `epoch_size` patches for each rank. docs/patches.md describes the arguments.

    Patch `i` depends on the seed, the epoch, the rank and `i` alone, each having its own Mersenne Twister.
    So the stream is the same for any number of loader workers, and no two workers or ranks share a draw.
    """

    def __init__(
        self,
        slides: Iterable[str | Path | Source],
        size: int | tuple[int, int] = 256,
        *,
        epoch_size: int = 1000,
        min_score: float = 0.5,
        seed: int = 0,
        level: int = 0,
        um_per_px: float | None = None,
        slide_um_per_px: float | None = None,
        classes: Classes | None = None,
        weights: Mapping[str, float] | None = None,
        masks: bool = False,
        annotations: str | Path | None = None,
        qupath_origin: bool = True,
        exclude_glass: bool = True,
        background: bool = False,
        off_centre: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self.size = (size, size) if isinstance(size, int) else size
        if min(self.size) < 1 or epoch_size < 0 or not 0 <= min_score <= 1:
            raise BadSettings("size must be positive, epoch_size not negative, and min_score from 0 to 1")
        self.epoch_size = epoch_size
        self.min_score = min_score
        self.seed = seed
        self.off_centre = off_centre
        self.rank = int(os.environ.get("RANK", 0)) if rank is None else rank
        self.world_size = int(os.environ.get("WORLD_SIZE", 1)) if world_size is None else world_size
        self._epoch = SharedEpoch()

        class_list = None if classes is None else ClassList(classes)
        reader = AnnotationReader(Path(annotations) if annotations else None, qupath_origin)
        scale = Scale(level, um_per_px, slide_um_per_px)
        self._sources = _opened(list(slides), SourceOpener(scale, reader, class_list, exclude_glass, background))
        self.skipped = [message for source in self._sources for message in source.skipped]
        """A message for each annotation that cannot give a patch."""
        present = sorted({area.label for source in self._sources for area in source.areas})
        by_class = _listed_weights(class_list.names, present, weights) if class_list else _weights(present, weights)
        self.classes = list(by_class)
        """What `class_index` and the masks' values index."""
        self._weights = list(by_class.values())
        try:
            self._choices = self._all_choices(present)
        finally:  # what was skipped may be why there is nothing to draw from
            _log_skipped(self.skipped)
        self._painters = [MaskPainter(source, self.classes) for source in self._sources if masks]

    @property
    def epoch(self) -> int:
        return self._epoch.cell.value

    def set_epoch(self, epoch: int) -> None:
        self._epoch.cell.value = epoch

    def __len__(self) -> int:
        return self.epoch_size

    def __iter__(self) -> Iterator[Patch | MaskedPatch]:
        return map(self.__getitem__, range(self.epoch_size))

    def __getitem__(self, index: int) -> Patch | MaskedPatch:
        number = range(self.epoch_size)[index] * self.world_size + self.rank
        rng = Random(f"{self.seed} {self.epoch} {number}")
        (class_index,) = rng.choices(range(len(self.classes)), self._weights)
        source_index, choices = rng.choice(self._choices[class_index])
        area, known_good = rng.choice(choices)
        source = self._sources[source_index]
        x, y, score = self._search(rng, source, area) or known_good
        patch = Patch(source.slide.read(x, y, *self.size), area.label, class_index, source.slide.name, x, y, score)
        if not self._painters:
            return patch
        box = _box(x, y, source.slide.span(self.size))
        return MaskedPatch(*patch, self._painters[source_index].mask(box, self.size))

    def _all_choices(self, present: Sequence[str]) -> list[list[_SlideChoices]]:
        if not any(self._weights):
            raise BadSettings(
                "nothing to draw from: the slides need an annotation or tissue, of a class with a weight above 0; "
                f"they have: {', '.join(present) or 'none'}"
            )
        weighted = zip(self.classes, self._weights, strict=True)
        return [self._choices_of(label) if weight else [] for label, weight in weighted]

    def _choices_of(self, label: str) -> list[_SlideChoices]:
        found = []
        for source_index, source in enumerate(self._sources):
            choices = [self._probe(source, area) for area in source.areas if area.label == label]
            if usable := [choice for choice in choices if choice]:
                found.append(_SlideChoices(source_index, usable))
        if not found:
            raise BadSettings(f"{self.skipped[-1]}, and nor does any other of that class: lower the score or the size")
        return found

    def _probe(self, source: Source, area: Area) -> _Choice | None:
        least_px2 = (self.min_score - _ROUNDING) * math.prod(source.slide.span(self.size))
        if area.size_px2 >= least_px2:
            position = self._search(Random(0), source, area)
            position = position or self._position(source, area, area.deepest_point(), _CENTRE)
            if position:
                return _Choice(area, position)
        width, height = self.size
        patch = f"{width} x {height} patch{' on tissue' if source.tissue else ''}"
        self.skipped.append(f"{describe(source.slide, area)} gives no {patch} with a score of {self.min_score}")
        return None

    def _search(self, rng: Random, source: Source, area: Area) -> _Position | None:
        for _ in range(_TRIES):
            anchor = (rng.random(), rng.random()) if self.off_centre else _CENTRE
            if position := self._position(source, area, area.draw_point(rng), anchor):
                return position
        return None

    def _position(self, source: Source, area: Area, point: Point, anchor: Point) -> _Position | None:
        """The patch that has the point at `anchor`, a share of its width and height; if that patch is acceptable."""
        slide = source.slide
        if not (0 <= point[0] <= slide.size[0] and 0 <= point[1] <= slide.size[1]):
            return None
        if source.tissue and not source.tissue.holds(point):
            return None
        span = slide.span(self.size)
        x, y = slide.corner_near((point[0] - anchor[0] * span[0], point[1] - anchor[1] * span[1]), span)
        score = area.share_of(_box(x, y, span))
        if score < self.min_score - _ROUNDING:
            return None
        return _Position(x, y, max(score, self.min_score))


def _box(x: int, y: int, span: Point) -> Box:
    return x, y, x + span[0], y + span[1]


def _opened(slides: Sequence[str | Path | Source], opener: SourceOpener) -> list[Source]:
    from_files = iter(opener.open([Path(slide) for slide in slides if not isinstance(slide, Source)]))
    return [slide if isinstance(slide, Source) else next(from_files) for slide in slides]


def _weights(present: Sequence[str], weights: Mapping[str, float] | None) -> dict[str, float]:
    """With no fixed list, the classes are those that are drawn, in alphabetical order."""
    if weights is None:
        return dict.fromkeys(present, 1.0)
    _check_weights(weights, present, "no slide has the class {!r}; they have: {}")
    return {label: weights[label] for label in present if weights.get(label)}


def _listed_weights(
    listed: Sequence[str], present: Sequence[str], weights: Mapping[str, float] | None
) -> dict[str, float]:
    """Every class of a fixed list keeps its place, whether or not it is drawn."""
    weights = dict.fromkeys(listed, 1.0) if weights is None else weights
    _check_weights(weights, listed, "the weight's class {!r} is not among the classes: {}")
    if absent := [name for name in listed if weights.get(name) and name not in present]:
        log.warning("no slide has these classes: %s", ", ".join(absent))
    if unlisted := [label for label in present if label not in listed]:
        log.warning("these labels are in no class, and are not drawn: %s", ", ".join(unlisted))
    return {name: weights.get(name, 0) if name in present else 0 for name in listed}


def _check_weights(weights: Mapping[str, float], known: Sequence[str], unknown_message: str) -> None:
    if unknown := set(weights) - set(known):
        raise BadSettings(unknown_message.format(min(unknown), ", ".join(known)))
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise BadSettings("a weight must be a number, and not below 0")


def _log_skipped(messages: Sequence[str]) -> None:
    for message in messages[:_SKIPS_LOGGED]:
        log.warning("%s", message)
    if len(messages) > _SKIPS_LOGGED:
        log.warning("%d more annotations are skipped", len(messages) - _SKIPS_LOGGED)
