"""Small whole-slide files, and annotations of them as each program writes them."""

import json

import numpy as np
import shapely
import tifffile

from slidescout_training import PatchSampler

RING = shapely.box(100, 100, 900, 900) - shapely.box(350, 350, 650, 650)
TRIANGLE = shapely.Polygon([(1000, 100), (1500, 150), (1200, 900)])
SIZE = (2048, 1024)
TISSUE_ENDS_X = 1600

PIXELS = np.full((*SIZE[::-1], 3), 240, np.uint8)
PIXELS[:, :TISSUE_ENDS_X] = np.random.default_rng(0).integers(80, 180, (SIZE[1], TISSUE_ENDS_X, 3))


def write_pyramid(path, levels=(PIXELS, PIXELS[::4, ::4]), um_per_px=None, **options):
    if um_per_px:
        options |= {"resolution": 10_000 / np.broadcast_to(um_per_px, 2), "resolutionunit": "centimeter"}
    with tifffile.TiffWriter(path) as tiff:
        for number, pixels in enumerate(levels):
            tiff.write(pixels, tile=(256, 256), subfiletype=int(number > 0), metadata=None, **options)
    return path


def write_leica(path, corner, pixels=PIXELS):
    """A scan whose top-left corner lies here, on a canvas of 4096 x 2048. A pixel is 0.5 um."""
    height, width = pixels.shape[:2]
    size = f'sizeX="{width}" sizeY="{height}"'
    xml = (
        '<?xml version="1.0"?><scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">'
        f'<collection sizeX="2048000" sizeY="1024000"><image><pixels {size}><dimension {size} r="0" ifd="0"/></pixels>'
        f'<view sizeX="{width * 500}" sizeY="{height * 500}" offsetX="{corner[0] * 500}" offsetY="{corner[1] * 500}"/>'
        "<scanSettings><objectiveSettings><objective>20</objective></objectiveSettings><illuminationSettings>"
        "<illuminationSource>brightfield</illuminationSource></illuminationSettings></scanSettings>"
        "</image></collection></scn>"
    )
    return write_pyramid(path, [pixels], description=xml)


def write_hamamatsu(path, middle_nm):
    """A pixel is 0.5 um."""
    tags = [(65420, "I", 1, 1), (65421, "f", 1, 20), (65424, "i", 1, 0)]
    tags += [(65422, "i", 1, middle_nm[0]), (65423, "i", 1, middle_nm[1])]
    scale = {"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}
    tifffile.imwrite(path, PIXELS, compression="jpeg", rowsperstrip=SIZE[1], extratags=tags, metadata=None, **scale)
    return path


def feature(label, shape, **properties):
    properties["classification"] = {"name": label}
    return {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}


def geojson(*features, **shapes):
    features = [*features, *(feature(label, shape) for label, shape in shapes.items())]
    return json.dumps({"type": "FeatureCollection", "features": features})


def annotate(slide, *features, **shapes):
    slide.with_suffix(".geojson").write_text(geojson(*features, **shapes))


def asap_xml(*annotations):
    """Of pairs of a group and a ring, with decimal commas."""
    body = ""
    for group, ring in annotations:
        corners = "".join(f'<Coordinate Order="{n}" X="{x:.0f},0" Y="{y}"/>' for n, (x, y) in enumerate(ring.coords))
        body += f'<Annotation Type="Polygon" PartOfGroup="{group}"><Coordinates>{corners}</Coordinates></Annotation>'
    return f"<ASAP_Annotations><Annotations>{body}</Annotations></ASAP_Annotations>"


def raster(shape, cell_px=2, size=SIZE):
    y, x = (np.indices((size[1] // cell_px, size[0] // cell_px)) + 0.5) * cell_px
    return shapely.contains_xy(shape, x, y)


def share(shape, patch, side):
    return (shape & shapely.box(patch.x, patch.y, patch.x + side, patch.y + side)).area / side**2


def check_classes(slide, shapes, tolerance=1e-6, **options):
    """The slide has just these classes, and each patch's score is its share in its class's shape."""
    side = 61
    sampler = PatchSampler([slide], side, epoch_size=60 * len(shapes), min_score=0.3, exclude_glass=False, **options)
    assert sampler.classes == sorted(shapes)
    for patch in sampler:
        assert abs(patch.score - share(shapes[patch.label], patch, side)) <= tolerance
