"""Whatever a request holds, the daemon answers it or names what is wrong with it."""

import copy
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daemons import ask, connected

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    3,
    1e308,
    10**30,
    float("nan"),
    "",
    "x" * 2000,
    [],
    {},
    [[]],
    {"type": 1},
    [{"type": "x"}],
]
PICTURE = np.full((100, 300, 3), 235, np.uint8)
RAW = {"width": 300, "height": 100, "format": "rgb8", "stride": 900, "bits": 8}
RING = [[1, 1], [90, 1], [90, 90]]
FEATURE = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [RING]}, "properties": {"name": "Add"}}
LENS = {"centre_px": [150, 50], "radius_px": 160, "radial": [0.02, 0], "homography": np.eye(3).tolist()}
PLAN_REQUEST = {"op": "plan", "raw": RAW, "um_per_px": 9}


@pytest.fixture(scope="module")
def sound_requests(planner):
    plan = json.loads(planner.plan(PICTURE, 50, profile="everything").to_json())
    plan["regions"][0]["focus_points"] = [{"x_um": 5, "y_um": 5, "piece": 0, "quality": 1}]
    return {
        "options": PLAN_REQUEST | {"id": "a", "want": ["mask", "overlay"], "barcode": True, "profile": "fast"},
        "corrections": PLAN_REQUEST | {"corrections": [{"action": "add", "outline_px": RING, "holes_px": [RING]}]},
        "geojson": PLAN_REQUEST | {"corrections": {"type": "FeatureCollection", "features": [FEATURE]}},
        "surface": {"op": "surface", "plan": plan, "heights": [{"x_um": 5, "y_um": 5, "z_um": 1}]},
        "export": {"op": "export", "plan": plan | {"frame": "stage", "lens": LENS}, "formats": ["qupath", "squid"]},
    }


def paths_in(value):
    """The keys that lead to each part of some JSON. Of a long list, only the first few items count."""
    if isinstance(value, dict):
        parts = value.items()
    elif isinstance(value, list):
        parts = enumerate(value[:3])
    else:
        return
    for key, part in parts:
        yield (key,)
        for path in paths_in(part):
            yield (key, *path)


def replaced(request, path, value):
    request = copy.deepcopy(request)
    parent = request
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return request


@pytest.mark.parametrize("kind", ["options", "corrections", "geojson", "surface", "export"])
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_no_request_makes_an_internal_error(served, sound_requests, kind, data):
    sound = sound_requests[kind]
    path = data.draw(st.sampled_from(list(paths_in(sound))))
    header = replaced(sound, path, data.draw(st.sampled_from(ODD_VALUES)))
    frames = [PICTURE] if sound["op"] == "plan" else []
    with connected(served.endpoint) as line:
        reply, _ = ask(line, header, *frames)
    assert reply["ok"] or reply["error"]["code"] != "internal", served.log()[-1500:]
