"""Sets Boost.Fiber and oneTBB beside gmpsched, on the workloads that each can express.

benchmarks/run --peers builds the programs and then calls this.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from compare import (
    RunFailed,
    Samples,
    Table,
    describe_build,
    describe_machine,
    format_cost,
    positive_integer,
    positive_integers,
)

PROGRAMS = {"gmpsched": "run_workload", "Boost.Fiber": "peers/boost_fiber", "oneTBB": "peers/tbb"}


def workloads_of(program: Path) -> list[str]:
    return subprocess.check_output([str(program), "--list"], text=True).split()


def measure(programs: list[Path], workload: str, procs: int, rounds: int) -> list[str]:
    """Returns each program's median, or a dash if it lacks the workload."""
    able = {each: Samples(each) for each in programs if workload in workloads_of(each)}
    for _ in range(rounds):
        for samples in able.values():
            samples.take(workload, procs, 1)
    return [format_cost(able[each].median()) if each in able else "-" for each in programs]


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run --peers")
    parser.add_argument("--procs", type=positive_integers, default=[1, 2], help="default: 1,2")
    parser.add_argument("--rounds", type=positive_integer, default=3, help="default: 3")
    parser.add_argument("--build-dir", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    programs = [arguments.build_dir / "benchmarks" / path for path in PROGRAMS.values()]

    print(f"Machine: {describe_machine()}")
    print(f"C++:     {describe_build(arguments.build_dir)}")
    print(f"\nMedians of {arguments.rounds} rounds, in nanoseconds an operation.\n")
    table = Table({"workload": -9, "Ps": 3} | dict.fromkeys(PROGRAMS, 11))
    table.print_header()
    shared = {name for peer in programs[1:] for name in workloads_of(peer)}
    try:
        for workload in [name for name in workloads_of(programs[0]) if name in shared]:
            for procs in arguments.procs:
                costs = measure(programs, workload, procs, arguments.rounds)
                table.print_row([workload, str(procs), *costs])
    except RunFailed as error:
        print(f"A workload failed with {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
