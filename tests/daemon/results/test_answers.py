import pytest

from slidescout.results import withdraw


def test_a_stuck_file_does_not_keep_the_rest_of_an_old_answer(tmp_path):
    (tmp_path / "a.png.mask.png").mkdir()
    (tmp_path / "a.png.plan.json").touch()
    (tmp_path / "a.png.overlay.jpg").touch()
    with pytest.raises(IsADirectoryError):
        withdraw(tmp_path, "a.png")
    assert [path.name for path in tmp_path.iterdir()] == ["a.png.mask.png"]
