"""Uses docs/replay.html in headless Chromium, through its controls.

Usage: test_replay.py CHROMIUM WRITE_TRACE SCREENSHOT
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import unittest
from itertools import groupby
from pathlib import Path
from typing import Any

from browser import Browser

PAGE = Path(__file__).resolve().parents[2] / "docs" / "replay.html"
CHROMIUM, WRITE_TRACE, SCREENSHOT = sys.argv[1:]

# What a reader sees.
LOOK = """({
  time: parseFloat($("clock").textContent),
  story: $("story").textContent,
  places: Object.fromEntries([...document.querySelectorAll(".place")].map(place =>
      [place.dataset.place, [...place.querySelectorAll(".chip")].map(chip => chip.textContent)])),
})"""
POSITION = '$("slider").valueAsNumber'


def route(views: list[Any], name: str) -> list[str]:
    """The kinds of place that a goroutine goes through."""
    kinds = [
        place.split()[0]
        for view in views
        for place, labels in view["places"].items()
        if any(label.endswith(" " + name) for label in labels)
    ]
    return [kind for kind, _ in groupby(kinds)]


class Replay(unittest.TestCase):
    browser: Browser
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.browser = Browser(CHROMIUM, cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.browser.open(PAGE)
        self.prefer_motion("reduce")  # hundreds of steps at once are slow to animate

    def tearDown(self) -> None:
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([each["request"]["url"] for each in requests], [PAGE.as_uri()])

    def prefer_motion(self, value: str) -> None:
        feature = {"name": "prefers-reduced-motion", "value": value}
        self.browser.call("Emulation.setEmulatedMedia", features=[feature])

    def load(self, name: str, content: bytes) -> str:
        (self.folder / name).write_bytes(content)
        self.browser.choose_file("#file", self.folder / name)
        self.browser.wait_until(f'$("notice").textContent.startsWith("{name}")')
        return str(self.browser.evaluate('$("notice").textContent'))

    def load_trace(self, kind: str) -> Any:
        content = subprocess.check_output([WRITE_TRACE, kind])
        self.assertIn("goroutines on", self.load(kind, content))
        return json.loads(content)

    def click(self, button: str) -> None:
        self.browser.evaluate(f'$("{button}").click()')

    def slide_to(self, position: int) -> Any:
        self.browser.evaluate(
            f'$("slider").value = {position}; $("slider").dispatchEvent(new Event("input"))'
        )
        return self.browser.evaluate(LOOK)

    def step_through(self) -> list[Any]:
        """What is on the page at the start and after each step."""
        each = f'() => ($("step").click(), {LOOK})'
        steps = f'Array.from({{length: $("slider").max}}, {each})'
        return list(self.browser.evaluate(f"[{LOOK}, ...{steps}]"))

    def test_goroutines_go_where_the_program_sends_them(self) -> None:
        self.load_trace("simulated")
        views = self.step_through()
        self.assertIn("running threads", " ".join(route(views, "blocker")))
        self.assertEqual(
            route(views, "receiver")[-5:], ["running", "parked", "queue", "running", "ended"]
        )
        stories = "\n".join(view["story"] for view in views)
        for part in (
            "receiver waits: chan receive",
            "hog is preempted, and keeps its thread",
            "yields",
            "stolen from P",
            "to the global queue",
            "taken from the global queue",
        ):
            self.assertIn(part, stories)
        for view in views:
            self.assertTrue(all(len(view["places"][f"running {p}"]) <= 1 for p in range(3)))
        left = {place for place, labels in views[-1]["places"].items() if labels}
        self.assertEqual(left, {"ended"})

    def test_queues_are_as_long_as_the_scheduler_measured(self) -> None:
        events = self.load_trace("simulated")["traceEvents"]
        views = self.step_through()
        samples = [each for each in events if each["ph"] == "C" and each["name"][0] == "P"]
        self.assertGreater(len(samples), 50)
        for sample in samples:
            # Several steps may share the sample's instant.
            before = [view for view in views if view["time"] < sample["ts"]][-1:]
            during = [view for view in views if view["time"] == sample["ts"]]
            place = f"queue {sample['tid'] - 2}"
            lengths = [len(view["places"][place]) for view in before + during]
            self.assertIn(sample["args"]["length"], lengths, sample)

    def test_a_socket_wait_is_in_the_poller(self) -> None:
        self.load_trace("sockets")
        self.assertIn("running poller", " ".join(route(self.step_through(), "server")))

    def test_the_slider_and_back_agree_with_stepping(self) -> None:
        self.load_trace("simulated")
        views = self.step_through()
        for position in (0, len(views) - 1, 7, len(views) // 2):
            self.assertEqual(self.slide_to(position), views[position])
        Path(SCREENSHOT).write_bytes(self.browser.screenshot())
        self.click("back")
        self.assertEqual(self.browser.evaluate(LOOK), views[len(views) // 2 - 1])

    def test_it_plays_pauses_and_stops_at_the_end(self) -> None:
        self.load_trace("simulated")
        self.browser.evaluate('$("speed").value = 50')
        self.browser.evaluate(
            f"""new Promise(done => {{
              const pauseAtFive = () => {POSITION} === 5 && done($("play").click());
              new MutationObserver(pauseAtFive).observe($("clock"), {{childList: true}});
              $("play").click();
            }})"""
        )
        self.browser.evaluate("new Promise(done => setTimeout(done, 200))")
        self.assertEqual(self.browser.evaluate(POSITION), 5)
        last = int(self.browser.evaluate('$("slider").max'))
        self.slide_to(last - 3)
        self.click("play")
        self.browser.wait_until('$("play").textContent === "Play"')
        self.assertEqual(self.browser.evaluate(POSITION), last)

    def test_a_step_is_animated_unless_the_reader_prefers_not(self) -> None:
        self.load_trace("simulated")
        animated = '($("step").click(), document.getAnimations().length > 0)'
        self.assertFalse(self.browser.evaluate(animated))
        self.prefer_motion("no-preference")
        self.assertTrue(self.browser.evaluate(animated))

    def test_a_name_stays_text(self) -> None:
        self.load_trace("simulated")
        self.assertIn(
            "parked", route(self.step_through(), '</span><img src=x onerror="window.hacked=1">')
        )
        self.assertFalse(self.browser.evaluate("window.hacked || document.images.length"))

    def test_a_trace_that_lost_its_start_says_so(self) -> None:
        self.load_trace("dropped")
        self.assertIn("were dropped", self.browser.evaluate('$("notice").textContent'))
        left = {place for place, labels in self.step_through()[-1]["places"].items() if labels}
        self.assertEqual(left, {"ended"})

    def test_other_files_are_refused(self) -> None:
        self.load_trace("simulated")
        contents = [b"", b"<b>", b"null", b'{"traceEvents":[]}', b'{"traceEvents":[null]}']
        for number, content in enumerate(contents):
            self.assertIn("cannot be replayed", self.load(f"bad{number}", content))
            self.assertTrue(self.browser.evaluate('$("player").hidden'))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
