"""Tiles and their positions, as stitchers read them. Nothing here names a slide or a patient."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, tostring

import tifffile

from slidescout.data.record import Point
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array

_OME_NAMESPACE = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
_MICROMETRE = "\N{MICRO SIGN}m"
_UM_PER_CM = 10_000
_QUICKEST = {"level": 1}


class TileFormat(NamedTuple):
    width_px: int
    height_px: int
    channels: int
    sample_type: str

    @classmethod
    def of_file(cls, path: Path) -> Self:
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            return cls(page.imagewidth, page.imagelength, page.samplesperpixel, str(page.dtype))


class TileFile(NamedTuple):
    uuid: UUID
    """By which OME metadata in one file refers to another."""
    centre_um: Point


def ome_tiff(image: Array, file: TileFile, z_um: float | None, field_um: Point) -> bytes:
    """Losslessly compressed, with its pixel size and the stage position of its centre."""
    width_px, height_px = size_of(image)
    x_um_per_px = field_um[0] / width_px
    y_um_per_px = field_um[1] / height_px
    metadata = {
        "UUID": file.uuid.urn,
        "axes": "YXS" if image.ndim == 3 else "YX",
        "PhysicalSizeX": x_um_per_px,
        "PhysicalSizeY": y_um_per_px,
        "Plane": _position(file.centre_um, z_um),
    }
    stream = io.BytesIO()
    tifffile.imwrite(
        stream,
        image,
        photometric="rgb" if image.ndim == 3 else "minisblack",
        compression="zlib",
        compressionargs=_QUICKEST,
        predictor=True,
        resolution=(_UM_PER_CM / x_um_per_px, _UM_PER_CM / y_um_per_px),
        resolutionunit="CENTIMETER",
        metadata=metadata,
        ome=True,
    )
    return stream.getvalue()


def tile_configuration(files: Mapping[str, TileFile], tile_format: TileFormat, field_um: Point) -> bytes:
    """For Fiji's Grid/Collection stitching: each tile's offset in pixels."""
    left_um = min(file.centre_um[0] for file in files.values())
    top_um = min(file.centre_um[1] for file in files.values())
    lines = ["dim = 2", ""]
    for name, file in files.items():
        x_px = (file.centre_um[0] - left_um) * tile_format.width_px / field_um[0]
        y_px = (file.centre_um[1] - top_um) * tile_format.height_px / field_um[1]
        lines.append(f"{name}; ; ({x_px:.2f}, {y_px:.2f})")
    return "".join(f"{line}\n" for line in lines).encode()


def ome_companion(files: Mapping[str, TileFile], tile_format: TileFormat, field_um: Point) -> bytes:
    """With it, Bio-Formats opens all the tiles as one set, each a series with its position."""
    root = Element("OME", xmlns=_OME_NAMESPACE)
    for number, (name, file) in enumerate(files.items()):
        image = SubElement(root, "Image", ID=f"Image:{number}", Name=name)
        pixels = SubElement(image, "Pixels", _pixels(tile_format, field_um), ID=f"Pixels:{number}")
        SubElement(pixels, "Channel", ID=f"Channel:{number}:0", SamplesPerPixel=str(tile_format.channels))
        data = SubElement(pixels, "TiffData", IFD="0", PlaneCount="1")
        SubElement(data, "UUID", FileName=name).text = file.uuid.urn
        SubElement(pixels, "Plane", _position(file.centre_um, None), TheC="0", TheT="0", TheZ="0")
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True))


def _pixels(tile_format: TileFormat, field_um: Point) -> dict[str, str]:
    return {
        "DimensionOrder": "XYCZT",
        "Type": tile_format.sample_type,
        "SizeX": str(tile_format.width_px),
        "SizeY": str(tile_format.height_px),
        "SizeC": str(tile_format.channels),
        "SizeZ": "1",
        "SizeT": "1",
        "Interleaved": "true",
        "PhysicalSizeX": str(field_um[0] / tile_format.width_px),
        "PhysicalSizeY": str(field_um[1] / tile_format.height_px),
    }


def _position(centre_um: Point, z_um: float | None) -> dict[str, str]:
    attributes = {}
    for axis, place_um in zip("XYZ", (*centre_um, z_um), strict=True):
        if place_um is not None:
            attributes[f"Position{axis}"] = str(place_um)
            attributes[f"Position{axis}Unit"] = _MICROMETRE
    return attributes
