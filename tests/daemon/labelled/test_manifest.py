import pytest

from slidescout.errors import BadSettings
from slidescout.labelled import Entry, find_entries


def entries_among(folder, *names):
    for name in names:
        (folder / name).touch()
    return [entry.file.name for entry in find_entries(folder)]


def test_a_manifest_reads_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "a.png").touch()
    (tmp_path / "manifest.csv").write_text("\ufeffFile;Split;um_per_px;note\r\na.png;Test;21,65;x\r\n;;;\r\n")
    assert find_entries(tmp_path) == [Entry(file=tmp_path / "a.png", split="test", case="a.png", um_per_px=21.65)]


def test_a_row_stands_while_any_file_of_its_slide_does(tmp_path):
    (tmp_path / "manifest.csv").write_text("file\na.tif\n")
    with pytest.raises(BadSettings, match="line 2: there is no file"):
        entries_among(tmp_path, "ab.ora")
    assert entries_among(tmp_path, "a.ora") == ["a.tif"]


def test_the_files_of_one_slide_are_one_entry_that_keeps_its_name(tmp_path):
    names = ["a.tif", "a.kra", "a.tif.KRA", "a.1.ora", "b.ora", "b.kra", "b.ora.kra"]
    assert entries_among(tmp_path, *names) == ["a.1.ora", "a.tif", "b.ora"]


def test_backups_and_autosaves_are_no_slides(tmp_path):
    assert entries_among(tmp_path, "a.ora", "b.ora~", "a.ora-autosave.kra", ".c.kra") == ["a.ora"]


def test_a_whole_slide_file_is_an_entry_once_it_is_annotated(tmp_path):
    assert entries_among(tmp_path, "a.svs", "b.ndpi", "b.tissue.png", "c.svs", "c.ora") == ["b.ndpi", "c.svs"]
