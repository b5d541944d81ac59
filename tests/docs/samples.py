"""Checks that every C++ sample in README.md and under docs/ compiles.

Usage: samples.py ROOT COMPILER [ARGUMENT...]

A sample is a block fenced as `cpp`. It needs no marks:

- One that defines a type or a function at its left margin is compiled at namespace scope, where
  the later samples of its page can use it. Any other is compiled as the body of a function.
- `gmp`, the chrono literals, every public header and the common standard ones are there already.

A fragment declares what it takes for granted in a comment before its fence, unseen by readers:

    <!-- given: extern gmp::net::conn conn; void serve(gmp::net::conn); -->

All the samples make one translation unit, since the headers cost far more than they do.
"""

from __future__ import annotations

import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

STANDARD_HEADERS = """
    algorithm array atomic chrono csignal fstream functional iostream map memory mutex optional span
    sstream stdexcept string string_view system_error thread vector unistd.h
""".split()

SAMPLE = re.compile(
    r"(?:<!-- given:(?P<given>[^\n]*)-->\s*)?^ *```(?:cpp|c\+\+)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
TYPE_DEFINITION = re.compile(r"^(struct|class|template)\b", re.MULTILINE)
# A type, a name and parameters. Unlike a variable with arguments, it has no lambda and has a body.
FUNCTION_DEFINITION = re.compile(r"^\w[^=(\n]* \w+\([^\[;{]*\)[\w ]*\{", re.MULTILINE)


class Sample(NamedTuple):
    page: Path
    line: int
    given: str
    code: str


def samples_of(page: Path) -> list[Sample]:
    text = page.read_text(encoding="utf-8")
    return [
        Sample(
            page=page,
            line=text.count("\n", 0, match.start("code")) + 1,
            given=match["given"] or "",
            code=textwrap.dedent(match["code"]),
        )
        for match in SAMPLE.finditer(text)
    ]


def preamble(root: Path, samples: list[Sample]) -> str:
    public = sorted((root / "include" / "gmpsched").glob("*.hpp"))
    lines = [f"#include <gmpsched/{header.name}>" for header in public]
    lines += [f"#include <{header}>" for header in STANDARD_HEADERS]
    lines += [include for sample in samples for include in INCLUDE.findall(sample.code)]
    lines += ["namespace gmp = gmpsched;", "using namespace std::chrono_literals;"]
    return "".join(line + "\n" for line in lines)


def as_declarations(sample: Sample) -> str:
    # Only the real main may leave out its return.
    code = INCLUDE.sub("", sample.code).replace("int main(", "auto main(")
    # So that the compiler's messages point into the page.
    code = f'#line {sample.line} "{sample.page}"\n{code}'
    if TYPE_DEFINITION.search(code) or FUNCTION_DEFINITION.search(code):
        return f"{sample.given}\n{code}"
    return f"{sample.given}\nauto fragment() {{\n{code}}}\n"


def nested(samples: list[Sample], page_number: int) -> str:
    """Each sample is inside the one before it, so it may use a name or define it again."""
    opened = "".join(
        f"namespace page_{page_number}_line_{sample.line} {{\n{as_declarations(sample)}"
        for sample in samples
    )
    return opened + "}" * len(samples) + "\n"


def main() -> int:
    root = Path(sys.argv[1])
    pages = [samples_of(page) for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]]
    samples = [sample for page in pages for sample in page]
    source = preamble(root, samples) + "".join(nested(page, n) for n, page in enumerate(pages))
    compiler = subprocess.run([*sys.argv[2:], "-x", "c++", "-"], input=source.encode(), check=False)
    print(f"Checked {len(samples)} samples in {len(pages)} pages.")
    return 0 if samples and compiler.returncode == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
