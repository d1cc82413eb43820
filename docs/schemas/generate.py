"""Write the protocol's JSON Schemas beside this file, from the models."""

import json
from pathlib import Path

from slidescout.data.plan import Plan
from slidescout.wire.messages import REQUESTS, Reply


def schemas():
    models = {f"{op}-request": model for op, model in REQUESTS.items()} | {"plan": Plan, "reply": Reply}
    return {f"{name}.json": model.model_json_schema() for name, model in models.items()}


if __name__ == "__main__":
    for name, schema in schemas().items():
        Path(__file__).with_name(name).write_text(json.dumps(schema, indent=1) + "\n")
