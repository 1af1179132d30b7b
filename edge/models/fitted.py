"""The few numbers of the fatigue decision. `tools/fit` writes them, and anybody can read them."""

import json
from pathlib import Path
from typing import Any


def fitted_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


def load_fitted(name: str) -> dict[str, Any]:
    return json.loads(fitted_path(name).read_text())
