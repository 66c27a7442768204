#!/usr/bin/env python3
"""Draws dtfft's speed beside its baselines', from the results of `dtfft_benchmark cufft` and `dtfft_benchmark fftw`."""

import argparse
import json
import math
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure

FORMAT_VERSION = 1


def gflops(case: dict[str, Any], row: dict[str, Any]) -> float:
    """5 N log2 N operations, and half as many for real data, over the time."""
    points = math.prod(case["dims"])
    return float((5 if case["kind"] == "c2c" else 2.5) * points * math.log2(points) / row["seconds"] / 1e9)


def draw(axes: Any, cases: list[dict[str, Any]], title: str) -> None:
    places = range(len(cases))
    theirs = [gflops(case, case["baseline"]) for case in cases]
    ours = [gflops(case, case["variants"][0]) for case in cases]
    axes.bar([place - 0.2 for place in places], theirs, 0.4, color="#a6a6a6", label=cases[0]["baseline"]["name"])
    bars = axes.bar([place + 0.2 for place in places], ours, 0.4, color="#1f77b4", label="dtfft")
    axes.bar_label(bars, [f"{a / b:.1f}×" for a, b in zip(ours, theirs, strict=True)], fontsize=9)
    sizes = (case["dims"] for case in cases)
    axes.set_xticks(places, [f"{n[0]}³" if len(set(n)) == 1 else "\n×".join(map(str, n)) for n in sizes], fontsize=9)
    axes.set(title=title, ylabel="GFlop/s", ylim=(0, 1.25 * max(ours + theirs)))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(ncols=2, frameon=False, loc="upper left")


def plot(files: list[Path], kind: str, precision: str, hardware: dict[str, str]) -> Figure:
    panels = defaultdict(list)
    for file in files:
        results = json.loads(file.read_text())
        if results["format_version"] != FORMAT_VERSION or results["benchmark"] not in ("cufft", "fftw"):
            raise ValueError(f"{file} is not from `dtfft_benchmark cufft` or `fftw` in format {FORMAT_VERSION}")
        for case in results["cases"]:
            if (case["kind"], case["precision"]) == (kind, precision):
                panels[results["device"]].append(case)
    if not panels:
        raise ValueError(f"the results have no {kind} case in {precision} precision")
    figure = Figure(figsize=(11, 3.8), constrained_layout=True)
    places = figure.add_gridspec(1, len(panels), width_ratios=[len(cases) + 1 for cases in panels.values()])
    for place, (device, cases) in enumerate(panels.items()):
        draw(figure.add_subplot(places[place]), cases, hardware[device])
    figure.suptitle(f"{'Complex' if kind == 'c2c' else 'Real'} 3D transforms in {precision} precision")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the file to write, such as speed.svg")
    parser.add_argument("results", type=Path, nargs="+", help="the JSON files that --output wrote")
    parser.add_argument("--kind", choices=["r2c", "c2c"], default="r2c")
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    parser.add_argument("--gpu", default="GPU", help="the title of the GPU's panel")
    parser.add_argument("--cpu", default="CPU", help="the title of the CPU's panel")
    given = parser.parse_args()
    rcParams["svg.fonttype"] = "none"  # Text stays text, and the file small.
    try:
        plot(given.results, given.kind, given.precision, {"cuda": given.gpu, "cpu": given.cpu}).savefig(given.picture)
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"plot_speed.py: {error}")


if __name__ == "__main__":
    main()
