"""Drives echo servers in turn, and prints a Markdown table of the medians.

benchmarks/run --echo builds the programs and then calls this.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
from pathlib import Path

import compare

SERVERS = {
    "Go": ["echo_go"],
    "gmpsched": ["echo_server"],
    "poller::poll": ["echo_server", "poll"],
    "bare epoll": ["echo_floor"],
}

COLUMNS = {
    "connections": 11,
    "active": 6,
    "server": -12,
    "CPU ns/message": 14,
    "ratio": 6,
    "bytes/connection": 16,
    "messages/s": 10,
}


def load(text: str) -> tuple[int, int]:
    """Parses CONNECTIONS or CONNECTIONS:ACTIVE."""
    connections, _, active = text.partition(":")
    counts = compare.positive_integer(connections), compare.positive_integer(active or connections)
    if counts[1] > counts[0]:
        raise ValueError(text)
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run --echo")
    parser.add_argument(
        "loads",
        nargs="*",
        type=load,
        default=[(100, 100), (10_000, 10_000), (10_000, 100)],
        metavar="CONNECTIONS[:ACTIVE]",
        help="default: 100 10000 10000:100",
    )
    parser.add_argument("--rounds", type=compare.positive_integer, default=3, help="default: 3")
    parser.add_argument("--seconds", type=compare.positive_number, default=2.0, help="default: 2")
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


def run_once(server: str, counts: tuple[int, int], arguments: argparse.Namespace) -> list[float]:
    folder = arguments.build_dir / "benchmarks" / "echo"
    program, *options = SERVERS[server]
    command = [folder / "echo_load", *counts, arguments.seconds, folder / program, *options]
    output = subprocess.check_output(
        [str(word) for word in command], env=compare.untuned_environment(), text=True
    )
    return [float(word) for word in output.split()]


def measure(counts: tuple[int, int], arguments: argparse.Namespace) -> list[list[str]]:
    """Returns a row for each server. They take turns, so that drift in the machine hits all."""
    samples: dict[str, list[list[float]]] = {server: [] for server in SERVERS}
    for _ in range(arguments.rounds):
        for server, runs in samples.items():
            runs.append(run_once(server, counts, arguments))

    medians = {
        server: [statistics.median(column) for column in zip(*runs)]
        for server, runs in samples.items()
    }
    return [
        [f"{counts[0]:,}", f"{counts[1]:,}", server, f"{cpu:,.0f}"]
        + [compare.format_ratio(medians["Go"][0], cpu), f"{memory:,.0f}", f"{rate:,.0f}"]
        for server, (cpu, memory, rate) in medians.items()
    ]


def main() -> int:
    arguments = parse_arguments()
    rounds = f"{arguments.rounds}, of {arguments.seconds:g} s each"
    compare.print_preamble(arguments.build_dir, rounds)
    table = compare.Table(COLUMNS)
    table.print_header()
    try:
        for counts in arguments.loads:
            for row in measure(counts, arguments):
                table.print_row(row)
    except subprocess.CalledProcessError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
