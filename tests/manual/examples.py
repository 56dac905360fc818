"""A page's examples, and whether an output is the one that the page shows.

A `bash` or `python` block is an example. A `text` block directly below it shows its output, and so does a later block
that opens with `text output`. It may be an excerpt: `…` stands for the rest of a line or, alone, for any lines.
"""

import io
import os
import pty
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path

_BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_SECONDS = re.compile(r"in \d+\.\d+ s\b")


@dataclass
class Example:
    language: str
    code: str
    shown: list[str] = field(default_factory=list)

    @property
    def exit_code(self):
        text = "".join(self.shown)
        return 2 if re.search("^error: ", text, re.MULTILINE) else 3 if ", stopped by " in text else 0

    def run(self, names):
        """The exit code and the output. Commands run on a terminal, as a reader's would."""
        if self.language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile(self.code, "example", "exec"), names)
            return self.exit_code, printed.getvalue()
        screen, terminal = pty.openpty()
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
        with subprocess.Popen(["bash", "-ec", self.code], env=os.environ | path, **streams) as shell:
            os.close(terminal)
            output = b""
            with suppress(OSError):  # Linux reports the closing of a terminal as an error.
                while more := os.read(screen, 1 << 16):
                    output += more
        os.close(screen)
        lines = output.decode().split("\r\n")
        return shell.returncode, "\n".join(line.rpartition("\r")[2] for line in lines)  # Progress bars are erased.


def examples_of(text):
    examples, end = [], None
    for block in _BLOCK.finditer(text):
        kind, content = block.groups()
        adjoins = end is not None and not text[end : block.start()].strip()
        if kind in ("bash", "python") and not content.startswith("make "):  # Make is what runs the tests.
            examples.append(Example(kind, content))
            end = block.end()
        elif kind == "text output" or (kind == "text" and adjoins):
            examples[-1].shown.append(content)
    return examples


def shows(shown, output):
    """Whether the lines stand one after another in the output. Times may differ."""
    shown, output = _lines(shown), _lines(output)
    lines = (r"(?:.*\n)*" if line.strip() == "…" else re.escape(line).replace("…", ".*") + r"\n" for line in shown)
    return re.search("^" + "".join(lines), "\n".join([*output, ""]), re.MULTILINE) is not None


def _lines(text):
    return [line.rstrip() for line in _SECONDS.sub("in a while", text).splitlines()]
