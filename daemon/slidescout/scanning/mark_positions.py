"""Drive to the printed target's marks, and measure where each is on the stage."""

import math
from collections.abc import Iterator, Mapping
from itertools import product

import cv2
import numpy as np

from slidescout.calibration.contradiction import LEAST_SPREAD_PX, POINTS_OF_AN_AFFINE
from slidescout.calibration.dots import find_dot
from slidescout.calibration.pixel_map import PixelMap
from slidescout.calibration.points import as_arrays, matched
from slidescout.calibration.target import CLEAR_MM, DOT_MM
from slidescout.data.record import Point
from slidescout.errors import BadSettings
from slidescout.imaging.geometry import distances, fit_affine, nearest, spread_across
from slidescout.imaging.resize import rescale
from slidescout.imaging.types import Points
from slidescout.planning.stage_limits import allowed
from slidescout.scanning.microscope import Microscope, MicroscopeError
from slidescout.scanning.within_limits import WithinLimits
from slidescout.settings.config import Config

_DOT_UM = 1000 * DOT_MM
_SMALLEST_FIELD_UM = 1.4 * _DOT_UM
_SEARCH_OVERLAP_UM = 1.2 * _DOT_UM
_SEARCH_UM = 1000 * CLEAR_MM - _DOT_UM  # further off, a printed digit could pass for the dot
_WORKING_UM_PER_PX = 4
_CENTRED_UM = 10  # so near the middle of the field, an error in field_um or the camera's angle does not matter
_MOST_CENTRING_MOVES = 5
_MOST_MISSES_AT_FIRST = 3


def measure_marks(
    microscope: Microscope, marks_px: Mapping[int, Point], config: Config, rough_um: Mapping[int, Point] | None = None
) -> Iterator[tuple[int, Point | None]]:
    """Each mark's number and stage position, or None for one that is out of reach or cannot be found.

    To know where to look, it needs the rough positions of three marks, or else the settings' calibration.
    """
    if min(config.scanner.field_um) < _SMALLEST_FIELD_UM:
        raise BadSettings(f"a mark needs a field of {_SMALLEST_FIELD_UM:.0f} um: use a weaker objective, as field_um")
    numbers = list(marks_px)
    expected_um = _first_guess(marks_px, rough_um or {}, config).to_um([marks_px[number] for number in numbers])
    finder = _DotFinder(WithinLimits(microscope, config), config)

    # A guess errs smoothly. So each mark is sought as far from its own as the nearest found one was.
    found: list[int] = []
    offsets_um = np.zeros_like(expected_um)
    misses = 0
    seeds = [index for index, number in enumerate(numbers) if number in (rough_um or {})]
    for index in _nearest_first(expected_um, start=seeds[0] if seeds else 0):
        neighbour = found[nearest(expected_um[found], expected_um[index])] if found else index
        guess_um = expected_um[index] + offsets_um[neighbour]
        place_um = finder.find_near(guess_um)
        if place_um is not None:
            found.append(index)
            offsets_um[index] = place_um - expected_um[index]
        elif finder.can_reach(guess_um):
            misses += 1
        if not found and misses == _MOST_MISSES_AT_FIRST:
            raise MicroscopeError(
                f"no dot shows within {_SEARCH_UM:.0f} um of where {misses} marks should be: "
                "check the lamp and the focus, and the rough positions or the calibration"
            )
        yield numbers[index], None if place_um is None else (float(place_um[0]), float(place_um[1]))


def _first_guess(marks_px: Mapping[int, Point], rough_um: Mapping[int, Point], config: Config) -> PixelMap:
    _, points_px, points_um = as_arrays(matched(marks_px, rough_um))
    if len(points_px) >= POINTS_OF_AN_AFFINE and spread_across(points_px) >= LEAST_SPREAD_PX:
        return PixelMap(fit_affine(points_px, points_um))
    if config.calibration:
        return PixelMap.of(config.calibration)
    raise BadSettings("with no calibration yet, first fill in x_um and y_um of three marks that are not on one line")


def _nearest_first(places_um: Points, start: int) -> Iterator[int]:
    """Always on to the nearest place that is left."""
    left = list(range(len(places_um)))
    index = start
    while True:
        yield index
        left.remove(index)
        if not left:
            return
        index = left[nearest(places_um[left], places_um[index])]


class _DotFinder:
    def __init__(self, microscope: Microscope, config: Config) -> None:
        self._microscope = microscope
        self._field_um = np.array(config.scanner.field_um)
        self._scanner = config.scanner
        self._has_seen_a_dot = False

    def can_reach(self, place_um: Points) -> bool:
        return bool(allowed(place_um[None], self._scanner)[0])

    def find_near(self, guess_um: Points) -> Points | None:
        dot_um = self._search(guess_um)
        if dot_um is None and not self._has_seen_a_dot and self._autofocus_at(guess_um):
            dot_um = self._search(guess_um)  # the objective may have been drawn back for the preview
        if dot_um is None:
            return None
        if not self._has_seen_a_dot:  # a blurred dot still has its centre where it was, so once is enough
            rim_um = dot_um + np.array([_DOT_UM / 2, 0])
            self._autofocus_at(rim_um)
        self._has_seen_a_dot = True
        return self._centred(dot_um)

    def _search(self, guess_um: Points) -> Points | None:
        sightings_um = (self._look_at(place_um) for place_um in self._search_pattern(guess_um))
        return next((dot_um for dot_um in sightings_um if dot_um is not None), None)

    def _search_pattern(self, guess_um: Points) -> Points:
        """Outwards from the guess, in steps so small that some field shows the whole dot."""
        step_um = self._field_um - _SEARCH_OVERLAP_UM
        columns, rows = (math.ceil(_SEARCH_UM / side_um) for side_um in step_um)
        steps = np.array(list(product(range(-columns, columns + 1), range(-rows, rows + 1))))
        places_um = guess_um + steps * step_um
        apart_um = distances(places_um, guess_um)
        return np.asarray(places_um[np.argsort(apart_um)][: np.count_nonzero(apart_um <= _SEARCH_UM)])

    def _centred(self, dot_um: Points) -> Points | None:
        for _ in range(_MOST_CENTRING_MOVES):
            if not self.can_reach(dot_um):
                return None
            again_um = self._look_at(dot_um)
            if again_um is None:
                break
            if math.dist(again_um, dot_um) <= _CENTRED_UM:
                return again_um
            dot_um = again_um
        raise MicroscopeError("moving to a dot does not centre it: check field_um, and which way the camera is turned")

    def _autofocus_at(self, place_um: Points) -> bool:
        """Gives whether it could be tried. With no safe range of heights, the user's own focus stays."""
        if self._scanner.z_travel_um is None or not self.can_reach(place_um):
            return False
        self._microscope.move_to(*place_um.tolist())
        self._microscope.autofocus()
        return True

    def _look_at(self, place_um: Points) -> Points | None:
        """The stage position of the dot that is in view there."""
        if not self.can_reach(place_um):
            return None
        self._microscope.move_to(*place_um.tolist())
        image = self._microscope.take_image()
        width, height = (self._field_um / _WORKING_UM_PER_PX).round().astype(int).tolist()
        small = rescale(image, (width, height))
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.ndim == 3 else small
        dot_px = find_dot(grey, _DOT_UM / _WORKING_UM_PER_PX)
        if dot_px is None:
            return None
        from_middle = (dot_px + 0.5) / (width, height) - 0.5
        return np.asarray(self._microscope.position_um() + from_middle * self._field_um)
