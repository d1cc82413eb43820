from pathlib import Path
from typing import Literal

import pytest

from slidescout import Config
from slidescout.data import Record
from slidescout.errors import BadSettings
from slidescout.files import read_settings, read_yaml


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
        ("scanner:\n  order: one-way\n  'order': one-way", 'line 3: the key "order" stands twice'),
        ("profiles: {a: &a {}, b: {<<: *a, margin_um: 1, margin_um: 2}}", "twice"),
        ("camera: {bits: 17}", "camera.bits"),
        ("um_per_px: 2026-13-45", "not valid YAML"),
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


def test_values_are_read_as_yaml_1_1_but_y_is_an_axis(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {axis: y, flag: off}\nb: {<<: *a, flag: yes, n: 010, time: 1:30, m: 2_000}")
    assert read_yaml(tmp_path / "a.yaml")["b"] == {"axis": "y", "flag": True, "n": 8, "time": 90, "m": 2000}


def test_paths_are_relative_to_the_file(tmp_path):
    config = loaded(tmp_path, "model: m.onnx\nempty_holder: ~/e.png\nservice: {watch: /in, out: out}")
    paths = (config.model, config.empty_holder, config.service.watch, config.service.out)
    assert paths == (tmp_path / "m.onnx", Path.home() / "e.png", Path("/in"), tmp_path / "out")


class Start(Record):
    first: Literal["shipped"] | Path
    second: Literal["shipped"] | Path
    name: str


def test_a_keyword_or_a_name_is_no_path(tmp_path):
    (tmp_path / "a.yaml").write_text("{first: shipped, second: mine.pt, name: mine.pt}")
    expected = {"first": "shipped", "second": tmp_path / "mine.pt", "name": "mine.pt"}
    assert read_settings(tmp_path / "a.yaml", Start) == expected
