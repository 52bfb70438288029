"""Prints each reference case's error at several tolerances: accuracy.py LAGFLOW

The error is the largest |got - expected| / (floor + |expected|) over the case's known values.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases"
TOLERANCES = {"1e-4": ["--rtol", "1e-4"], "Default": [], "1e-10": ["--rtol", "1e-10"]}


def error(binary: str, model: Path, run: dict[str, Any], tolerance: list[str]) -> float:
    words = run["args"][1:]
    own = {at + k for at, word in enumerate(words) if word in ("--rtol", "--atol") for k in (0, 1)}
    kept = [word for at, word in enumerate(words) if at not in own]
    command = [binary, "run", str(model), *kept, *tolerance]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        return float("inf")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    gaps = []
    for time, name, expected in run["values"]:
        row = min(rows, key=lambda row: abs(float(row["t"]) - float(time)))
        gaps.append(abs(float(row[name]) - float(expected)) / (run["floor"] + abs(float(expected))))
    return float(max(gaps))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"| Case | {' | '.join(TOLERANCES)} |\n|---|{'---|' * len(TOLERANCES)}")
    for model in sorted(CASES.glob("*/*.lag")):
        runs = json.loads(model.with_suffix(".json").read_text())
        runs = [run for run in runs if run.get("values") and run["args"][0] == "run"]
        if runs:
            worst = [
                max(error(sys.argv[1], model, r, t) for r in runs) for t in TOLERANCES.values()
            ]
            print(f"| `{model.stem}` | {' | '.join(f'{gap:.0e}' for gap in worst)} |")


if __name__ == "__main__":
    main()
