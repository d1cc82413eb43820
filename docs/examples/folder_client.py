"""A client of the watched folder, from docs/service.md alone. Usage: python folder_client.py WATCH OUT IMAGE"""

import hashlib
import json
import sys
import time
from pathlib import Path

watch, out, image = map(Path, sys.argv[1:])
name = "preview" + image.suffix  # one name may serve for every slide
content = image.read_bytes()
sha256 = hashlib.sha256(content).hexdigest()


def our_answer(suffix):
    """None if the file is not there, or answers an earlier image of this name."""
    try:
        answer = json.loads((out / (name + suffix)).read_bytes())
    except OSError:
        return None
    source = answer.get("source")
    is_ours = source and source["size"] == len(content) and source["sha256"] in (sha256, None)
    return answer if is_ours else None


(watch / name).write_bytes(content)
deadline = time.monotonic() + 60
while not (plan := our_answer(".plan.json")):
    if failed := our_answer(".error.json"):
        sys.exit("{code}: {message}".format(**failed["error"]))
    if time.monotonic() > deadline:
        sys.exit("no answer came")
    time.sleep(0.02)
print(f"{plan['verdict']}: {plan['estimate']['tiles']} tiles")
