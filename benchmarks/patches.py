"""CPU time for a patch, beside wholeslidedata's, from the same slide and ASAP annotations, in one process each.

    python -m venv peer
    peer/bin/pip install 'numpy<2' 'shapely<2' 'opencv-python-headless<4.12' scipy scikit-image matplotlib rtree \
        jsonschema pyyaml openslide-python openslide-bin
    peer/bin/pip install --no-deps wholeslidedata==0.0.16 concurrentbuffer creationism
    python benchmarks/patches.py peer/bin/python

The peer's own pins have no wheels for Python 3.11, hence the two steps. Without an argument, only ours is timed.
"""

import collections.abc
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

SIDE_PX = 16_384
TILE_PX = 256
SLIDE_UM_PER_PX = 0.5
PATCH_PX = 256
CLASSES = ("tumor", "stroma", "fat")
OUTLINE_POINTS = 1000
PATCHES = 300
ROUNDS = 5
CASES = [(0.5, False), (0.5, True), (2, False), (2, True)]
"""The patches' um a pixel, and whether each has a mask."""


def write_slide(path):
    """Two levels of JPEG tiles, the second 4.001 times smaller, as Aperio's levels are no exact quarters."""
    import imagecodecs
    import tifffile

    noise = np.random.default_rng(0).normal(0, 120, (TILE_PX, TILE_PX))
    texture = cv2.GaussianBlur(noise, (0, 0), 1.5)[..., None] + (200, 130, 180)
    tile = imagecodecs.jpeg8_encode(texture.clip(0, 255).astype(np.uint8), level=80)
    description = f"Aperio Image Library\nbenchmark|MPP = {SLIDE_UM_PER_PX}"
    with tifffile.TiffWriter(path) as tiff:
        for side_px in (SIDE_PX, SIDE_PX // 4 - 1):
            tiles = (tile for _ in range(round(side_px / TILE_PX) ** 2))
            layout = {"shape": (side_px, side_px, 3), "dtype": "u1", "tile": (TILE_PX, TILE_PX)}
            tiff.write(tiles, compression="jpeg", description=description, metadata=None, **layout)


def write_annotations(path):
    """Sixteen wavy outlines, each about 1.7 mm across."""
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    radii_px = 1700 + 200 * np.sin(9 * angles)
    outline_px = np.column_stack([radii_px * np.cos(angles), radii_px * np.sin(angles)])
    annotations = []
    for number, place in enumerate(np.ndindex(4, 4)):
        points = outline_px + (np.array(place) + 0.5) * SIDE_PX / 4
        corners = "".join(f'<Coordinate Order="{n}" X="{x:.1f}" Y="{y:.1f}"/>' for n, (x, y) in enumerate(points))
        start = f'<Annotation Name="{number}" Type="Polygon" PartOfGroup="{CLASSES[number % len(CLASSES)]}">'
        annotations.append(f"{start}<Coordinates>{corners}</Coordinates></Annotation>")
    path.write_text(f"<ASAP_Annotations><Annotations>{''.join(annotations)}</Annotations></ASAP_Annotations>")


def ours(slide, um_per_px, masks):
    from slidescout_training import PatchSampler

    sampler = PatchSampler([slide], PATCH_PX, epoch_size=10**9, um_per_px=um_per_px, classes=CLASSES, masks=masks)
    patches = iter(sampler)
    return lambda: next(patches).image


def peers(slide, um_per_px, masks):
    """Its two samplers are called as its iterator's processes call them, which spares it their traffic."""
    collections.Iterable = collections.abc.Iterable  # it was written for Python 3.9
    from wholeslidedata.configuration.config import WholeSlideDataConfiguration

    sources = [{"wsi": {"path": str(slide)}, "wsa": {"path": str(slide.with_suffix(".xml"))}}]
    settings = {
        "yaml_source": {"training": sources},
        "label_map": {name: number for number, name in enumerate(CLASSES, 1)},
        "batch_shape": {"batch_size": 1, "spacing": float(um_per_px), "shape": [PATCH_PX, PATCH_PX, 3]},
        "patch_label_sampler": {"attribute": f"{'Segmentation' if masks else 'Classification'}PatchLabelSampler"},
    }
    user_config = {"wholeslidedata": {"default": settings}}
    built = WholeSlideDataConfiguration.build(user_config, modes=("training",))["wholeslidedata"]["training"]

    def draw():
        images, _ = built["batch_sampler"].batch(built["batch_reference_sampler"].batch())
        return images[0]

    return draw


def median_cpu_ms(draw):
    assert draw().shape == (PATCH_PX, PATCH_PX, 3)
    rounds_ms = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for _ in range(PATCHES):
            draw()
        rounds_ms.append(1000 * (time.process_time() - start) / PATCHES)
    return statistics.median(rounds_ms)


def timed(python, sampler, slide):
    done = subprocess.run([python, __file__, "--time", sampler, slide], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def compare(peers_python):
    with tempfile.TemporaryDirectory() as folder:
        slide = Path(folder) / "slide.svs"
        write_slide(slide)
        write_annotations(slide.with_suffix(".xml"))
        columns = {"SlideScout": timed(sys.executable, "ours", slide)}
        if peers_python:
            columns["wholeslidedata"] = timed(peers_python, "peers", slide)
    print(f"| CPU ms a patch | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row, (um_per_px, masks) in enumerate(CASES):
        cells = " | ".join(f"{column[row]:.1f}" for column in columns.values())
        print(f"| {um_per_px} um a pixel{', with a mask' if masks else ''} | {cells} |")


match sys.argv[1:]:
    case ["--time", sampler, slide]:
        cv2.setNumThreads(1)
        make = {"ours": ours, "peers": peers}[sampler]
        print(json.dumps([median_cpu_ms(make(Path(slide), *case)) for case in CASES]))
    case [peers_python]:
        compare(peers_python)
    case _:
        compare(None)
