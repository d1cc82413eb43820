"""Write a scan and its macro as a whole-slide file that OpenSlide opens, in the manner of one maker or another."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from tifffile import FILETYPE, TiffWriter

from slidescout.files import encode_jpeg
from slidescout.imaging import Mask, Rgb, Size, dilate, glass_colour, pieces_of, rescale, scaled_size, size_of

_TILE_PX = 64
_LEVEL_FACTOR = 2
_THUMBNAIL_PX = 1024
_WHITE = 255
_JPEG: dict[str, Any] = {"compression": "jpeg", "photometric": "rgb", "metadata": None}
_LEICA_NAMESPACE = "http://www.leica-microsystems.com/scn/2010/10/01"
_REGION_GAP_UM = 2000


class Scan(NamedTuple):
    """Both pictures span the whole slide. A file holds the box round what was scanned."""

    rgb: Rgb
    scanned: Mask
    um_per_px: float

    def cropped(self) -> "Scan":
        x, y, width, height = cv2.boundingRect(self.scanned.view(np.uint8))
        window = np.s_[y : y + height, x : x + width]
        return Scan(self.rgb[window], self.scanned[window], self.um_per_px)

    def filled(self, colour: Any) -> Rgb:
        return np.where(self.scanned[..., None], self.rgb, np.asarray(colour, np.uint8))

    def smaller(self) -> "Scan":
        """The next level. Only what was wholly skipped stays so; the rest of it turns white."""
        size = scaled_size(self.rgb, 1 / _LEVEL_FACTOR)
        scanned = rescale(self.scanned * np.uint8(255), size) > 0
        return Scan(rescale(self.filled(_WHITE), size), scanned, self.um_per_px * _LEVEL_FACTOR)

    def glass_filled(self) -> Rgb:
        return self.filled(glass_colour(self.rgb))


def write_aperio(path: Path, scan: Scan, macro: Rgb) -> None:
    """Skipped tiles are stored, in the glass's colour. The scan's corner is stated, from the slide's bottom left."""
    x, y, _, _ = cv2.boundingRect(scan.scanned.view(np.uint8))
    left_mm = x * scan.um_per_px / 1000
    top_mm = (scan.rgb.shape[0] - y) * scan.um_per_px / 1000
    maker = "Aperio Image Library\n"
    keys = f"{maker}scan|MPP = {scan.um_per_px}|Left = {left_mm:.3f}|Top = {top_mm:.3f}"
    rgb = scan.cropped().glass_filled()
    thumbnail = rescale(rgb, scaled_size(rgb, min(1, _THUMBNAIL_PX / max(size_of(rgb)))))
    tiled: dict[str, Any] = {"tile": (_TILE_PX, _TILE_PX), **_JPEG}
    with TiffWriter(path) as writer:
        writer.write(rgb, description=keys, **tiled)
        writer.write(thumbnail, description=keys, **_JPEG)
        writer.write(rescale(rgb, scaled_size(rgb, 1 / _LEVEL_FACTOR)), description=maker, **tiled)
        writer.write(macro, description=f"{maker}macro", subfiletype=FILETYPE.MACRO | FILETYPE.REDUCEDIMAGE, **_JPEG)


def write_hamamatsu(path: Path, scan: Scan, macro: Rgb) -> None:
    """One JPEG stream, white where it was skipped. The scan's middle is stated, from the slide's."""
    x, y, width, height = cv2.boundingRect(scan.scanned.view(np.uint8))
    offset_px = np.array([x + width / 2, y + height / 2]) - np.divide(size_of(scan.rgb), 2)
    x_nm, y_nm = (offset_px * scan.um_per_px * 1000).round().astype(int).tolist()
    with TiffWriter(path) as writer:
        for rgb, lens in ((scan.cropped().filled(_WHITE), 10 / scan.um_per_px), (macro, -1)):
            tags = [(65420, "I", 1, 1), (65421, "f", 1, lens), (65422, "i", 1, x_nm), (65423, "i", 1, y_nm)]
            tags.append((65424, "i", 1, 0))  # the focal plane
            writer.write(rgb, rowsperstrip=len(rgb), extratags=tags, **_resolution(scan), **_JPEG)  # type: ignore[arg-type]


def write_leica(path: Path, scan: Scan, macro: Rgb) -> None:
    """Each group of tiles is an image of its own, on a canvas that the macro spans."""
    nm_per_px = 1000 * scan.um_per_px

    def image(page: int, size_px: Size, box_px: tuple[int, int, int, int]) -> str:
        x_nm, y_nm, width_nm, height_nm = (round(side * nm_per_px) for side in box_px)
        size = f'sizeX="{size_px[0]}" sizeY="{size_px[1]}"'
        return (
            f'<image><pixels {size}><dimension {size} r="0" ifd="{page}"/></pixels>'
            f'<view sizeX="{width_nm}" sizeY="{height_nm}" offsetX="{x_nm}" offsetY="{y_nm}"/>'
            "<scanSettings><objectiveSettings><objective>20</objective></objectiveSettings><illuminationSettings>"
            "<illuminationSource>brightfield</illuminationSource></illuminationSettings></scanSettings></image>"
        )

    rgb = scan.glass_filled()
    pages = [macro]
    images = [image(0, size_of(macro), (0, 0, *size_of(rgb)))]
    for x, y, width, height in _region_boxes(scan):
        images.append(image(len(pages), (width, height), (x, y, width, height)))
        pages.append(rgb[y : y + height, x : x + width])
    width_nm, height_nm = (round(side * nm_per_px) for side in size_of(rgb))
    collection = f'<collection sizeX="{width_nm}" sizeY="{height_nm}">{"".join(images)}</collection>'
    xml = f'<?xml version="1.0"?><scn xmlns="{_LEICA_NAMESPACE}">{collection}</scn>'
    with TiffWriter(path, bigtiff=True) as writer:
        for page in pages:
            writer.write(page, description=xml, tile=(_TILE_PX, _TILE_PX), **_resolution(scan), **_JPEG)


def write_philips(path: Path, scan: Scan, macro: Rgb) -> None:
    """Skipped tiles have no bytes, and the scale is in the first page's XML."""
    spacing_mm = f'"{scan.um_per_px / 1000}" "{scan.um_per_px / 1000}"'
    spacing = f'<Attribute Name="DICOM_PIXEL_SPACING">{spacing_mm}</Attribute>'
    level = _philips_list("PIIM_PIXEL_DATA_REPRESENTATION_SEQUENCE", "PixelDataRepresentation", spacing)
    image = f'<Attribute Name="PIM_DP_IMAGE_TYPE">WSI</Attribute>{spacing}{level}'
    images = _philips_list("PIM_DP_SCANNED_IMAGES", "DPScannedImage", image)
    xml = f'<?xml version="1.0"?><DataObject ObjectType="DPUfsImport">{images}</DataObject>'
    with TiffWriter(path, bigtiff=True) as writer:
        _write_sparse(writer, scan.cropped(), description=xml, software="Philips DP v1.0")
        writer.write(macro, description="Macro", **_JPEG)


def write_generic(path: Path, scan: Scan, macro: Rgb) -> None:
    """A plain pyramid, in which skipped tiles have no bytes. Nothing says where the scan lies."""
    top = scan.cropped()
    with TiffWriter(path) as writer:
        _write_sparse(writer, top, **_resolution(top))
        _write_sparse(writer, top.smaller(), subfiletype=FILETYPE.REDUCEDIMAGE)
        writer.write(macro, description="macro", **_JPEG)


WRITERS: dict[str, Callable[[Path, Scan, Rgb], None]] = {
    ".svs": write_aperio,
    ".ndpi": write_hamamatsu,
    ".scn": write_leica,
    ".tiff": write_philips,
    ".tif": write_generic,
}
"""By the file's suffix."""


def _resolution(scan: Scan) -> dict[str, Any]:
    px_per_cm = 10_000 / scan.um_per_px
    return {"resolution": (px_per_cm, px_per_cm), "resolutionunit": "centimeter"}


def _philips_list(name: str, kind: str, content: str) -> str:
    return f'<Attribute Name="{name}"><Array><DataObject ObjectType="{kind}">{content}</DataObject></Array></Attribute>'


def _region_boxes(scan: Scan) -> Iterator[list[int]]:
    groups = pieces_of(dilate(scan.scanned, _REGION_GAP_UM / scan.um_per_px / 2))
    for index in range(len(groups.areas)):
        yield list(cv2.boundingRect((scan.scanned & (groups.labels == index + 1)).view(np.uint8)))


def _write_sparse(writer: TiffWriter, scan: Scan, **tags: Any) -> None:
    rgb = scan.filled(_WHITE)
    padded = cv2.copyMakeBorder(rgb, 0, _TILE_PX, 0, _TILE_PX, cv2.BORDER_REPLICATE)

    def tiles() -> Iterator[bytes]:
        for y in range(0, rgb.shape[0], _TILE_PX):
            for x in range(0, rgb.shape[1], _TILE_PX):
                window = np.s_[y : y + _TILE_PX, x : x + _TILE_PX]
                yield encode_jpeg(padded[window]) if scan.scanned[window].any() else b""

    writer.write(tiles(), shape=rgb.shape, dtype=np.uint8, tile=(_TILE_PX, _TILE_PX), **tags, **_JPEG)
