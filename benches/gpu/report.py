#!/usr/bin/env python3
"""Prints the tables for a folder of results that `measure` wrote."""

import json
import sys
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# What a kernel that only multiplies reaches on an H100, whose multiprocessors and clock an H200 shares.
PEAK_MULTIPLICATIONS = 60.3e9

# The share of the better backend's rate that a warm scheduler should get.
SCHEDULER_TARGET = 0.85


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def rates_by_size(folder: Path, backend: str, operation: str = "sm9-verify") -> dict[int, float]:
    """A later row replaces an earlier one of the same size."""
    rows = read_rows(folder / f"sizes-{backend}.jsonl")
    return dict(sorted({row["batch"]: row["ops_per_sec"] for row in rows if row["op"] == operation}.items()))


def print_operations(rows: list[Row]) -> None:
    counts = json.loads(Path(__file__).with_name("multiplications.json").read_text())
    print("| Operation | End to end | Kernel only | Host | Copies | Kernel | Multiplications | Of peak |")
    print("|---" + "|--:" * 7 + "|")
    for name in (row["op"] for row in rows if "kernel_share" in row):
        whole, stepped = (row for row in rows if row["op"] == name)
        copies, kernel = stepped["copy_share"], stepped["kernel_share"]
        kernel_rate = stepped["ops_per_sec"] / kernel
        rates = f"{whole['ops_per_sec'] / 1e6:.3g} M | {kernel_rate / 1e6:.3g} M"
        split = f"{1 - copies - kernel:.0%} | {copies:.0%} | {kernel:.0%}"
        peak = f"{counts[name]:,} | {kernel_rate * counts[name] / PEAK_MULTIPLICATIONS:.0%}"
        print(f"| `{name}` | {rates} | {split} | {peak} |")
    for row in (row for row in rows if row["op"].endswith(("-wire", "-returning"))):
        print(f"| `{row['op']}` | {row['ops_per_sec'] / 1e6:.3g} M |" + " |" * 6)


def print_ciphers(rows: list[Row]) -> None:
    print("| Mode | Data | Memory | Backend | GB/s | Of the link |\n|---|---|---|---|--:|--:|")
    for row in (row for row in rows if "memory" in row):
        data = (
            f"{row['size'] >> 20:,} MiB"
            if row["batch"] == 1
            else f"{row['batch']:,} keys × {row['size']:,} B"
        )
        rate, link = row["bytes_per_sec"], row.get("link_bytes_per_sec")
        share = f"{rate / link:.0%} of {link / 1e9:.0f}" if link else ""
        print(f"| `{row['op']}` | {data} | {row['memory']} | {row['backend']} | {rate / 1e9:.3g} | {share} |")


def print_scheduler(folder: Path) -> None:
    print("| Operation | The scheduler's worst size | Of the better backend's rate |\n|---|--:|--:|")
    for name in dict.fromkeys(row["op"] for row in read_rows(folder / "sizes-auto.jsonl")):
        cpu, gpu, auto = (rates_by_size(folder, backend, name) for backend in ("cpu", "cuda", "auto"))
        share, size = min((rate / max(cpu.get(size, 0), gpu[size]), size) for size, rate in auto.items())
        verdict = "" if share >= SCHEDULER_TARGET else f", **under {SCHEDULER_TARGET:.0%}**"
        print(f"| `{name}` | {size:,} | {share:.0%}{verdict} |")


def main() -> None:
    folder = Path(sys.argv[1])
    rows = read_rows(folder / "gpu.jsonl")
    print(rows[0]["device"], end="\n\n")
    print_operations(rows)
    print()
    print_ciphers(rows)
    print()
    print_scheduler(folder)


if __name__ == "__main__":
    main()
