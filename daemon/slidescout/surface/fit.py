"""From the heights measured at a plan's focus points to a height for every tile.

The surface is a Gaussian process: the slide's tilt and bow, which all pieces share, plus each piece's own level and
warp. One point gives a constant, points in a row a line, three a plane, and more a smooth surface.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint, Plan, Region
from slidescout.data.surface import Height, PieceFit, RegionHeights, Rejected, Surface
from slidescout.errors import BadRequest, TooLarge
from slidescout.imaging.types import Array
from slidescout.limits import MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS

_MATCH_UM = 50  # a stage reports where it came to rest, not where it was sent
_OFF_PLANE_UM = 40  # more than a slide bows, and far less than a coverslip's 170 um
_SNUG_UM = 10  # a plane is judged by the points this close, or a steep one could take in a far outlier
_STEEPEST = 0.015  # a slide in its holder tilts by less than 15 um per mm
_SURPRISE = (10, 5)  # a lesser outlier misses the other points' surface by so many um, and so many standard deviations
_FEW_POINTS, _MOST_TRIALS = 8, 200  # with few points every plane through them is tried, else a sample
# The surface's parts: the standard deviation in um, and the length in mm over which each varies.
_TILT, _BOW, _LEVEL, _WARP, _NOISE = 100.0, (5.0, 14.0), 3.0, (1.5, 5.0), 0.25
_LINE_WIDTH_UM = 150


class _Sites(NamedTuple):
    mm: Array
    """Positions as complex numbers, in millimetres from the middle of the measured points."""
    piece: Array

    def at(self, index: Array | slice) -> "_Sites":
        return _Sites(self.mm[index], self.piece[index])


def fit_surface(plan: Plan, heights: Sequence[Height], coverslip_side: str = "higher") -> Surface:
    tiles = sum(len(region.tiles_um) for region in plan.regions)
    if len(heights) > MAX_FOCUS_POINTS or tiles * len(heights) > MAX_SURFACE_PAIRS:
        raise TooLarge(
            f"the limits are {MAX_FOCUS_POINTS:,} heights, and {MAX_SURFACE_PAIRS:,} for heights times tiles"
        )
    if any(len(region.tile_pieces) != len(region.tiles_um) for region in plan.regions):
        raise BadRequest("plan: tile_pieces does not match tiles_um; send the plan as it came")
    known = [point for region in plan.regions for point in (*region.focus_points, *region.spare_focus_points)]
    places = np.array([complex(point.x_um, point.y_um) for point in known])
    # A point that was measured again has only its last height.
    measured = {_match(height, places): height.z_um for height in heights}
    found = np.array([index for index, z_um in measured.items() if z_um is not None], int)
    z = np.array([measured[index] for index in found], float)
    middle = places[found].mean() if len(found) else 0
    sites = _Sites((places[found] - middle) / 1000, np.array([known[index].piece for index in found], int))

    good = _on_a_plane(sites.mm, z if coverslip_side == "higher" else -z)
    good[good] = _unsurprising(sites.at(good), z[good])
    sites, z = sites.at(good), z[good]
    bad = sorted(set(measured) - set(found[good].tolist()))
    weights = np.linalg.solve(_covariance(sites), z - z.mean()) if len(z) else z

    def heights_of(region: Region) -> RegionHeights:
        if not len(z):
            return RegionHeights(id=region.id, z_um=None)
        wanted = _tile_sites(region, middle, sites)
        parts = [
            _kernel(wanted.at(slice(start, start + 512)), sites) @ weights for start in range(0, len(wanted.mm), 512)
        ]
        return RegionHeights(id=region.id, z_um=(np.concatenate([*parts, []]) + z.mean()).round(3).tolist())

    shown = sorted(
        {piece for region in plan.regions for piece in region.tile_pieces if piece is not None}
        | {p.piece for p in known}
    )
    return Surface(
        regions=[heights_of(region) for region in plan.regions],
        pieces=[_describe(piece, sites.mm[sites.piece == piece]) for piece in shown],
        rejected=[
            Rejected(x_um=known[i].x_um, y_um=known[i].y_um, reason="failed" if measured[i] is None else "outlier")
            for i in bad
        ],
        measure_instead=_spares(plan, [known[index] for index in bad], {known[index] for index in measured}),
    )


def _match(height: Height, places: Array) -> int:
    distances = np.abs(places - complex(height.x_um, height.y_um))
    if distances.min(initial=np.inf) > _MATCH_UM:
        raise BadRequest(f"heights: the plan has no focus point or spare at x {height.x_um:g}, y {height.y_um:g} um")
    return int(distances.argmin())


def _on_a_plane(mm: Array, z: Array) -> Array:
    """The points near the plausible plane that suits them best. Autofocus errs upwards, on to the coverslip,
    so points below a plane count against it far more than points above."""
    if not len(z):
        return np.zeros(0, bool)
    rng, design = np.random.default_rng(0), np.column_stack([mm.real, mm.imag])
    if len(z) <= _FEW_POINTS:
        trials = [list(group) for size in (1, 2, 3) for group in combinations(range(len(z)), size)]
    else:
        trials = [[int(z.argsort()[len(z) // 2])], *rng.integers(len(z), size=(_MOST_TRIALS, 3)).tolist()]
    best_score, best = -np.inf, np.ones(len(z), bool)
    for first, *others in trials:
        slope = np.linalg.lstsq(design[others] - design[first], z[others] - z[first], rcond=0.02)[0]
        misses = z - z[first] - (design - design[first]) @ slope
        steepness = float(np.hypot(*slope)) / 1000 / _STEEPEST
        close = np.abs(misses) <= _OFF_PLANE_UM
        score = (1 / (1 + (misses / _SNUG_UM) ** 2)).sum() - 1.5 * (misses < -_OFF_PLANE_UM).sum() - 2 * steepness**2
        if steepness <= 1 and score > best_score:
            best_score, best = score, close
            if len(z) > _FEW_POINTS and np.abs(misses).max() <= _SNUG_UM:
                break
    return best


def _unsurprising(sites: _Sites, z: Array) -> Array:
    """Drop, worst first, the points that the others' surface misses by far: a fold, or dust under the coverslip."""
    good = np.ones(len(z), bool)
    if len(z) < 5:
        return good
    precision = np.linalg.inv(_covariance(sites))
    while good.sum() >= 5:
        certainty = np.where(good, np.diag(precision), 1)
        misses = np.abs(precision @ (z - z[good].mean())) / certainty * good  # each point's leave-one-out error
        surprise = misses * np.sqrt(certainty) * (misses > _SURPRISE[0])
        worst = int(surprise.argmax())
        if surprise[worst] <= _SURPRISE[1] or good.sum() <= 0.75 * len(z):
            break
        good[worst] = False
        precision = precision - np.outer(precision[worst], precision[worst]) / precision[worst, worst]
    return good


def _kernel(a: _Sites, b: _Sites) -> Array:
    squared = np.abs(a.mm[:, None] - b.mm) ** 2
    shared = _TILT**2 * (100 + (a.mm[:, None] * b.mm.conj()).real) + _BOW[0] ** 2 * np.exp(
        -squared / (2 * _BOW[1] ** 2)
    )
    own = _LEVEL**2 + _WARP[0] ** 2 * np.exp(-squared / (2 * _WARP[1] ** 2))
    return np.asarray(shared + own * (a.piece[:, None] == b.piece))


def _covariance(sites: _Sites) -> Array:
    return np.asarray(_kernel(sites, sites) + _NOISE**2 * np.eye(len(sites.mm)))


def _tile_sites(region: Region, middle: complex, measured: _Sites) -> _Sites:
    """A tile of the margin, which shows no piece, goes with the nearest measured point."""
    mm = (np.reshape(region.tiles_um, (-1, 2)) @ (1, 1j) - middle) / 1000
    pieces = [
        measured.piece[np.abs(measured.mm - at).argmin()] if piece is None else piece
        for at, piece in zip(mm, region.tile_pieces, strict=True)
    ]
    return _Sites(mm, np.array(pieces))


def _describe(piece: int, mm: Array) -> PieceFit:
    if len(mm) < 2:
        return PieceFit(piece=piece, points=len(mm), model="constant" if len(mm) else "borrowed")
    centred = mm - mm.mean()
    width_um = (
        1000 * np.linalg.svd(np.column_stack([centred.real, centred.imag]), compute_uv=False)[-1] / np.sqrt(len(mm))
    )
    return PieceFit(
        piece=piece,
        points=len(mm),
        model="line" if width_um < _LINE_WIDTH_UM else "plane" if len(mm) == 3 else "smooth",
    )


def _spares(plan: Plan, rejected: list[FocusPoint], measured: set[FocusPoint]) -> list[FocusPoint]:
    """For each rejected point the nearest spare on its piece, unless that has been measured too."""
    spares = defaultdict(list)
    for spare in (spare for region in plan.regions for spare in region.spare_focus_points):
        spares[spare.piece].append(spare)

    def nearest(point: FocusPoint) -> FocusPoint:
        others = (spare for spare in spares[point.piece] if spare != point)
        return min(
            others, key=lambda spare: abs(complex(spare.x_um - point.x_um, spare.y_um - point.y_um)), default=point
        )

    return [spare for spare in dict.fromkeys(map(nearest, rejected)) if spare not in measured]
