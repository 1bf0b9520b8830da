#!/usr/bin/env python3
"""Times smaccel and gmsm in alternation on one core, and prints a table. Needs cargo, go and Linux."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SMACCEL = ROOT / "target/release/smaccel"
GMSM = ROOT / "target/gmsm-peer"
OPERATIONS = [
    "sm9-sign-keygen",
    "sm9-sign",
    "sm9-verify",
    "sm9-enc-keygen",
    "sm9-encap",
    "sm9-decap",
    "sm9-exchange",
]
ROUNDS = 5
SECONDS = "0.3"


def rate(*command: str | Path) -> float:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return float(json.loads(output)["ops_per_sec"])


def row(operation: str) -> str:
    ours: list[str | Path] = [SMACCEL, "speed", operation, "--backend=cpu", "--threads=1", "--json"]
    commands: list[list[str | Path]] = [
        [GMSM, "-seconds", SECONDS, operation],
        [*ours, "--seconds", SECONDS, "--batch=1"],
        [*ours, "--seconds", SECONDS, "--batch=1024"],
    ]
    rounds = [[rate(*command) for command in commands] for _ in range(ROUNDS)]
    peer, single, batch = (statistics.median(rates) for rates in zip(*rounds))
    cells = [
        f"{peer:,.0f}",
        f"{single:,.0f}",
        f"{single / peer:.1f}×",
        f"{batch:,.0f}",
        f"{batch / peer:.1f}×",
    ]
    return f"| `{operation}` | {' | '.join(cells)} |"


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "-p", "smaccel-cli"], cwd=ROOT, check=True)
    subprocess.run(["go", "build", "-o", GMSM, "."], cwd=ROOT / "benches/peers/gmsm", check=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Operation | gmsm | One call | Ratio | In a batch | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for operation in sys.argv[1:] or OPERATIONS:
        print(row(operation), flush=True)


if __name__ == "__main__":
    main()
