"""Compares a GPU's counters between fixed and random secrets, with Nsight Compute.

Usage: counters.py TIMING FOLDER
TIMING is the `timing` example, built with `--release --features cuda`. FOLDER gets the profiles.
"""

import csv
import re
import subprocess
import sys
from pathlib import Path

CHECKS = Path(__file__).parent

# Threads that diverge change the second against the first.
INSTRUCTIONS = ["smsp__inst_executed.sum", "smsp__thread_inst_executed.sum"]
TRANSACTIONS = [
    f"l1tex__t_sectors_pipe_lsu_mem_{space}_op_{access}.sum"
    for space in ("global", "local")
    for access in ("ld", "st")
]
# A bank conflict splits a load into several wavefronts.
SHARED_LOADS = "smsp__inst_executed_op_shared_ld.sum"
SHARED_WAVEFRONTS = "smsp__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"
DIVERGENT_BRANCHES = "smsp__sass_branch_targets_threads_divergent.sum"
COMPARED = [*INSTRUCTIONS, *TRANSACTIONS, DIVERGENT_BRANCHES, SHARED_LOADS, SHARED_WAVEFRONTS]

Launch = tuple[str, dict[str, int]]


def profile(command: list[str], log: Path) -> list[Launch]:
    options = ["--csv", "--page=raw", "--print-units=base", "--clock-control=none", "--cache-control=none"]
    subprocess.run(
        ["ncu", *options, f"--metrics={','.join(COMPARED)}", f"--log-file={log}", *command], check=True
    )
    rows = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    return [
        (row["Kernel Name"], {name: round(float(row[name].replace(",", ""))) for name in COMPARED})
        for row in rows
        if row["ID"]
    ]


def leaks(command: list[str], logs: Path) -> dict[str, set[str]]:
    """Each kernel that ran, and the signs of a leak in it."""
    fixed, random = (
        profile([*command, kind], logs.with_suffix(f".{kind}.csv")) for kind in ("fixed", "random")
    )
    signs: dict[str, set[str]] = {}
    for (kernel, first), (other, second) in zip(fixed, random, strict=True):
        if kernel != other:
            sys.exit(f"secrets chose between the kernels {kernel} and {other}")
        found = signs.setdefault(kernel, set())
        found.update(name for name in COMPARED if first[name] != second[name])
        if second[SHARED_WAVEFRONTS] != second[SHARED_LOADS]:
            found.add("bank conflicts")
    print(f"{len(fixed)} launches of {len(signs)} kernels, {len(COMPARED)} counters each")
    for kernel, found in signs.items():
        print(f"  {kernel}: {', '.join(sorted(found)) or 'the same'}")
    return signs


def main(timing: str, folder: Path) -> None:
    real = leaks([timing, "kernels"], folder / "kernels")
    listed = re.findall(r"KERNEL\((sm\w+),", (CHECKS.parent / "kernels/entry_points.cuh").read_text())
    if set(listed) != set(real):
        sys.exit(f"these kernels did not run: {set(listed) - set(real)}")

    subprocess.run(["nvcc", "-arch=native", "-o", folder / "planted", CHECKS / "planted.cu"], check=True)
    planted = leaks([str(folder / "planted")], folder / "planted")
    expected = {"branch": INSTRUCTIONS[1], "lookup": TRANSACTIONS[0], "conflict": "bank conflicts"}
    if any(sign not in planted[f"planted_{leak}"] for leak, sign in expected.items()):
        sys.exit("a planted leak was missed")
    if any(real.values()):
        sys.exit("secrets change a kernel's counters")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
