"""Runs the policy study, and writes a CSV file and a figure for each question and platform."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import runs
from figures import FIGURES

PLATFORMS = ("simulated", "real")

# A question that takes this long has hung.
TIMEOUT_SECONDS = 1800


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run study", description=__doc__)
    add = parser.add_argument
    add("questions", nargs="*", metavar="QUESTION", help=f"{', '.join(FIGURES)} (default: all)")
    add("--only", choices=PLATFORMS, help="leave the other platform out")
    add("--quick", action="store_true", help="tiny runs, which only show that the study works")
    add("--out", type=Path, help="the folder for CSV (default: study, in the build folder)")
    add("--figures", type=Path, help="the folder for figures (default: with the CSV)")
    add("--format", choices=("svg", "pdf", "png"), default="svg")
    add("--redraw", action="store_true", help="draw from the CSV of an earlier run")
    add("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.questions if name not in FIGURES]:
        parser.error(f"no such question: {', '.join(unknown)}. There are: {', '.join(FIGURES)}")
    arguments.out = arguments.out or arguments.build_dir / "study"
    arguments.program = arguments.build_dir / "benchmarks/study/study"
    return arguments


def measure(program: Path, question: str, platform: str, quick: bool) -> bytes:
    command = [str(program), question, platform, "quick" if quick else "full"]
    try:
        return subprocess.check_output(command, timeout=TIMEOUT_SECONDS)
    except subprocess.SubprocessError as error:
        sys.exit(str(error))


def main() -> None:
    arguments = parse_arguments()
    folder: Path = arguments.figures or arguments.out
    for needed in (arguments.out, folder):
        needed.mkdir(parents=True, exist_ok=True)
    platforms = [arguments.only] if arguments.only else PLATFORMS
    questions = arguments.questions or FIGURES
    steps = [(question, platform) for platform in platforms for question in questions]
    if "real" in platforms and not arguments.redraw:
        print(f"Real cores need a quiet machine. The load average is {os.getloadavg()[0]:.1f}.")

    for number, (question, platform) in enumerate(steps, 1):
        print(f"[{number}/{len(steps)}] {question}, {platform}", flush=True)
        start = time.monotonic()
        table = arguments.out / f"{question}-{platform}.csv"
        if not arguments.redraw:
            table.write_bytes(measure(arguments.program, question, platform, arguments.quick))
        elif not table.exists():
            sys.exit(f"There is no {table} to draw from.")
        if rows := runs.read(table):
            figure = folder / f"{table.stem}.{arguments.format}"
            FIGURES[question](rows).save(figure)
            print(f"  {figure} ({time.monotonic() - start:.0f} s)", flush=True)
        else:
            print("  does not apply here", flush=True)
    print(f"The CSV files are in {arguments.out}")


if __name__ == "__main__":
    main()
