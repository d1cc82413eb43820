import pytest

from slidescout.errors import BadSettings
from slidescout.labelled import Entry
from slidescout_training.data.dataset import split


def test_no_case_is_in_two_splits():
    entries = [Entry(file=f"{n}.png", case=str(n // 3)) for n in range(150)]
    splits = split(entries, 0.2, 0.2)
    assert [len(part) for part in splits] == [96, 24, 30]
    assert sum(len({entry.case for entry in part}) for part in splits) == 50
    with pytest.raises(BadSettings, match="both"):
        split([*entries, Entry(file="x.png", case="0", split="test")], 0, 0.2)
