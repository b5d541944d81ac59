"""Prints how many tests passed and how many failed, given Meson's testlog.json."""

import json
import sys
from pathlib import Path

PASSING = {"OK", "EXPECTEDFAIL"}


def main() -> None:
    lines = Path(sys.argv[1]).read_text().splitlines()
    results = [json.loads(line)["result"] for line in lines]
    passed = sum(result in PASSING for result in results)
    failed = len(results) - passed - results.count("SKIP")
    print(passed, failed)


if __name__ == "__main__":
    main()
