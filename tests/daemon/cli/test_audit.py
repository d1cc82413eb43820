"""`slidescout audit`, over an archive."""

import csv
import multiprocessing
import os
import shutil
import signal
import subprocess
from html.parser import HTMLParser

import pytest

from helpers import BIN, run, wait_for
from slide_files import box_round, drawn_slide
from slidescout import Config
from slidescout.audit import report
from slidescout.audit.ledger import PICTURES, Ledger
from slidescout.audit.workers import audit_all

SLIDE = drawn_slide()
FORMULA = '=cmd|" calc";=1+1.svs'
MARKUP = "<img src=x onerror=alert(1)>\n.ndpi"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.sources = []
        self.text = ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def audit(folder, *inputs):
    return run("slidescout", "audit", *inputs, "--out", "out", "--jobs", 1, check=False, cwd=folder)


def rows_in(folder):
    with (folder / "out/audit.csv").open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in (folder / "out" / PICTURES).iterdir()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "out" not in path.parts}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The folder, its files as they were, and the finished command."""
    folder = tmp_path_factory.mktemp("archive")
    SLIDE.write(folder / FORMULA)
    SLIDE.write(folder / "2026" / MARKUP, SLIDE.skipping(1))
    SLIDE.write(folder / os.fsdecode(b"2026/deep/\xfe.tif"), box_round(SLIDE.sections[1]))
    (folder / "2026/broken.svs").write_bytes((folder / FORMULA).read_bytes()[:3000])
    (folder / "2026/notes.txt").write_text("no slide")
    (folder / "2026/loop").symlink_to(folder)
    before = contents(folder)
    return folder, before, run("slidescout", "audit", ".", "--out", "out", "--jobs", 2, check=False, cwd=folder)


def test_each_slide_has_one_row_and_the_worst_comes_first(archive):
    assert [(row["file"], row["verdict"]) for row in rows_in(archive[0])] == [
        ("2026/deep/\\udcfe.tif", "missed"),
        ("2026/<img src=x onerror=alert(1)>\\n.ndpi", "missed"),
        ("2026/broken.svs", "unknown"),
        (f"./{FORMULA}", "complete"),
    ]


def test_a_broken_files_row_says_why(archive):
    assert "OpenSlide cannot" in rows_in(archive[0])[2]["note"]


def test_a_name_is_text_in_the_page(archive):
    assert "<img src=x onerror=alert(1)>" in Page(archive[0] / "out/audit.html").text


def test_the_page_needs_no_other_file(archive):
    sources = Page(archive[0] / "out/audit.html").sources
    assert [source[:15] for source in sources] == ["data:image/jpeg"] * 8


def test_no_slide_is_changed(archive):
    assert contents(archive[0]) == archive[1]


def test_the_exit_status_is_1_if_anything_was_missed(archive):
    assert archive[2].returncode == 1


def test_a_long_page_loads_its_later_pictures_from_beside_it(archive, tmp_path, monkeypatch):
    out = shutil.copytree(archive[0] / "out", tmp_path / "out")
    monkeypatch.setattr(report, "EMBEDDED_SLIDES", 1)
    ledger = Ledger(out, "any")
    ledger.enter([archive[0] / FORMULA, archive[0] / "2026" / MARKUP])
    report.write_page(out, ledger.worst_first(), ledger.verdicts())
    linked = [source for source in Page(out / "audit.html").sources if not source.startswith("data:")]
    assert [(out / source).is_file() for source in linked] == [True, True]


def test_a_mended_file_is_audited_again_and_the_others_are_not(tmp_path):
    SLIDE.write(tmp_path / "slides/a.svs")
    (tmp_path / "slides/b.svs").write_bytes(b"")
    assert audit(tmp_path, "slides").returncode == 3
    first = stamps(tmp_path)
    SLIDE.write(tmp_path / "slides/b.svs")
    assert audit(tmp_path, "slides").returncode == 0
    assert first.items() < stamps(tmp_path).items()


def test_a_killed_audit_is_taken_up(tmp_path):
    first = SLIDE.write(tmp_path / "slides/0.svs")
    for number in range(1, 8):
        shutil.copy(first, first.with_stem(str(number)))
    command = [BIN / "slidescout", "audit", "slides", "--out", "out", "--jobs", "1"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_for(lambda: len(list(tmp_path.glob(f"out/{PICTURES}/*.macro.jpg"))) >= 2)
        process.kill()
    earliest = min(stamps(tmp_path).values())
    audit(tmp_path, "slides")
    assert (len(rows_in(tmp_path)), min(stamps(tmp_path).values())) == (8, earliest)


@pytest.mark.parametrize(("path", "cause"), [("typo", "No such file"), (".", "no whole-slide file")])
def test_nothing_to_audit_is_an_error(tmp_path, path, cause):
    done = audit(tmp_path, path)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_file_that_hangs_its_reader_is_unknown(tmp_path):
    os.mkfifo(tmp_path / "pipe.svs")
    [(_, outcome)] = audit_all(iter([tmp_path / "pipe.svs"]), Config(), jobs=1, timeout_seconds=0.5)
    assert outcome.audit.note == "reading it took over 0.5 s"


def test_a_reader_that_dies_costs_only_its_own_file(tmp_path):
    os.mkfifo(tmp_path / "pipe.svs")

    def paths():
        yield tmp_path / "pipe.svs"
        (reader,) = multiprocessing.active_children()
        os.kill(reader.pid, signal.SIGKILL)
        yield SLIDE.write(tmp_path / "a.svs")

    verdicts = {path.name: outcome.audit.verdict for path, outcome in audit_all(paths(), Config(), jobs=2)}
    assert verdicts == {"pipe.svs": "unknown", "a.svs": "complete"}
