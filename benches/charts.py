#!/usr/bin/env python3
"""Draws the charts of docs/performance.md from benches/results. Needs matplotlib."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
from gpu.report import rates_by_size
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benches/results"


def save(figure: Figure, name: str) -> None:
    figure.savefig(ROOT / "docs" / name, metadata={"Date": None})


def draw_peers() -> None:
    results = json.loads((RESULTS / "peers.json").read_text())
    figure, panels = plt.subplots(1, 2, figsize=(10, 5.5), layout="constrained")
    for axes, kind, title in zip(panels, ("single", "batch"), ("One call", "In a batch")):
        labels = []
        for name, rates in results.items():
            preferred = ("crypto_mb", "gmsm") if kind == "batch" else ("libgcrypt", "gmsm")
            labels.append(f"{name}, to {next(peer for peer in preferred if peer in rates)}")
        bars = axes.barh(labels, [rates[f"{kind}_ratio"] for rates in results.values()])
        axes.bar_label(bars, fmt="%.2f×", padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=title, xlabel="times the peer's rate, on one core")
        axes.margins(x=0.25, y=0.01)
        axes.invert_yaxis()
    save(figure, "peers.svg")


def draw_batch_sizes() -> None:
    figure, (throughput, latency) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for backend, label, style in [("cpu", "CPU", "-"), ("cuda", "GPU", "-"), ("auto", "auto", "k.")]:
        rates = rates_by_size(RESULTS, backend)
        throughput.loglog(list(rates), list(rates.values()), style, label=label)
        latency.loglog(list(rates), [1e3 * size / rate for size, rate in rates.items()], style, label=label)
    throughput.set(xlabel="items a batch", ylabel="SM9 verifications a second")
    latency.set(xlabel="items a batch", ylabel="milliseconds a batch")
    throughput.legend()
    save(figure, "batch-sizes.svg")


if __name__ == "__main__":
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "smaccel"})
    draw_peers()
    draw_batch_sizes()
