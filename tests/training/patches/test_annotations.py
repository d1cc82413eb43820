"""Each format of annotation, and which files are a slide's."""

import cv2
import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image
from shapely.affinity import scale, translate

from scans import (
    PIXELS,
    RING,
    TRIANGLE,
    annotate,
    asap_xml,
    check_classes,
    feature,
    geojson,
    raster,
    write_hamamatsu,
    write_leica,
    write_pyramid,
)
from slidescout.errors import BadSettings
from slidescout_training import PatchSampler
from slidescout_training.patches.annotations import mask_pixels

BOX = shapely.box(1000, 200, 1400, 600)
DISC = shapely.Point(1200, 400).buffer(200, quad_segs=64)
RING_MASK = raster(RING)
BOX_MASK = raster(BOX)
CORNER = (700, 400)
ROUND_ERROR = 0.005


def classes_of(*slides, **options):
    return PatchSampler(slides, 16, exclude_glass=False, **options).classes


def write_mask(path, values):
    if path.suffix == ".png":
        Image.fromarray(values).save(path)
    else:
        tifffile.imwrite(path, values)


def test_qupath_counts_from_the_corner_of_what_was_scanned(tmp_path):
    slide = write_leica(tmp_path / "a.scn", CORNER)
    annotate(slide, ring=RING)
    check_classes(slide, {"ring": translate(RING, *CORNER)})


def test_geojson_from_another_program_can_count_from_the_slides_corner(tmp_path):
    slide = write_leica(tmp_path / "a.scn", CORNER)
    annotate(slide, ring=RING)
    check_classes(slide, {"ring": RING}, qupath_origin=False)


def test_asap_counts_from_the_slides_corner_and_has_holes(tmp_path):
    slide = write_leica(tmp_path / "a.scn", CORNER)
    (tmp_path / "a.xml").write_text(asap_xml(("ring", RING.exterior), ("Exclusion", RING.interiors[0])))
    check_classes(slide, {"ring": RING})


@pytest.mark.parametrize("spans_bounds", [True, False])
def test_a_mask_may_span_the_slide_or_what_was_scanned(tmp_path, spans_bounds):
    slide = write_leica(tmp_path / "a.scn", CORNER)
    ring = translate(RING, *CORNER)
    write_mask(tmp_path / "a.ring.png", RING_MASK if spans_bounds else raster(ring, size=(4096, 2048)))
    check_classes(slide, {"ring": ring})


@pytest.mark.parametrize(
    "cell",
    [
        feature("Positive", BOX, objectType="cell"),
        feature("Positive", BOX, object_type="detection"),
        feature("Positive", BOX) | {"id": "PathTileObject"},
    ],
)
def test_detections_are_no_annotations(scan, cell):
    annotate(scan, cell, feature("ring", RING, objectType="annotation"))
    assert classes_of(scan) == ["ring"]


def test_the_polygons_of_a_collection_count(scan):
    annotate(scan, ring=shapely.GeometryCollection([RING, shapely.Point(5, 5)]))
    check_classes(scan, {"ring": RING})


def region(points, kind=0, inner="", **attributes):
    vertices = "".join(f'<Vertex X="{x}" Y="{y}" Z="0"/>' for x, y in points)
    stated = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f'<Region Type="{kind}" {stated}><Attributes>{inner}</Attributes><Vertices>{vertices}</Vertices></Region>'


def imagescope_xml(*layers):
    """Of pairs of a name and regions."""
    body = "".join(
        f'<Annotation Id="{number}" Name="{name}"><Regions>{regions}</Regions></Annotation>'
        for number, (name, regions) in enumerate(layers, 1)
    )
    return f'<Annotations MicronsPerPixel="0.5">{body}</Annotations>'


def test_imagescope_has_outlines_ellipses_and_a_negative_pen(scan):
    ring = region(RING.exterior.coords) + region(RING.interiors[0].coords, NegativeROA=1)
    oval = region([(1400, 300), (1000, 500)], 2) + region([(0, 0), (90, 0), (0, 90)], 4)
    scan.with_suffix(".xml").write_text(imagescope_xml(("ring", ring), ("oval", oval)))
    check_classes(scan, {"ring": RING, "oval": scale(DISC, 1, 0.5)}, ROUND_ERROR)


@pytest.mark.parametrize(
    ("layer", "stated", "label"),
    [
        ("Tumor", {"Text": "note"}, "Tumor"),
        ("Layer 1", {"Text": "Stroma"}, "Stroma"),
        ("", {"inner": '<Attribute Name="1" Value="Benign"/>'}, "Benign"),
        ("", {}, "Layer 1"),
    ],
)
def test_imagescopes_class_is_the_layers_name_or_what_is_typed_on_the_region(scan, layer, stated, label):
    scan.with_suffix(".xml").write_text(imagescope_xml((layer, region([(1000, 200), (1400, 600)], 1, **stated))))
    check_classes(scan, {label: BOX})


def test_imagescope_on_a_slide_with_bounds_is_refused(tmp_path):
    (tmp_path / "a.xml").write_text(imagescope_xml(("ring", region(RING.exterior.coords))))
    with pytest.raises(BadSettings, match="may turn and crop"):
        classes_of(write_leica(tmp_path / "a.scn", CORNER))


MIDDLE_NM = (3_000_000, -1_200_000)


def in_nm(x_px, y_px):
    return f"<x>{MIDDLE_NM[0] + (x_px - 1024) * 500:.0f}</x><y>{MIDDLE_NM[1] + (y_px - 512) * 500:.0f}</y>"


def view(title, kind, inner):
    """The view's own x and y are where the window was, not the annotation."""
    annotation = f'<annotation type="{kind}" color="#FF0000">{inner}</annotation>'
    return f"<ndpviewstate><title>{title}</title><x>5</x><y>5</y>{annotation}</ndpviewstate>"


def freehand(title, points, closed):
    listed = "".join(f"<point>{in_nm(*point)}</point>" for point in points)
    return view(title, "freehand", f"<closed>{closed}</closed><pointlist>{listed}</pointlist>")


def test_ndpa_is_in_nanometres_from_the_middle_of_the_glass(tmp_path):
    nearly_closed = [(100, 600), (500, 600), (500, 900), (100, 900), (100, 610)]
    views = [
        freehand("box", shapely.box(100, 100, 500, 500).exterior.coords[:-1], 1),
        freehand("loop", nearly_closed, 0),
        freehand("line", [(600, 100), (900, 100), (900, 900)], 0),
        view("", "circle", in_nm(1200, 400) + "<radius>100000</radius>"),
        view("pin", "pin", in_nm(50, 50)),
    ]
    (tmp_path / "a.ndpi.ndpa").write_text(f"<annotations>{''.join(views)}</annotations>")
    shapes = {"box": shapely.box(100, 100, 500, 500), "loop": shapely.Polygon(nearly_closed), "#ff0000": DISC}
    check_classes(write_hamamatsu(tmp_path / "a.ndpi", MIDDLE_NM), shapes, ROUND_ERROR)


def test_ndpa_beside_another_kind_of_slide_is_refused(scan):
    scan.with_suffix(".ndpa").write_text("<annotations/>")
    with pytest.raises(BadSettings, match="needs the NDPI file"):
        classes_of(scan)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", "<Slide/>", "root element is Slide"),
        ("a.xml", "<ASAP_Annotations>", "cannot be read"),
        ("a.xml", imagescope_xml(("a", region([(0, 0), (9, "nan"), (9, 0)]))), "lies on no slide"),
        ("a.geojson", '{"features": [{}]}', "not GeoJSON"),
        ("a.ring.png", "no picture", "cannot be read as a mask"),
        ("a.ring.tif", "no picture", "cannot be read as a mask"),
    ],
)
def test_a_broken_file_is_refused(scan, name, text, cause):
    scan.with_name(name).write_text(text)
    with pytest.raises(BadSettings, match=f"{name} .*{cause}|{name} {cause}"):
        classes_of(scan)


@pytest.mark.parametrize("name", ["a.json", "a.svs.geojson", "a.GeoJSON", "A.geojson", "a_annotations.json"])
def test_outlines_are_found_by_any_usual_name(scan, name):
    scan.with_name(name).write_text(geojson(ring=RING))
    assert classes_of(scan) == ["ring"]


def test_an_ome_files_annotations_need_no_ome_in_their_name(scan):
    annotate(scan, ring=RING)
    assert classes_of(scan.rename(scan.with_suffix(".ome.tif"))) == ["ring"]


@pytest.mark.parametrize(
    ("name", "label"),
    [("a.ring.tif", "ring"), ("a.svs.ring.png", "ring"), ("a_mask.TIFF", "mask"), ("a.tif", "annotation")],
)
def test_masks_are_found_by_any_usual_name(scan, name, label):
    write_mask(scan.with_name(name), RING_MASK * np.uint8(255))
    check_classes(scan, {label: RING})


def test_annotations_may_lie_in_a_folder_of_their_own(tmp_path, scan):
    (tmp_path / "drawn").mkdir()
    annotate(tmp_path / "drawn/a.svs", ring=RING)
    assert classes_of(scan, annotations=tmp_path / "drawn") == ["ring"]


@pytest.mark.parametrize("name", ["a.qpdata", "a v2.geojson", "a.geojson.gz", "a.json", "a_tumour.png"])
def test_what_may_be_annotations_does_not_become_background(scan, name):
    if name.endswith(".png"):
        write_mask(scan.with_name(name), RING_MASK)
    else:
        scan.with_name(name).write_text('{"outlines": []}')
    with pytest.raises(BadSettings, match=f"{name} looks like"):
        classes_of(scan)


def test_other_slides_files_and_our_own_answers_are_no_annotations(tmp_path, scan):
    for name in ("a_2.svs", "a.1.svs", "ab.svs"):
        (tmp_path / name).touch()
        annotate(tmp_path / name, ring=RING)
    for name in ("a.1.tif", "a.svs.mask.png", "a.artifact.png"):
        write_mask(tmp_path / name, RING_MASK)
    for name in ("a.svs.plan.json", "a.svs.qupath.geojson"):
        (tmp_path / name).write_text("{}")
    for name in ("a.png", "a.thumbnail.png"):
        write_mask(tmp_path / name, PIXELS[::8, ::8])
    write_pyramid(tmp_path / "a.rescan.tif")
    assert classes_of(scan) == ["background"]


def test_a_second_annotation_file_is_named(scan, caplog):
    annotate(scan, ring=RING)
    scan.with_suffix(".xml").write_text(asap_xml(("triangle", TRIANGLE.exterior)))
    assert classes_of(scan) == ["ring"]
    assert "a.xml is not read" in caplog.text


def test_a_slide_that_lacks_the_file_that_others_have_is_named(tmp_path, scan, caplog):
    annotate(scan, ring=RING)
    classes_of(scan, write_pyramid(tmp_path / "b.tif"))
    assert "all background: 1, such as" in caplog.text


@pytest.mark.parametrize(
    ("suffix", "dtype", "values"),
    [
        (".png", "u1", (1, 2)),
        (".png", "u1", (128, 255)),
        (".png", "u2", (1, 300)),
        (".tif", "i4", (1, 2)),
        (".tif", "f4", (1, 2)),
    ],
)
def test_each_value_of_a_label_map_is_a_class(scan, suffix, dtype, values):
    write_mask(scan.with_name("a.map" + suffix), np.select([RING_MASK, BOX_MASK], values).astype(dtype))
    check_classes(scan, {f"map_{values[0]}": RING, f"map_{values[1]}": BOX})


@pytest.mark.parametrize(
    ("palette", "indexes", "shapes"),
    [
        ([255, 255, 255, 200, 0, 0, 0, 200, 0], RING_MASK + 2 * BOX_MASK, {"map_1": RING, "map_2": BOX}),
        ([255, 255, 255, 0, 0, 0], ~RING_MASK, {"map": RING}),
    ],
)
def test_a_palette_of_colours_holds_classes_and_one_of_greys_a_picture(scan, palette, indexes, shapes):
    picture = Image.fromarray(indexes.astype(np.uint8))
    picture.putpalette(palette)
    picture.save(scan.with_name("a.map.png"))
    check_classes(scan, shapes)


def test_a_label_map_that_holds_only_ones_is_numbered_like_the_rest(tmp_path, scan):
    other = write_pyramid(tmp_path / "b.tif")
    write_mask(tmp_path / "a.map.png", RING_MASK * np.uint8(1))
    write_mask(tmp_path / "b.map.png", RING_MASK * np.uint8(2))
    assert classes_of(scan) == ["map"]
    assert classes_of(scan, other) == ["map_1", "map_2"]
    assert PatchSampler([scan], 16, classes={"tumour": ["map_2"], "stroma": ["map_1"]})[0].label == "stroma"


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 120, 0)])
def test_a_soft_edge_is_no_class(scan, colour):
    soft = cv2.GaussianBlur(RING_MASK[..., None] * np.array(colour, np.uint8), (5, 5), 0)
    write_mask(scan.with_name("a.ring.png"), soft)
    check_classes(scan, {"ring": RING}, tolerance=0.07)


def test_a_training_masks_unsure_tissue_is_no_class(scan):
    write_mask(scan.with_name("a.tissue.png"), np.select([RING_MASK, BOX_MASK], [255, 128]).astype(np.uint8))
    check_classes(scan, {"tissue": RING})


@pytest.mark.parametrize(
    ("values", "cause"),
    [(np.dstack([RING_MASK, BOX_MASK, 0 * BOX_MASK]) * 255, "several colours"), (RING_MASK[:, :600], "must span")],
)
def test_a_mask_whose_meaning_is_not_known_is_refused(scan, values, cause):
    write_mask(scan.with_name("a.map.png"), values.astype(np.uint8))
    with pytest.raises(BadSettings, match=cause):
        classes_of(scan)


@pytest.mark.parametrize("downsamples", [(1,), (1, 2, 4)])
def test_a_tiff_mask_that_is_too_large_to_hold_is_read_smaller(scan, monkeypatch, downsamples):
    monkeypatch.setattr(mask_pixels, "_MAX_TIFF_PIXELS", RING_MASK.size)
    write_pyramid(scan.with_name("a_mask.tif"), [raster(RING, cell_px) * np.uint8(1) for cell_px in downsamples])
    assert mask_pixels.read_mask_values(scan.with_name("a_mask.tif")).shape == RING_MASK.shape
    check_classes(scan, {"mask": RING})
