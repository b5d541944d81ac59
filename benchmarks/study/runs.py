"""Reads the lab's CSV, and turns repeats into means with confidence intervals."""

from __future__ import annotations

import csv
import math
import statistics
from pathlib import Path
from typing import Callable, Iterable, NamedTuple, TypeVar

Row = dict[str, str]
Value = Callable[[Row], float]
Key = TypeVar("Key")

# Student's t for 95%, from 1 degree of freedom on. Past the end, the last errs on the wide side.
T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


class Estimate(NamedTuple):
    mean: float
    margin: float


def read(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(name: str, scale: float = 1) -> Value:
    return lambda row: float(row[name]) * scale


def group(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def by(name: str, rows: Iterable[Row]) -> dict[str, list[Row]]:
    return group(rows, lambda row: row[name])


def estimate(repeats: list[Row], value: Value) -> Estimate:
    values = [value(row) for row in repeats]
    t = T_95[min(len(values) - 1, len(T_95)) - 1]
    standard_error = statistics.stdev(values) / math.sqrt(len(values))
    return Estimate(statistics.fmean(values), t * standard_error)
