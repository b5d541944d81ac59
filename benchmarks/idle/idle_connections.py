"""Holds idle connections to the example gateway while wrk drives it, and prints what they cost.

It needs Linux, for /proc and for the addresses in 127.0.0.0/8. It fails if anything went wrong.
"""

from __future__ import annotations

import argparse
import re
import resource
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

PATIENCE = 60  # seconds
BATCH = 32  # requests in flight at once, from wrk and from this script
PER_SOURCE = 10_000  # one address has only about 28,000 ephemeral ports
REQUEST = b"GET / HTTP/1.1\r\nHost: benchmark\r\n\r\n"


def status(pid: int, field: str) -> int:
    match = re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)
    assert match, field
    return int(match[1])


def memory(pid: int) -> int:
    """Resident bytes plus page tables. The kernel's socket structures are in neither."""
    return 1024 * (status(pid, "VmRSS") + status(pid, "VmPTE"))


def connect(port: int, index: int) -> socket.socket:
    source = (f"127.0.1.{1 + index // PER_SOURCE}", 0)
    client = socket.create_connection(("127.0.0.1", port), PATIENCE, source)
    # Closing with a reset leaves no port in TIME_WAIT.
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return client


def got_hello(client: socket.socket) -> bool:
    reply = b""
    while not reply.endswith(b"\r\n\r\nhello\n"):
        piece = client.recv(4096)
        reply += piece
        if not piece or not b"HTTP/1.1 200 ".startswith(reply[:13]):
            return False
    return True


def ask_each(clients: list[socket.socket]) -> int:
    """Sends a request through each connection, and returns how many failed."""
    failures = 0
    for start in range(0, len(clients), BATCH):
        batch = clients[start:start + BATCH]
        for client in batch:
            client.sendall(REQUEST)
        failures += sum(not got_hello(client) for client in batch)
    return failures


def run_wrk(port: int, seconds: int) -> tuple[float, int]:
    """Returns the requests a second and the errors."""
    command = ["wrk", "-t1", f"-c{BATCH}", f"-d{seconds}s", f"http://127.0.0.1:{port}/"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    error_lines = re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", output)
    errors = sum(int(count) for count in re.findall(r"\d+", " ".join(error_lines)))
    return float(output.partition("Requests/sec:")[2].split()[0]), errors


def measure(gateway: subprocess.Popen[str], wanted: int, seconds: int, cleanup: ExitStack) -> int:
    """Returns the number of errors."""
    assert gateway.stdout
    banner = re.search(r":(\d+) for up to (\d+)", gateway.stdout.readline())
    if not banner:
        sys.exit("The gateway did not start.")
    port, capacity = map(int, banner.groups())
    count = min(wanted, capacity - BATCH - 1)  # wrk opens one more to test the address
    if count < 1:
        sys.exit("The descriptor limit leaves no room for idle connections.")
    print(f"{count:,} idle connections, of {wanted:,} wanted", flush=True)
    empty = memory(gateway.pid)

    def report(stage: str, errors: int) -> int:
        each = (memory(gateway.pid) - empty) // count
        threads = status(gateway.pid, "Threads")
        print(f"{stage:38}{each:7,} bytes each {threads:3} threads {errors:3} errors", flush=True)
        return errors

    # Requests are mixed with arrivals, as in service: a new connection may then be given memory
    # that a request has used.
    clients: list[socket.socket] = []
    failures = 0
    for start in range(0, count, BATCH):
        indices = range(start, min(start + BATCH, count))
        batch = [cleanup.enter_context(connect(port, index)) for index in indices]
        failures += ask_each(batch)
        clients += batch
    total = report("after a request on each", failures)
    rate, failures = run_wrk(port, seconds)
    total += report(f"after wrk, at {rate:,.0f} requests/s", failures)
    total += report("after another request on each", ask_each(clients))
    gateway.terminate()
    exit_status = gateway.wait(PATIENCE)
    print(f"Stopped by SIGTERM with all of them open: exit status {exit_status}")
    return total + (exit_status != 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gateway", help="the program")
    parser.add_argument("--connections", type=int, default=50_000, help="at most (50,000)")
    parser.add_argument("--seconds", type=int, default=5, help="of wrk (5)")
    arguments = parser.parse_args()
    if min(arguments.connections, arguments.seconds) < 1:
        parser.error("--connections and --seconds must be at least 1")

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    print(f"A process may open {limit:,} descriptors.")
    command = [arguments.gateway, "--listen", "127.0.0.1:0", "--limit", str(BATCH)]
    command += ["--idle-timeout", "3600000"]
    with ExitStack() as cleanup:
        gateway = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        cleanup.enter_context(gateway)
        cleanup.callback(gateway.kill)
        errors = measure(gateway, arguments.connections, arguments.seconds, cleanup)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
