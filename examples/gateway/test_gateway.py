"""Tests the gateway from outside.

Usage: test_gateway.py GATEWAY [UNITTEST ARGUMENT...]

A test plays both the clients and the upstream, so it decides the order of events. Every timeout
is an hour except the one under test, which a slow machine can then only make more certain.
"""

from __future__ import annotations

import re
import resource
import signal
import socket
import struct
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse, IncompleteRead

PATIENCE = 120  # seconds; only a failing test waits this long
HOUR = 3_600_000
TIMEOUTS = [f"{name}_timeout" for name in ("queue", "upstream", "read", "write", "idle")]
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
OK_AND_CLOSE = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok"
POST = b"POST /echo HTTP/1.1\r\nHost: test\r\n"


def get(target: str, method: str = "GET") -> bytes:
    return f"{method} {target} HTTP/1.1\r\nHost: test\r\n\r\n".encode()


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def read_until(peer: socket.socket, end: bytes = b"\r\n\r\n") -> bytes:
    data = b""
    while not data.endswith(end):
        byte = peer.recv(1)
        assert byte, f"the connection ended after {data!r}"
        data += byte
    return data


def read_to_end(peer: socket.socket) -> bytes:
    return b"".join(iter(lambda: peer.recv(65536), b""))


def begin_reply(client: socket.socket, method: str = "GET") -> HTTPResponse:
    reply = HTTPResponse(client, method=method)
    reply.begin()
    return reply


def read_reply(client: socket.socket) -> tuple[int, bytes]:
    reply = begin_reply(client)
    return reply.status, reply.read()


def reset(peer: socket.socket) -> None:
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


def flood(upstream: socket.socket) -> None:
    """Streams far more than the sockets' buffers hold."""
    piece = chunk(bytes(65536))
    for _ in range(4096):
        upstream.sendall(piece)


class GatewayTest(unittest.TestCase):
    program = ""

    def start(self, stand_in: bool = False, descriptors: int = 0, **options: int) -> None:
        command = [self.program, "--listen", "127.0.0.1:0"]
        if not stand_in:
            self.upstream = socket.create_server(("127.0.0.1", 0))
            self.upstream.settimeout(PATIENCE)
            self.addCleanup(self.upstream.close)
            command += ["--upstream", f"127.0.0.1:{self.upstream.getsockname()[1]}"]
        defaults = dict.fromkeys(TIMEOUTS, HOUR) | {"grace": HOUR, "limit": 32}
        for name, value in (defaults | options).items():
            command += [f"--{name.replace('_', '-')}", str(value)]

        def limit_descriptors() -> None:
            if descriptors:
                resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

        self.gateway = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, preexec_fn=limit_descriptors
        )
        self.addCleanup(self.gateway.communicate)
        self.addCleanup(self.gateway.kill)
        assert self.gateway.stdout
        banner = re.search(r":(\d+) for up to (\d+)", self.gateway.stdout.readline())
        assert banner
        self.port, self.capacity = map(int, banner.groups())

    def client(self, data: bytes = b"") -> socket.socket:
        peer = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        self.addCleanup(peer.close)
        peer.sendall(data)
        return peer

    def forwarded(self, target: str) -> socket.socket:
        """The upstream's end of the next new connection, which must ask for `target`."""
        peer = self.upstream.accept()[0]
        self.addCleanup(peer.close)
        peer.settimeout(PATIENCE)
        self.assertEqual(read_until(peer).split()[1].decode(), target)
        return peer

    def assert_forwards(self) -> None:
        client = self.client(get("/check"))
        self.forwarded("/check").sendall(OK_AND_CLOSE)
        self.assertEqual(read_reply(client), (200, b"ok"))

    def assert_exits(self, status: int) -> None:
        self.assertEqual(self.gateway.wait(PATIENCE), status)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Forwarding(GatewayTest):
    def test_each_piece_arrives_before_the_next_is_sent(self) -> None:
        self.start()
        client = self.client(get("/events"))
        upstream = self.forwarded("/events")
        upstream.sendall(CHUNKED)
        reply = begin_reply(client)
        for piece in (b"one", b"two", b"three"):
            upstream.sendall(chunk(piece))
            self.assertEqual(reply.read(len(piece)), piece)
        upstream.sendall(chunk(b""))
        self.assertEqual(reply.read(), b"")

        client.sendall(get("/again"))  # both connections are used again
        self.assertIn(b"GET /again ", read_until(upstream))
        upstream.sendall(b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK)
        self.assertEqual(read_reply(client), (200, b"ok"))

    def test_reply_that_ends_by_closing(self) -> None:
        self.start()
        client = self.client(get("/"))
        with self.forwarded("/") as upstream:
            upstream.sendall(b"HTTP/1.0 200 OK\r\n\r\nall of it")
        self.assertEqual(read_reply(client), (200, b"all of it"))

    def test_old_client_gets_no_chunks(self) -> None:
        self.start()
        client = self.client(b"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
        self.forwarded("/").sendall(CHUNKED + chunk(b"plain") + chunk(b""))
        self.assertEqual(read_to_end(client), b"HTTP/1.0 200 OK\r\n\r\nplain")

    def test_replies_without_a_body(self) -> None:
        self.start()
        client = self.client(get("/", "HEAD") + get("/empty") + get("/last"))
        upstream = self.forwarded("/")
        for header in (OK.removesuffix(b"ok"), b"HTTP/1.1 204 No Content\r\n\r\n"):
            upstream.sendall(header)
            self.assertEqual(read_until(client), header)
            read_until(upstream)
        upstream.sendall(OK)
        self.assertEqual(read_reply(client), (200, b"ok"))

    def test_hop_by_hop_fields_and_trailers_stay_behind(self) -> None:
        self.start()
        self.client(
            POST + b"Connection: Private\r\nPrivate: 1\r\nKept: 1\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n" + chunk(b"body") + b"0\r\nLate: 1\r\n\r\n"
        )
        with self.upstream.accept()[0] as upstream:
            fields = read_until(upstream, b"\r\n\r\nbody").split(b"\r\n")[1:-2]
        names = [field.partition(b":")[0] for field in fields]
        self.assertCountEqual(names, [b"Host", b"Kept", b"Forwarded", b"Content-Length"])

    def test_stand_in_serves_many_clients(self) -> None:
        self.start(stand_in=True, limit=4)
        bodies = [b"%d," % i * 20_000 for i in range(20)]
        clients = [self.client(POST + b"Content-Length: %d\r\n\r\n" % len(b) + b) for b in bodies]
        for client, body in zip(clients, bodies):
            self.assertEqual(read_reply(client), (200, body))
        events = b"".join(b"data: %d\n\n" % i for i in range(1, 11))
        self.assertEqual(read_reply(self.client(get("/stream"))), (200, events))
        self.gateway.send_signal(signal.SIGINT)
        self.assert_exits(0)

    def test_expect_continue(self) -> None:
        self.start(stand_in=True)
        client = self.client(POST + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        self.assertEqual(read_until(client), b"HTTP/1.1 100 Continue\r\n\r\n")
        client.sendall(b"hi")
        self.assertEqual(read_reply(client), (200, b"hi"))


class Limits(GatewayTest):
    def test_metrics_are_served_at_the_limit(self) -> None:
        self.start(limit=1)
        held = self.client(get("/held"))
        upstream = self.forwarded("/held")
        reply = begin_reply(self.client(get("/metrics")))
        self.assertEqual(reply.status, 200)
        self.assertEqual(reply.getheader("Content-Type"), "text/plain; version=0.0.4")
        self.assertRegex(reply.read(), rb"\ngmpsched_goroutines [1-9]\d*\n")
        upstream.sendall(OK_AND_CLOSE)
        self.assertEqual(read_reply(held), (200, b"ok"))

    def test_request_over_the_limit_is_refused(self) -> None:
        self.start(limit=2, queue_timeout=50)
        held = [(self.client(get("/held")), self.forwarded("/held")) for _ in range(2)]
        self.assertEqual(read_reply(self.client(get("/extra")))[0], 503)
        self.assertEqual(read_reply(self.client(get("/healthz")))[0], 200)
        for client, upstream in held:
            upstream.sendall(OK_AND_CLOSE)
            self.assertEqual(read_reply(client), (200, b"ok"))
            client.sendall(get("/next"))
            self.forwarded("/next")

    def test_queued_request_takes_the_next_turn(self) -> None:
        self.start(limit=1)
        first = self.client(get("/first"))
        upstream = self.forwarded("/first")
        second = self.client(get("/second"))
        upstream.sendall(OK)
        self.assertIn(b"GET /second ", read_until(upstream))
        upstream.sendall(OK)
        self.assertEqual([read_reply(first), read_reply(second)], [(200, b"ok")] * 2)

    def test_clients_leave_descriptors_for_the_upstream(self) -> None:
        self.start(descriptors=64, limit=1)
        clients = [self.client() for _ in range(80)]
        self.assertLess(self.capacity, len(clients))
        for client in clients:  # each that leaves makes room for one from the backlog
            client.sendall(get("/"))
            self.forwarded("/").sendall(OK_AND_CLOSE)
            self.assertEqual(read_reply(client), (200, b"ok"))
            client.close()

    def test_bad_options_are_named(self) -> None:
        for arguments in (["--limit", "0"], ["--grace", "soon"], ["--what", "1"], ["--listen"]):
            result = subprocess.run([self.program, *arguments], capture_output=True, text=True)
            self.assertEqual(result.returncode, 2)
            self.assertIn(arguments[0], result.stderr.splitlines()[0])


class BadUpstream(GatewayTest):
    def test_silence_is_504_and_frees_the_turn(self) -> None:
        self.start(limit=1, upstream_timeout=50)
        for _ in range(2):
            self.assertEqual(read_reply(self.client(get("/")))[0], 504)

    def test_rubbish_or_hanging_up_is_502(self) -> None:
        self.start(limit=1)
        for answer in (b"", b"rubbish\r\n\r\n"):
            client = self.client(get("/"))
            with self.forwarded("/") as upstream:
                upstream.sendall(answer)
            self.assertEqual(read_reply(client)[0], 502)
        self.assert_forwards()

    def test_reply_cut_short_does_not_look_whole(self) -> None:
        self.start()
        client = self.client(get("/"))
        with self.forwarded("/") as upstream:
            upstream.sendall(CHUNKED + chunk(b"half"))
        self.assertRaises(IncompleteRead, begin_reply(client).read)


class BadClients(GatewayTest):
    def test_rubbish_is_refused(self) -> None:
        self.start(limit=1)
        bystander = self.client()
        for status, request in (
            (400, bytes(range(256)) + b"\r\n\r\n"),
            (400, POST + b"Content-Length: -1\r\n\r\n"),
            (400, POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx"),
            (400, POST + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
            (400, POST + b"Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n"),
            (400, POST + b"Transfer-Encoding: gzip\r\n\r\n"),
            (400, POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"),
            (413, POST + b"Content-Length: 2000000\r\n\r\n"),
            (431, POST + b"Long: " + b"x" * 20_000),
        ):
            with self.subTest(request=request[:100]):
                client = self.client(request)
                self.assertEqual(read_reply(client)[0], status)
                self.assertEqual(client.recv(1), b"")
        bystander.sendall(get("/"))
        self.forwarded("/").sendall(OK)
        self.assertEqual(read_reply(bystander), (200, b"ok"))

    def test_stalled_senders_hold_no_turn_and_leave_nothing_behind(self) -> None:
        self.start(limit=1)
        beginnings = (b"", b"GET / HT", POST + b"Content-Length: 9\r\n\r\nhalf")
        stalled = [self.client(beginning) for beginning in beginnings * 20]
        monitor = self.client(get("/"))
        self.forwarded("/").sendall(OK_AND_CLOSE)
        self.assertEqual(read_reply(monitor), (200, b"ok"))
        for client in stalled:
            reset(client)

        def only_the_monitor_is_left() -> bool:
            monitor.sendall(get("/healthz"))
            # main, the acceptor, and the monitor's connection and handler
            return read_reply(monitor)[1] == b"ok: 4 goroutines\n"

        self.wait_until(only_the_monitor_is_left)

    def test_stalled_sender_times_out(self) -> None:
        self.start(read_timeout=50)
        self.assertEqual(read_reply(self.client(b"GET / HT"))[0], 408)

    def test_idle_client_times_out(self) -> None:
        self.start(idle_timeout=50)
        self.assertEqual(read_to_end(self.client()), b"")

    def test_stalled_reader_delays_nobody_and_its_reset_frees_the_turn(self) -> None:
        self.start(limit=2)
        stalled = self.client(get("/flood"))
        upstream = self.forwarded("/flood")
        upstream.sendall(CHUNKED)
        with ThreadPoolExecutor() as pool:
            flooding = pool.submit(flood, upstream)
            read_until(stalled)
            self.assert_forwards()
            self.assertFalse(flooding.done())
            reset(stalled)
            self.assertRaises(ConnectionError, flooding.result)
        self.client(get("/held"))
        self.forwarded("/held")
        self.assert_forwards()

    def test_stalled_reader_times_out(self) -> None:
        self.start(write_timeout=50)
        self.client(get("/flood"))
        upstream = self.forwarded("/flood")
        upstream.sendall(CHUNKED)
        self.assertRaises(ConnectionError, flood, upstream)


class Stopping(GatewayTest):
    def test_requests_under_way_finish(self) -> None:
        self.start()
        idle = self.client(get("/healthz"))
        read_reply(idle)
        waiting, late = self.client(get("/late")), self.forwarded("/late")
        streaming, events = self.client(get("/events")), self.forwarded("/events")
        events.sendall(CHUNKED + chunk(b"before "))
        stream = begin_reply(streaming)

        self.gateway.send_signal(signal.SIGTERM)
        self.assertEqual(idle.recv(1), b"")
        self.assertIsNone(self.gateway.poll())

        events.sendall(chunk(b"after") + chunk(b""))
        self.assertEqual(stream.read(), b"before after")
        late.sendall(OK)
        reply = begin_reply(waiting)
        self.assertEqual((reply.getheader("Connection"), reply.read()), ("close", b"ok"))
        self.assert_exits(0)

    def test_requests_that_outlast_the_grace_are_cut_off(self) -> None:
        self.start(grace=50)
        client = self.client(get("/"))
        upstream = self.forwarded("/")
        self.gateway.send_signal(signal.SIGTERM)
        self.assert_exits(1)
        self.assertEqual((read_to_end(client), read_to_end(upstream)), (b"", b""))


if __name__ == "__main__":
    GatewayTest.program = sys.argv.pop(1)
    unittest.main()
