"""Fit the map from preview pixels to stage micrometres."""

import re
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from slidescout.arrays import Array, transform
from slidescout.config import Calibration
from slidescout.errors import BadSettings
from slidescout.files import write_whole
from slidescout.schema import read_table, read_text, read_yaml, validated

COLUMNS = ("x_px", "y_px", "x_um", "y_um")
_LEAST_SPREAD_PX = 10  # across the best line through the points; below it one pixel's error turns the map by degrees
_TOLERANCE_PX = 4  # more than anyone misses a mark by


class Fit(NamedTuple):
    calibration: Calibration
    residuals_um: dict[int, float]
    """By the point's line in the file."""


def read_points(path: Path) -> dict[int, list[float]]:
    """x_px, y_px, x_um and y_um by line number."""
    rows = read_table(path, COLUMNS)
    cells = [row[column] for row in rows.values() for column in COLUMNS]
    # "12,500" is 12.5 or 12500. It is a decimal comma only if some other number can be read no other way.
    decimal_comma = any("," in cell and not re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell) for cell in cells)

    def number(line: int, column: str) -> float:
        cell = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", rows[line][column]).replace("\N{MINUS SIGN}", "-")
        mark = "," if decimal_comma else r"\."
        if not re.fullmatch(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d\d?)?", cell):
            advice = "write plain numbers, with one kind of decimal mark and no thousands separator"
            raise BadSettings(f"{path}, line {line}: {column} is {cell!r}; {advice}")
        return float(cell.replace(",", "."))

    return {line: [number(line, column) for column in COLUMNS] for line in rows}


def fit_calibration(points: dict[int, list[float]], image_size: tuple[int, int]) -> Fit:
    """Least squares, with any rotation, mirror or shear."""
    if len(points) < 3:
        raise BadSettings(f"a calibration needs at least 3 points, and 4 to check itself; there are {len(points)}")
    lines, values = np.array(list(points)), np.array(list(points.values()))
    px, um = values[:, :2], values[:, 2:]
    if (outside := ((px < -0.5) | (px > np.subtract(image_size, 0.5))).any(axis=1)).any():
        raise BadSettings(f"{_name(lines[outside])}: outside the {image_size[0]} x {image_size[1]} image")
    if _spread(px) < _LEAST_SPREAD_PX:
        raise BadSettings(f"{_name(lines)}: collinear in the image; add a point well off that line")
    affine, residuals = _solve(px, um)
    if residuals.max() > _TOLERANCE_PX * _scale(affine) and _spread(um) > 1:
        raise BadSettings(_contradiction(lines, px, um))
    if _spread(um) < 0.05 * _spread(px) * np.linalg.norm(affine[:, :2]):
        raise BadSettings(f"{_name(lines)}: collinear on the stage but not in the image; check x_um and y_um")
    settings = {
        "px_to_um": affine.round(8).tolist(),
        "image_size": image_size,
        "residual_um": round(residuals.max(), 1),
    }
    return Fit(validated(Calibration, settings, _name(lines)), dict(zip(points, residuals.tolist(), strict=True)))


def _solve(px: Array, um: Array) -> tuple[Array, Array]:
    affine = np.linalg.lstsq(np.column_stack([px, np.ones(len(px))]), um)[0].T
    return affine, np.linalg.norm(transform(affine, px) - um, axis=1)


def _scale(affine: Array) -> float:
    return float(np.sqrt(abs(np.linalg.det(affine[:, :2]))))


def _spread(points: Array) -> float:
    return float(np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[-1] / np.sqrt(len(points)))


def _contradiction(lines: Array, px: Array, um: Array) -> str:
    """Name the points outside the largest group that agrees with itself."""
    groups = set()
    for triple in map(list, islice(combinations(range(len(px)), 3), 5000)):
        if _spread(px[triple]) >= _LEAST_SPREAD_PX:
            affine, _ = _solve(px[triple], um[triple])
            groups.add(tuple(np.linalg.norm(transform(affine, px) - um, axis=1) <= _TOLERANCE_PX * _scale(affine)))
    most = max(map(sum, groups), default=0)
    largest = [group for group in groups if sum(group) == most]
    trusted = np.all(largest, axis=0) if 3 < most < len(px) else np.zeros(len(px), bool)  # any three points agree
    if len(largest) > 1 or not trusted.any():
        return f"{_name(lines[~trusted])}: they contradict each other; check them, or add more to show which is wrong"
    misses = np.linalg.norm(transform(_solve(px[trusted], um[trusted])[0], px) - um, axis=1)[~trusted]
    return f"{_name(lines[~trusted])}: contradicted by the other points, by up to {misses.max():.0f} um; measure again"


def _name(lines: Array) -> str:
    return f"the point{'s on lines' if len(lines) > 1 else ' on line'} {', '.join(map(str, lines))}"


def save_calibration(calibration: Calibration, path: Path) -> None:
    """Set the `calibration` key of a settings file, and leave the rest as it was typed."""
    text, settings = (read_text(path), read_yaml(path)) if path.exists() else ("", {})
    section = {"calibration": calibration.model_dump(mode="json")}
    block = yaml.safe_dump(section, default_flow_style=None, sort_keys=False)
    rest = re.sub(r"^calibration:.*\n?(?:[ \t].*\n?)*", "", text, flags=re.MULTILINE).rstrip()
    text = f"{rest}\n\n{block}".lstrip("\n")
    try:
        kept = yaml.safe_load(text) == settings | section
    except yaml.YAMLError:
        kept = False
    if not kept:
        raise BadSettings(f"{path} is laid out so that its calibration cannot be replaced: give --out a new file")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path.resolve(), text.encode())
