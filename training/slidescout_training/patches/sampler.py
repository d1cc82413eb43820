"""Draw a class, a slide, an annotation and a position, until the patch lies well enough inside."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from random import Random
from typing import NamedTuple

from slidescout.data import Point
from slidescout.errors import BadSettings
from slidescout.imaging import Array
from slidescout_training.patches.areas import Area
from slidescout_training.patches.sources import Source, open_source

log = logging.getLogger(__name__)

_TRIES = 300
_ROUNDING = 1e-9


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


class _Position(NamedTuple):
    x: int
    y: int
    score: float


class _Choice(NamedTuple):
    area: Area
    known_good: _Position
    """Taken when chance fails, so that no draw can go on for ever."""


class PatchSampler:
    """A map-style dataset of `epoch_size` patches for each rank.

    Patch `i` depends on the seed, the epoch, the rank and `i` alone, each having its own Mersenne Twister.
    So the stream is the same for any number of loader workers, and no two workers or ranks share a draw.
    `rank` and `world_size` default to torchrun's. With `off_centre` the drawn point may lie anywhere in the patch.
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
        weights: Mapping[str, float] | None = None,
        exclude_glass: bool = True,
        background: bool = False,
        off_centre: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self.size = (size, size) if isinstance(size, int) else size
        if min(self.size) < 1 or epoch_size < 0 or level < 0 or not 0 <= min_score <= 1:
            raise BadSettings("size must be positive, epoch_size and level not negative, and min_score from 0 to 1")
        self.epoch_size = epoch_size
        self.min_score = min_score
        self.seed = seed
        self.off_centre = off_centre
        self.rank = int(os.environ.get("RANK", 0)) if rank is None else rank
        self.world_size = int(os.environ.get("WORLD_SIZE", 1)) if world_size is None else world_size
        self.epoch = 0
        self.skipped: list[str] = []
        """A message for each annotation that cannot give a patch."""
        sources = [
            s if isinstance(s, Source) else open_source(Path(s), level, exclude_glass, background) for s in slides
        ]
        present = sorted({area.label for source in sources for area in source.areas})
        weights = dict.fromkeys(present, 1.0) if weights is None else weights
        if missing := set(weights) - set(present):
            raise BadSettings(f"no slide has the class {min(missing)!r}; they have: {', '.join(present)}")
        if not any(weights.values()) or min(weights.values()) < 0:
            raise BadSettings(
                "nothing to draw from: the slides need an annotation or tissue, of a class with a weight above 0"
            )
        self.classes = sorted(label for label, weight in weights.items() if weight)
        self._weights = [weights[label] for label in self.classes]
        self._choices = [self._choices_of(label, sources) for label in self.classes]
        for message in self.skipped:
            log.warning("%s", message)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.epoch_size

    def __iter__(self) -> Iterator[Patch]:
        return map(self.__getitem__, range(self.epoch_size))

    def __getitem__(self, index: int) -> Patch:
        rng = Random(f"{self.seed} {self.epoch} {range(self.epoch_size)[index] * self.world_size + self.rank}")
        (class_index,) = rng.choices(range(len(self.classes)), self._weights)
        source, choices = rng.choice(self._choices[class_index])
        area, known_good = rng.choice(choices)
        position = self._search(rng, source, area) or known_good
        image = source.slide.read(position.x, position.y, *self.size)
        return Patch(image, area.label, class_index, source.slide.name, *position)

    def _choices_of(self, label: str, sources: list[Source]) -> list[tuple[Source, list[_Choice]]]:
        found = []
        for source in sources:
            choices = [self._probe(source, area) for area in source.areas if area.label == label]
            if usable := [choice for choice in choices if choice]:
                found.append((source, usable))
        if not found:
            raise BadSettings(f"{self.skipped[-1]}, and nor does any other of that class: lower the score or the size")
        return found

    def _probe(self, source: Source, area: Area) -> _Choice | None:
        rng = Random(0)
        if position := self._search(rng, source, area) or self._position(
            source, area, area.deepest_point(), (0.5, 0.5)
        ):
            return _Choice(area, position)
        x, y = area.deepest_point()
        where = "on tissue " if source.tissue else ""
        self.skipped.append(
            f"{source.slide.name}: the {area.label!r} annotation at x {x:.0f}, y {y:.0f} gives no "
            f"{self.size[0]} x {self.size[1]} patch {where}with a score of {self.min_score}"
        )
        return None

    def _search(self, rng: Random, source: Source, area: Area) -> _Position | None:
        for _ in range(_TRIES):
            anchor = (rng.random(), rng.random()) if self.off_centre else (0.5, 0.5)
            if position := self._position(source, area, area.draw_point(rng), anchor):
                return position
        return None

    def _position(self, source: Source, area: Area, point: Point, anchor: Point) -> _Position | None:
        """The patch round a point, moved inside the slide, if it is acceptable."""
        slide = source.slide
        if not (0 <= point[0] <= slide.size[0] and 0 <= point[1] <= slide.size[1]):
            return None
        if source.tissue and not source.tissue.holds(point):
            return None
        width = self.size[0] * slide.downsample
        height = self.size[1] * slide.downsample
        x = max(0, min(round(point[0] - anchor[0] * width), int(slide.size[0] - width)))
        y = max(0, min(round(point[1] - anchor[1] * height), int(slide.size[1] - height)))
        score = area.share_of((x, y, x + width, y + height))
        return _Position(x, y, max(score, self.min_score)) if score >= self.min_score - _ROUNDING else None
