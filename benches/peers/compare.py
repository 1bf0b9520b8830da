#!/usr/bin/env python3
"""Times smaccel, gmsm and RustCrypto in alternation on one core, and prints a table. Needs cargo, go and Linux."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SMACCEL = ROOT / "target/release/smaccel"
GMSM = ROOT / "target/gmsm-peer"
RUSTCRYPTO = ROOT / "target/release/examples/rustcrypto_peer"
OPERATIONS = [
    "sm2-keygen",
    "sm2-sign",
    "sm2-verify",
    "sm2-encrypt",
    "sm2-decrypt",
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
    if operation.startswith("sm2"):
        commands.append([RUSTCRYPTO, SECONDS, operation])
    rounds = [[rate(*command) for command in commands] for _ in range(ROUNDS)]
    gmsm, single, batch, *rustcrypto = (statistics.median(rates) for rates in zip(*rounds))
    cells = [
        f"{gmsm:,.0f}",
        f"{single:,.0f}",
        f"{single / gmsm:.1f}×",
        f"{batch:,.0f}",
        f"{batch / gmsm:.1f}×",
    ]
    cells += [f"{rustcrypto[0]:,.0f}", f"{single / rustcrypto[0]:.1f}×"] if rustcrypto else ["", ""]
    return f"| `{operation}` | {' | '.join(cells)} |"


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "-p", "smaccel-cli"], cwd=ROOT, check=True)
    subprocess.run(["cargo", "build", "--release", "--example", RUSTCRYPTO.name], cwd=ROOT, check=True)
    subprocess.run(["go", "build", "-o", GMSM, "."], cwd=ROOT / "benches/peers/gmsm", check=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Operation | gmsm | One call | To gmsm | In a batch | To gmsm | RustCrypto | One call to it |")
    print("|---" + "|--:" * 7 + "|")
    for operation in sys.argv[1:] or OPERATIONS:
        print(row(operation), flush=True)


if __name__ == "__main__":
    main()
