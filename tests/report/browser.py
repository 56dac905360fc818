"""Headless Chromium, driven through its DevTools pipe."""

import json
import os
import select
import subprocess
from contextlib import contextmanager
from itertools import count

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe"
PATIENCE = 120
READY = """new Promise(function wait(done) {
    document.body?.dataset.ready ? done() : setTimeout(() => wait(done), 20)
})"""


@contextmanager
def chromium(program, folder):
    root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    # Chromium reads commands from descriptor 3 and answers on 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
    command = [*shell, program, *FLAGS.split(), *root, f"--user-data-dir={folder}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


class Browser:
    """One tab. Any exception, dialog, logged error or request beyond the page itself fails the test."""

    def __init__(self, process):
        self._process, self._ids, self._unread, self._session = process, count(1), b"", {}
        self._file, self._loaded = None, False
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1280, height=900, deviceScaleFactor=1, mobile=False)

    def open(self, path):
        self._file, self._loaded = path.as_uri(), False
        self.call("Page.navigate", url=self._file)
        while not self._loaded:
            self._receive()
        self.run(READY)
        return self

    def run(self, script):
        answer = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent.trim()"):
        """An expression's value for every element `e` that matches."""
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => {expression})")

    def choose(self, selector, value):
        events = "['input', 'change'].map((name) => e.dispatchEvent(new Event(name)))"
        assert self.each(selector, f"(e.value = {json.dumps(value)}, {events})")

    def point_at(self, selector, click=False):
        """Move the real pointer to the middle of the first match."""
        x, y = self.run(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: 'center'}});
            const box = element.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2]
        }}""")
        for kind in ("mouseMoved", "mousePressed", "mouseReleased")[: 3 if click else 1]:
            button = {} if kind == "mouseMoved" else {"button": "left", "clickCount": 1}
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **button)
            self.run("new Promise((done) => setTimeout(done, 80))")  # plotly answers the pointer every 50 ms.

    def call(self, method, **parameters):
        message = {"id": next(self._ids), "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != message["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium does not answer"
            piece = self._process.stdout.read(1 << 20)
            assert piece, "Chromium has quit"
            self._unread += piece
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        event, facts = message.get("method"), message.get("params", {})
        self._loaded |= event == "Page.loadEventFired"
        assert event not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), facts
        assert event != "Log.entryAdded" or facts["entry"]["level"] != "error", facts
        assert event != "Network.requestWillBeSent" or facts["request"]["url"].startswith(
            (self._file, "data:", "blob:")
        )
        return message
