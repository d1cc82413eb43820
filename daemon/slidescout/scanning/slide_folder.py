"""One slide's scan on disk. Every file is whole or absent, so a run that is killed can be taken up again."""

import uuid
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from slidescout.data.plan import Plan
from slidescout.data.record import Record, validated
from slidescout.data.surface import Surface
from slidescout.files.encode import encode_png
from slidescout.files.text import read_json
from slidescout.files.write import PARTIAL_PREFIX, write_whole
from slidescout.imaging.types import Array
from slidescout.scanning.fingerprint import Fingerprint
from slidescout.scanning.result import ScanResult
from slidescout.scanning.stitching_files import TileFile, TileFormat, ome_companion, ome_tiff, tile_configuration
from slidescout.scanning.tiles import Tile, TileImage, tiles_of

_PLAN = "plan.json"
_OVERLAY = "overlay.jpg"
_FINGERPRINT = "fingerprint.json"
_SURFACE = "surface.json"
_BLANK = "blank.png"
_RESULT = "result.json"
_TILE_CONFIGURATION = "TileConfiguration.txt"
_COMPANION = "tiles.companion.ome"
_TILE = "tile_{:06}.ome.tif"
_ANY_TILE = "tile_*.ome.tif"

_WRITERS = 2  # compress and write while the stage moves on
_MOST_UNWRITTEN = 8

R = TypeVar("R", bound=Record)


class SlideFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def has_tiles(self) -> bool:
        return any(self.path.glob(_ANY_TILE))

    def plan(self) -> Plan:
        return self._read(Plan, _PLAN)

    def fingerprint(self) -> Fingerprint:
        return self._read(Fingerprint, _FINGERPRINT)

    def finished_result(self) -> ScanResult | None:
        """If the scan ended, and every tile of its plan is here."""
        if not (self.path / _RESULT).exists():
            return None
        is_whole = all(_tile_path(self.path, tile).exists() for tile in tiles_of(self.plan()))
        return self._read(ScanResult, _RESULT) if is_whole else None

    def begin(self, plan: Plan, overlay: bytes, fingerprint: Fingerprint) -> None:
        """Replaces an earlier attempt that took no tile."""
        self.path.mkdir(parents=True, exist_ok=True)
        for name in (_RESULT, _SURFACE, _BLANK, _TILE_CONFIGURATION, _COMPANION):
            (self.path / name).unlink(missing_ok=True)
        write_whole(self.path / _OVERLAY, overlay)
        write_whole(self.path / _FINGERPRINT, fingerprint.model_dump_json().encode())
        write_whole(self.path / _PLAN, plan.to_json())

    def finish(self, plan: Plan, result: ScanResult) -> None:
        """The result comes last: once it is there, so is the rest."""
        paths = {tile: _tile_path(self.path, tile) for tile in tiles_of(plan)}
        files = {path.name: _tile_file(plan, tile) for tile, path in paths.items() if path.exists()}
        if files:
            tile_format = TileFormat.of_file(self.path / next(iter(files)))
            write_whole(self.path / _TILE_CONFIGURATION, tile_configuration(files, tile_format, plan.field_um))
            write_whole(self.path / _COMPANION, ome_companion(files, tile_format, plan.field_um))
        write_whole(self.path / _RESULT, result.model_dump_json(indent=1).encode())

    def _read(self, kind: type[R], name: str) -> R:
        path = self.path / name
        return validated(kind, read_json(path), path)


class TileWriter:
    """The `TileStore` of a folder. Its `with` block ends once every tile is on the disk."""

    def __init__(self, folder: SlideFolder, plan: Plan) -> None:
        self._path = folder.path
        self._plan = plan
        self._pool = ThreadPoolExecutor(_WRITERS)
        self._unwritten: deque[Future[None]] = deque()

    def __enter__(self) -> Self:
        (self._path / _RESULT).unlink(missing_ok=True)
        for half_written in self._path.glob(f"{PARTIAL_PREFIX}*"):
            half_written.unlink()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self._wait_until_unwritten(0)

    def has(self, tile: Tile) -> bool:
        return _tile_path(self._path, tile).exists()

    def start(self, surface: Surface, blank: Array | None) -> None:
        write_whole(self._path / _SURFACE, surface.model_dump_json().encode())
        if blank is not None:
            write_whole(self._path / _BLANK, encode_png(blank))

    def put(self, tile: Tile, image: TileImage) -> None:
        pixels = image.pixels.copy()
        self._unwritten.append(self._pool.submit(self._write, tile, image.z_um, pixels))
        self._wait_until_unwritten(_MOST_UNWRITTEN)

    def _write(self, tile: Tile, z_um: float, image: Array) -> None:
        content = ome_tiff(image, _tile_file(self._plan, tile), z_um, self._plan.field_um)
        write_whole(_tile_path(self._path, tile), content)

    def _wait_until_unwritten(self, count: int) -> None:
        """Raises what a write met, such as a full disk."""
        while len(self._unwritten) > count:
            self._unwritten.popleft().result()


def _tile_path(folder: Path, tile: Tile) -> Path:
    return folder / _TILE.format(tile.number)


def _tile_file(plan: Plan, tile: Tile) -> TileFile:
    """Its UUID is the same in every run of one plan."""
    name = f"{plan.hashes.image} {plan.hashes.settings} {tile.number}"
    return TileFile(uuid.uuid5(uuid.NAMESPACE_OID, name), (tile.x_um, tile.y_um))
