"""One figure for each question in questions.cpp."""

from __future__ import annotations

from typing import Callable

from drawing import Axis, Sheet, bars, curves
from runs import Row, by, column

PROCS = Axis("Ps", column("procs"), 2)
SPEED_UP = Axis("speed-up", column("speed_up"), 2)
EFFICIENCY = Axis("speed-up for each P", lambda row: float(row["speed_up"]) / float(row["procs"]))
TAIL = Axis("99th percentile of latency (ms)", column("latency_p99_seconds", 1e3))
LATE = Axis("requests that were late (%)", column("late_fraction", 100))

FORK_JOIN = "fork-join, leaves of 50 µs"


def stealing(rows: list[Row]) -> Sheet:
    procs = int(rows[0]["procs"])
    sheet = Sheet(f"1,000 goroutines of 50 µs on {procs} Ps", rows, 2)
    hot = max(1, (procs + 2) // 4)
    titles = {"uniform": "spread evenly", "skewed": f"80% start on {hot} of the Ps"}
    rate = Axis("goroutines a millisecond", column("tasks_per_second", 1e-3))
    for panel, (workload, runs) in zip(sheet.panels, by("workload", rows).items()):
        bars(panel, titles[workload], by("variant", runs), rate)
        panel.axhline(20 * procs, color="grey", linestyle=":")
    return sheet


def queues(rows: list[Row]) -> Sheet:
    sheet = Sheet("run queues as Ps grow", rows, 3)
    titles = {
        "uniform": "200 goroutines of 2 µs on each P",
        "fork_join": FORK_JOIN,
        "pipeline": "pipeline, 64 stages of 5 µs",
    }
    for panel, (workload, runs) in zip(sheet.panels, by("workload", rows).items()):
        curves(panel, titles[workload], by("variant", runs), PROCS, SPEED_UP)
    sheet.panels[0].legend()
    return sheet


def victims(rows: list[Row]) -> Sheet:
    sheet = Sheet("steal policies as Ps grow", rows, 3)
    skewed, tree = (by("variant", runs) for runs in by("workload", rows).values())
    steals = Axis("steals for each P", lambda row: float(row["steals"]) / float(row["procs"]))
    curves(sheet.panels[0], "skewed, goroutines of 10 µs", skewed, PROCS, EFFICIENCY)
    curves(sheet.panels[1], "skewed, goroutines of 10 µs", skewed, PROCS, steals)
    curves(sheet.panels[2], FORK_JOIN, tree, PROCS, EFFICIENCY)
    sheet.panels[0].legend()
    return sheet


def by_time_slice(rows: list[Row]) -> dict[str, list[Row]]:
    """Gives each row a `slice`. The runs without preemption stand at every one."""
    slices = [name.split()[1] for name in by("variant", rows) if name.startswith("signal")]
    return by(
        "preempt",
        (
            {**row, "slice": length}
            for row in rows
            for length in row["variant"].split()[1:] or slices
        ),
    )


def preemption(rows: list[Row]) -> Sheet:
    sheet = Sheet("preemption on 1 P, with heavy-tailed requests at 70% load", rows, 4)
    polite, rude, batch = (by_time_slice(runs) for runs in by("workload", rows).values())
    time_slice = Axis("time slice (ms)", column("slice", 1e-3), 10)
    lost = Axis("throughput lost (%)", lambda row: 100 * (1 - float(row["speed_up"])))
    curves(sheet.panels[0], "a safepoint every 100 µs", polite, time_slice, TAIL)
    curves(sheet.panels[1], "no safepoints", rude, time_slice, TAIL)
    curves(sheet.panels[2], "no safepoints", rude, time_slice, LATE)
    curves(sheet.panels[3], "40 ms tasks with safepoints", batch, time_slice, lost)
    sheet.panels[3].legend()
    return sheet


def idling(rows: list[Row]) -> Sheet:
    sheet = Sheet("a busy P wakes a goroutine for an idle P", rows, 2)
    gap = Axis("time between wake-ups (µs)", column("gap_seconds", 1e6), 10)
    latency = Axis("mean latency (µs)", column("latency_mean_seconds", 1e6), 10)
    cpu = Axis("cores, of which the waker is one", column("cores_used"))
    curves(sheet.panels[0], "wake-up latency", by("variant", rows), gap, latency)
    curves(sheet.panels[1], "CPU used", by("variant", rows), gap, cpu)
    sheet.panels[1].legend()
    return sheet


def procs(rows: list[Row]) -> Sheet:
    simulated = rows[0]["platform"] == "simulated"
    sheet = Sheet("too few Ps" if simulated else "too few Ps, and too many", rows, 3)
    batches = by("workload", rows)
    title = rows[0]["workload"]
    server = {title: batches.pop(title)}
    delay = Axis("mean scheduling delay (ms)", column("delay_mean_seconds", 1e3), 10)
    length = Axis("mean length of the global queue", column("global_queue_mean"))
    curves(sheet.panels[0], title, server, PROCS, delay)
    curves(sheet.panels[1], title, server, PROCS, length)
    curves(sheet.panels[2], "batches", batches, PROCS, SPEED_UP)
    sheet.panels[2].legend()
    if not simulated:
        for panel in sheet.panels:
            panel.axvline(int(rows[0]["cores"]), color="grey", linestyle=":")
    return sheet


def deadlines(rows: list[Row]) -> Sheet:
    sheet = Sheet(f"requests with deadlines on {rows[0]['procs']} Ps", rows, 2)
    load = Axis("load (%)", column("workload"))
    curves(sheet.panels[0], "deadlines missed", by("variant", rows), load, LATE)
    curves(sheet.panels[1], "tail latency", by("variant", rows), load, TAIL)
    sheet.panels[0].legend()
    return sheet


def pollers(rows: list[Row]) -> Sheet:
    sheet = Sheet("one busy connection among idle ones, on 1 P", rows, 1)
    connections = Axis("connections", column("connections"), 4)
    time = Axis("round trip (µs)", column("round_trip_seconds", 1e6), 10)
    curves(sheet.panels[0], "", by("variant", rows), connections, time)
    sheet.panels[0].legend()
    return sheet


FIGURES: dict[str, Callable[[list[Row]], Sheet]] = {
    figure.__name__: figure
    for figure in (stealing, queues, victims, preemption, idling, procs, deadlines, pollers)
}
