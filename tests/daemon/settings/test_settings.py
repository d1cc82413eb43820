import numpy as np
import pytest
import yaml

from helpers import ROOT, run
from slidescout import Config
from slidescout.calibration.fit import fit_calibration
from slidescout.calibration.points import read_points
from slidescout.errors import BadSettings

AFFINE = np.array([[0.75, 21.6, 1000], [21.6, -0.75, 5000.5]])
PX = np.array([(100, 100), (3300, 120), (3250, 1000), (150, 1050), (1700.5, 600)])
POINTS = np.hstack([PX, PX @ AFFINE[:, :2].T + AFFINE[:, 2]]).round(3)
CSV = "x_px,y_px,x_um,y_um\n" + "".join(",".join(map(str, row)) + "\n" for row in POINTS)


def loaded(tmp_path, text):
    (tmp_path / "settings.yaml").write_text(text)
    return Config.load(tmp_path / "settings.yaml")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("scaner: {}", "scaner: unknown key"),
        ("scanner: {overlap: [10, 10]}", "scanner.overlap"),
        ("scanner: {field_um: [.nan, 800]}", "scanner.field_um"),
        ("scanner: {travel_um: [0, 0, 75, 25]}", "micrometres"),
        ("scanner: {}\nscanner: {}", "twice"),
        ("scanner: [", "not valid YAML"),
        ("- 1", "key: value"),
        ("profiles: {mine: {margin: 3}}", "profiles.mine: margin: unknown key"),
        ("profiles: {a: {extends: b}, b: {extends: a}}", "leads back"),
        ("calibration: {px_to_um: [[1, 1, 0], [1, 1, 0]], image_size: [9, 9]}", "px_to_um"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, named):
    with pytest.raises(BadSettings, match=named):
        loaded(tmp_path, text)


def test_empty_files_and_sections_are_the_defaults(tmp_path):
    assert (
        loaded(tmp_path, "").scanner == loaded(tmp_path, "\ufeffscanner:\r\n  # none\r\n").scanner == Config().scanner
    )


def test_profiles_build_on_each_other(tmp_path):
    config = loaded(tmp_path, "profiles: {default: {focus_spacing_um: 2000}, fat: {extends: pale, margin_um: 900}}")
    fat = config.profile("fat")
    assert (fat.focus_spacing_um, fat.sensitivity, fat.margin_um) == (2000, config.profile("pale").sensitivity, 900)


def test_paths_are_relative_to_the_file(tmp_path):
    assert loaded(tmp_path, "model: m.onnx").model == tmp_path / "m.onnx"


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;\r\n",
        "Scanner 3\n\n" + CSV.upper().replace(",", " \t "),
    ],
)
def test_calibration_reads_the_csv_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "points.csv").write_text(text)
    fit = fit_calibration(read_points(tmp_path / "points.csv"), (3464, 1155))
    assert np.allclose(fit.calibration.px_to_um, AFFINE, atol=1e-3)


@pytest.mark.parametrize("row", ['1,2,"12,500",4', "1,2,,4", "1,2,nan,4", "1,2,3,5,4,5"])
def test_an_ambiguous_number_is_refused_by_line(tmp_path, row):
    (tmp_path / "points.csv").write_text(f"x_px,y_px,x_um,y_um\n{row}\n")
    with pytest.raises(BadSettings, match="line 2"):
        read_points(tmp_path / "points.csv")


def test_collinear_and_contradictory_points_are_named():
    with pytest.raises(BadSettings, match="lines 2, 3, 4: collinear"):
        fit_calibration({n: [100 * n, 50 * n, 2000 * n, 1000 * n] for n in (2, 3, 4)}, (3464, 1155))
    wrong = POINTS.copy()
    wrong[1, 2] += 900
    with pytest.raises(BadSettings, match="lines 3, 5: they contradict"):  # opposite corners, with the middle between
        fit_calibration(dict(enumerate(wrong.tolist(), 2)), (3464, 1155))
    sixth = [1000, 100, *(AFFINE @ (1000, 100, 1))]
    with pytest.raises(BadSettings, match="the point on line 3: contradicted"):
        fit_calibration(dict(enumerate([*wrong.tolist(), sixth], 2)), (3464, 1155))


def test_calibrate_keeps_the_rest_of_the_settings_file(tmp_path):
    example, settings = (ROOT / "systemd/slidescout.yaml").read_text(), tmp_path / "settings.yaml"
    (tmp_path / "points.csv").write_text(CSV)
    settings.write_text(example)
    for _ in range(2):
        done = run("slidescout", "calibrate", tmp_path / "points.csv", "--image-size", "3464x1155", "--out", settings)
    assert done.stdout.count("residual") == 6 and settings.read_text().startswith(example)
    assert np.allclose(Config.load(settings).calibration.px_to_um, AFFINE, atol=1e-3)
    assert yaml.safe_load(settings.read_text())["calibration"]["image_size"] == [3464, 1155]
