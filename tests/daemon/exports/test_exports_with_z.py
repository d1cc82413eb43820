import csv
import json

import numpy as np
import pytest
import useq

from helpers import discs, plan_of, points_of, run, tiles_of
from slidescout import Client, Config
from slidescout.errors import BadRequest, BadSettings
from slidescout.exports import export
from slidescout.files.heights import read_heights
from slidescout.surface import fit_surface

SETTINGS = {
    "calibration": {"px_to_um": [[1.7, 50, -300], [50, -1.7, 900]], "image_size": [1000, 500]},
    "scanner": {"z_device": "TIZDrive"},
}
CONFIG = Config(**SETTINGS)


def true_z_um(places_um):
    return 1000 + np.asarray(places_um) @ (0.002, -0.001)


@pytest.fixture(scope="module")
def plan():
    return plan_of({"tissue": discs((120, 125, 30), (350, 100, 20))}, **SETTINGS)


@pytest.fixture(scope="module")
def heights(plan):
    return [{"x_um": x, "y_um": y, "z_um": float(true_z_um((x, y)))} for x, y in points_of(plan).tolist()]


@pytest.fixture(scope="module")
def surface(plan, heights):
    return fit_surface(plan, heights)


def from_useq(data):
    return [(event.x_pos, event.y_pos, event.z_pos) for event in useq.MDASequence.model_validate_json(data)]


def from_squid(data):
    rows = csv.DictReader(data.decode().splitlines())
    return [[1000 * float(row[f"{axis} (mm)"]) for axis in "xyz"] for row in rows]


def micro_manager_positions(data):
    return json.loads(data)["map"]["StagePositions"]["array"]


def from_micro_manager(data):
    stops = []
    for position in micro_manager_positions(data):
        devices = {own["Device"]["scalar"]: own["Position_um"]["array"] for own in position["DevicePositions"]["array"]}
        stops.append(devices["XYStage"] + devices["TIZDrive"])
    return stops


@pytest.mark.parametrize(
    ("name", "read"), [("useq", from_useq), ("squid", from_squid), ("micro-manager", from_micro_manager)]
)
def test_every_stop_is_in_focus(plan, surface, name, read):
    tiles, blanks = (np.array(read(data)) for data in export(plan, name, CONFIG, surface).values())
    assert np.allclose(tiles, np.column_stack([tiles_of(plan), true_z_um(tiles_of(plan))]), rtol=0, atol=0.5)
    assert np.allclose(blanks[:, 2], true_z_um(blanks[:, :2]), rtol=0, atol=15)


def test_a_region_with_no_safe_z_is_in_no_export(plan, surface):
    withheld = surface.regions[0].model_copy(update={"z_um": None})
    partial = surface.model_copy(update={"regions": [withheld, surface.regions[1]]})
    stops = from_useq(export(plan, "useq", CONFIG, partial)[".useq.json"])
    assert [stop[:2] for stop in stops] == plan.regions[1].tiles_um


def test_another_plans_surface_is_refused(plan, surface):
    with pytest.raises(BadRequest, match="not fitted to this plan"):
        export(plan, "useq", CONFIG, surface.model_copy(update={"regions": surface.regions[::-1]}))


@pytest.mark.parametrize("left_out", [set(), {"tile_indices"}])
def test_micro_managers_grid_is_the_slides_one_lattice(plan, left_out):
    stored = plan.model_validate(plan.model_dump(exclude={"regions": {"__all__": left_out}}))
    positions = micro_manager_positions(export(stored, "micro-manager", CONFIG)[".tiles.pos"])
    grid = [(position["GridCol"]["scalar"], position["GridRow"]["scalar"]) for position in positions]
    assert grid == [index for region in plan.regions for index in region.tile_indices]


def test_the_socket_gives_the_same_files(served, plan, heights, surface):
    with Client(served.endpoint) as client:
        assert client.export(plan, ["useq"]) == (export(plan, "useq", CONFIG), None)
        assert client.export(plan, ["squid"], heights) == (export(plan, "squid", CONFIG, surface), surface)


def test_the_socket_exports_no_preview_coordinates_to_a_stage(served, plan):
    with Client(served.endpoint) as client, pytest.raises(BadRequest, match="calibration"):
        client.export(plan.model_copy(update={"frame": "preview"}), ["useq"])


def run_surface(folder, plan, heights):
    (folder / "a.png.B.plan.json").write_bytes(plan.to_json())
    rows = ["{x_um},{y_um},{z_um}\n".format(**height) for height in heights]
    (folder / "heights.csv").write_text("x_um,y_um,z_um\n" + "".join(rows))
    arguments = ("a.png.B.plan.json", "heights.csv", "--out", "out", "--export", "useq")
    return run("slidescout", "surface", *arguments, cwd=folder, check=False)


def test_the_command_writes_the_surface_and_its_exports(tmp_path, plan, heights, surface):
    run_surface(tmp_path, plan, heights)
    expected = export(plan, "useq", CONFIG, surface) | {".surface.json": surface.model_dump_json().encode()}
    assert {path.name.removeprefix("a.png.B"): path.read_bytes() for path in (tmp_path / "out").iterdir()} == expected


def test_with_no_safe_z_the_command_fails_and_leaves_no_earlier_tiles(tmp_path, plan, heights):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.png.B.useq.json").write_text("{}")
    done = run_surface(tmp_path, plan, [height | {"z_um": ""} for height in heights])
    assert (done.returncode, [path.name for path in (tmp_path / "out").iterdir()]) == (1, ["a.png.B.surface.json"])


def test_heights_are_read_as_a_spreadsheet_saves_them(tmp_path):
    (tmp_path / "heights.csv").write_text("Slide 3\nName;Z_um;X_um;Y_um\nF0;1 012,5;10;20\nF1;NaN;30;40\nF2;;50;60\n")
    assert [(height.x_um, height.z_um) for height in read_heights(tmp_path / "heights.csv")] == [
        (10, 1012.5),
        (30, None),
        (50, None),
    ]


def test_a_height_that_is_no_number_is_refused_by_its_line(tmp_path):
    (tmp_path / "heights.csv").write_text("x_um,y_um,z_um\n1,2,3\n4,5,10l2\n")
    with pytest.raises(BadSettings, match="line 3: z_um"):
        read_heights(tmp_path / "heights.csv")
