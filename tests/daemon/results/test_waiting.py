import pytest

from helpers import small_png
from slidescout.data.options import PlanOptions
from slidescout.data.source import Source
from slidescout.errors import BadImage, NoReply
from slidescout.results import answers, wait_for_plan
from slidescout.service.slides import plan_file

PNG = small_png(0)
SAME_SIZE = PNG[::-1]


def plan_files(planner, source):
    return plan_file(planner, PNG, PlanOptions(), [], source).files


def test_the_plan_for_the_same_bytes_is_taken(tmp_path, planner):
    answers.publish(tmp_path, "a.png", plan_files(planner, Source.of(PNG)))
    assert wait_for_plan(tmp_path, "a.png", PNG, timeout=0).source == Source.of(PNG)


@pytest.mark.parametrize("source", [Source.of(SAME_SIZE), None], ids=["another file", "no file"])
def test_any_other_plan_is_passed_over(tmp_path, planner, source):
    answers.publish(tmp_path, "a.png", plan_files(planner, source))
    with pytest.raises(NoReply):
        wait_for_plan(tmp_path, "a.png", PNG, timeout=0)


@pytest.mark.parametrize(
    ("source", "raised"),
    [
        (Source.of(PNG), BadImage),
        (Source(size=len(PNG), sha256=None), BadImage),
        (Source.of(SAME_SIZE), NoReply),
        (Source(size=len(PNG) - 1, sha256=None), NoReply),
    ],
    ids=["this file", "unread, of this size", "another file", "unread, of another size"],
)
def test_only_the_files_own_error_is_raised(tmp_path, source, raised):
    answers.publish(tmp_path, "a.png", answers.error_files("bad_image", "the cause", source))
    with pytest.raises(raised):
        wait_for_plan(tmp_path, "a.png", PNG, timeout=0)
