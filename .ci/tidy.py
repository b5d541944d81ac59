"""Runs clang-tidy once on each hand-written source file in the build, and on every header.

Usage: tidy.py BUILD_DIR [FILE...]

Generated files are left out: the policy matrix has dozens, which all instantiate the same code.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent

# Warnings are the compiler's job, and Clang cannot read GCC's precompiled headers.
KEPT_FLAG_PREFIXES = ("-I", "-isystem", "-D", "-U", "-std=", "-pthread")

# Every check walks the whole standard library again in each file, and most files are tests. They
# get the checks for style and for mistakes that let a test pass for the wrong reason.
CHECKS_FOR_TESTS = [
    "bugprone-dangling-handle",
    "bugprone-integer-division",
    "bugprone-unused-raii",
    "misc-redundant-expression",
    "misc-unused-alias-decls",
    "readability-duplicate-include",
    "readability-identifier-naming",
]


class Unit(NamedTuple):
    source: Path
    flags: list[str]


def kept_flags(command: str) -> list[str]:
    # Joined, so that a flag and its folder are kept or dropped together.
    words = shlex.split(command.replace(" -isystem ", " -isystem"))
    return [word for word in words if word.startswith(KEPT_FLAG_PREFIXES)]


def handwritten_units(build_dir: Path) -> list[Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        source = (Path(entry["directory"]) / entry["file"]).resolve()
        if source.suffix == ".cpp" and not source.is_relative_to(build_dir):
            units.setdefault(source, Unit(source, kept_flags(entry["command"])))
    return list(units.values())


def all_headers_unit(build_dir: Path) -> Unit:
    """Covers the library's headers that no source file happens to include."""
    include = ROOT / "include"
    headers = sorted(header.relative_to(include) for header in include.rglob("*.hpp"))
    source = build_dir / "all_headers.cpp"
    source.write_text("".join(f"#include <{header}>\n" for header in headers))
    return Unit(source, ["-std=c++20", "-pthread", f"-I{include}"])


def tidy(unit: Unit, build_dir: Path) -> subprocess.CompletedProcess[str]:
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    if unit.source.is_relative_to(ROOT / "tests"):
        options.append(f"--checks=-*,{','.join(CHECKS_FOR_TESTS)}")
    command = ["clang-tidy-19", *options, str(unit.source), "--", *unit.flags]
    return subprocess.run(command, cwd=build_dir, capture_output=True, text=True)


def split_findings(output: str) -> list[str]:
    """Returns each error with its excerpt and notes."""
    findings: list[str] = []
    for line in output.splitlines(keepends=True):
        if "error: " in line or not findings:
            findings.append("")
        findings[-1] += line
    return findings


def main() -> int:
    build_dir = Path(sys.argv[1]).resolve()
    units = [all_headers_unit(build_dir), *handwritten_units(build_dir)]
    if chosen := {Path(name).resolve() for name in sys.argv[2:]}:
        units = [unit for unit in units if unit.source in chosen]
        if len(units) != len(chosen):
            sys.exit("Name only source files that are part of the build.")

    # A finding in a header comes back from every file that includes it.
    reported: set[str] = set()
    failures = 0
    jobs = int(os.environ.get("GMPSCHED_JOBS") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        for result in pool.map(lambda unit: tidy(unit, build_dir), units):
            if result.returncode == 0:
                continue
            failures += 1
            for finding in split_findings(result.stdout or result.stderr):
                # Without the folder, which depends on how the header was reached.
                headline = finding.partition("error: ")[0].rpartition("/")[2] or finding
                if headline not in reported:
                    reported.add(headline)
                    print(finding, end="", flush=True)
    print(f"clang-tidy: {failures} of {len(units)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
