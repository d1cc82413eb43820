"""How often the specimen type is right on real images. The types in specimens.csv are model-labelled.

python benchmarks/specimens.py DATA
"""

import sys
from collections import Counter
from pathlib import Path

from slidescout import Planner
from slidescout.files import read_preview
from slidescout.files.text import read_table
from slidescout.labelled.manifest import read_manifest

data = Path(sys.argv[1])
planner = Planner()
right = Counter()
total = Counter()
rows = read_table(Path(__file__).with_suffix(".csv"), ("file", "specimen")).values()
labels = {data / row["file"]: row["specimen"] for row in rows}
for entry in read_manifest(data):
    if label := labels.get(entry.file):
        total[entry.split, label] += 1
        right[entry.split, label] += planner.plan(read_preview(entry.file), entry.um_per_px).specimen == label
for key in sorted(total):
    print(*key, f"{right[key]}/{total[key]}")
