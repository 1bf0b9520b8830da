#!/usr/bin/env python3
"""Times smaccel and its peers in alternation on one core, and prints the ratios.

With no operations named it times all, and also writes the figures to benches/results. Needs Linux on x86-64. Without
AVX-512 IFMA, which crypto_mb needs, it compares only single calls.
"""

import argparse
import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "target/peers"
HAS_IFMA = "avx512ifma" in Path("/proc/cpuinfo").read_text().split()
ROUNDS = 21
SECONDS = "0.1"
STREAM_LEN, PACKETS, PACKET_LEN = 16384, 16, 1440


class Row(NamedTuple):
    operation: str
    batch_peer: str
    others: tuple[str, ...] = ()

    @property
    def is_cipher(self) -> bool:
        return self.operation.startswith("sm4")

    @property
    def single_peer(self) -> str:
        return "libgcrypt" if self.is_cipher else "gmsm"


ROWS = [
    Row("sm9-pairing", "gmsm", ("sm9_core",)),
    Row("sm9-sign-keygen", "gmsm"),
    Row("sm9-sign", "gmsm"),
    Row("sm9-verify", "gmsm"),
    Row("sm9-enc-keygen", "gmsm"),
    Row("sm9-encap", "gmsm"),
    Row("sm9-decap", "gmsm"),
    Row("sm9-exchange", "gmsm"),
    Row("sm2-keygen", "crypto_mb", ("OpenSSL", "RustCrypto")),
    Row("sm2-sign", "crypto_mb", ("OpenSSL", "RustCrypto")),
    Row("sm2-verify", "crypto_mb", ("OpenSSL", "RustCrypto")),
    Row("sm2-encrypt", "gmsm", ("OpenSSL", "RustCrypto")),
    Row("sm2-decrypt", "crypto_mb", ("OpenSSL", "RustCrypto")),
    Row("sm4-ecb", "crypto_mb", ("OpenSSL", "RustCrypto")),
    Row("sm4-ctr", "crypto_mb", ("OpenSSL",)),
    Row("sm4-cbc-decrypt", "crypto_mb", ("OpenSSL",)),
    Row("sm4-cbc-encrypt", "crypto_mb", ("OpenSSL",)),
    Row("sm4-gcm", "crypto_mb", ("OpenSSL",)),
    Row("sm4-xts", "crypto_mb", ("OpenSSL",)),
]

NOTES = """
crypto_mb is handed its keys and nonces, where smaccel draws and hedges its own. Its `sm2-keygen` gives only the
public point, without Z or 1/(1 + d), and its `sm2-decrypt` is a bare ECDH. gmsm's pairing is that of 0.29.8."""


def command(runner: str, row: Row) -> list[str | Path]:
    ours: list[str | Path] = [
        ROOT / "target/release/smaccel",
        "speed",
        row.operation,
        "--json",
        "--seconds",
        SECONDS,
    ]
    match runner:
        case "single":
            return [*ours, "--backend=cpu", "--threads=1", "--batch=1"]
        case "batch" if row.is_cipher:
            return [*ours, "--backend=cpu", "--threads=1", f"--batch={PACKETS}", f"--size={PACKET_LEN}"]
        case "batch":
            return [*ours, "--backend=cpu", "--threads=1", "--batch=1024"]
        case "gmsm":
            program = "gmsm-pairing" if row.operation == "sm9-pairing" else "gmsm"
            return [PEERS / program, "-seconds", SECONDS, row.operation]
        case "RustCrypto" | "sm9_core":
            return [PEERS / "rust/release/rust-peers", SECONDS, row.operation]
    return [PEERS / runner.lower(), SECONDS, row.operation]


def rate(runner: str, row: Row) -> float:
    """Operations a second, or for SM4 GB/s."""
    output = subprocess.run(command(runner, row), check=True, stdout=subprocess.PIPE).stdout
    scale = (PACKET_LEN if runner in ("batch", "crypto_mb") else STREAM_LEN) / 1e9 if row.is_cipher else 1
    return float(json.loads(output)["ops_per_sec"]) * scale


def measure(row: Row) -> dict[str, float]:
    """Median rates, and the median of each round's own ratios, which drift in the core's speed cancels out of."""
    batches = ["batch", row.batch_peer] if HAS_IFMA else []
    runners = dict.fromkeys([row.single_peer, "single", *batches, *row.others])
    rounds = [{runner: rate(runner, row) for runner in runners} for _ in range(ROUNDS)]
    for rates in rounds:
        rates["single_ratio"] = rates["single"] / rates[row.single_peer]
        if HAS_IFMA:
            rates["batch_ratio"] = rates["batch"] / rates[row.batch_peer]
    return {name: float(f"{statistics.median(rates[name] for rates in rounds):.4g}") for name in rounds[0]}


def line(row: Row, rates: dict[str, float]) -> str:
    def figure(name: str) -> str:
        return f"{rates[name]:.2f}" if row.is_cipher else f"{rates[name]:,.0f}"

    def comparison(ours: str, peer: str) -> list[str]:
        return [figure(ours), f"{rates[f'{ours}_ratio']:.2f}× {peer}"]

    cells = comparison("single", row.single_peer)
    cells += comparison("batch", row.batch_peer) if HAS_IFMA else [""] * 2
    cells.append(", ".join(f"{other} {figure(other)}" for other in row.others))
    return f"| `{row.operation}` | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="OP", help="an operation, or the start of its name")
    prefixes = tuple(parser.parse_args().prefixes)
    subprocess.run([ROOT / "benches/peers/install"], check=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    print("| Operation | One call | Ratio | In a batch | Ratio | Others' single calls |")
    print("|---" + "|--:" * 4 + "|---|")
    results = {}
    for row in ROWS:
        if row.operation.startswith(prefixes or ""):
            results[row.operation] = measure(row)
            print(line(row, results[row.operation]), flush=True)
    print(NOTES)
    if not prefixes:
        name = "peers.json" if HAS_IFMA else "peers-without-ifma.json"
        (ROOT / "benches/results" / name).write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
