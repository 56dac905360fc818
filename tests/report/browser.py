"""Headless Chromium, driven through its DevTools pipe."""

import base64
import csv
import io
import json
import os
import select
import subprocess
from contextlib import contextmanager
from itertools import count

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe"
PATIENCE = 120
DESKTOP, PHONE = 1280, 390
ROW = """(row) => Object.fromEntries([...row.cells].map((cell) => [
    cell.dataset.column,
    cell.matches('.items') ? [...cell.querySelectorAll('bdi')].map((name) => name.textContent)
        : cell.matches('.text') ? cell.textContent : cell.textContent ? Number(cell.dataset.value) : null
]))"""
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
            yield Browser(process, folder / "downloads")
        finally:
            process.terminate()


class Browser:
    """One tab. Any exception, dialog, logged error or request beyond the page itself fails the test."""

    def __init__(self, process, downloads):
        self._process, self._ids, self._unread, self._session = process, count(1), b"", {}
        self._file, self._loaded, self._downloads, self._saved = None, False, downloads, None
        self.call(
            "Browser.setDownloadBehavior", behavior="allowAndName", downloadPath=str(downloads), eventsEnabled=True
        )
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def open(self, path, place="", width=DESKTOP):
        """Load a file afresh, at a place in it."""
        phone = width < 500
        size = {"width": width, "height": 844 if phone else 900}
        self.call("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=phone)
        self._file, self._loaded = path.as_uri(), False
        self.call("Page.navigate", url=f"{self._file}?{next(self._ids)}{place}")
        while not self._loaded:
            self._receive()
        self.run(READY)
        return self

    def text(self, selector="main"):
        """What a reader sees in the first match."""
        return " ".join(self.each(selector, "e.innerText")[0].split())

    def rows(self, selector):
        """The shown rows of the first table within a match, by column. Products are lists of names."""
        return self.run(f"""[...document.querySelector({json.dumps(selector + " tbody")}).rows].map({ROW})""")

    def search(self, text):
        """Type over what the search box holds."""
        self.run("document.querySelector('#search').select(), document.querySelector('#search').focus()")
        self.call("Input.insertText", text=text)

    def press_enter(self):
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", code="Enter", windowsVirtualKeyCode=13)

    def back(self):
        self.run("new Promise((done) => (addEventListener('popstate', done, {once: true}), history.back()))")

    def export(self, selector):
        """The rows of the file that a table's button saves."""
        self._saved = None
        self.click(f"{selector} .export")
        while not self._saved:
            self._receive()
        text = (self._downloads / self._saved).read_bytes().decode()
        assert text.startswith("\ufeff")
        return list(csv.DictReader(io.StringIO(text[1:], newline="")))

    def screenshot(self, **clip):
        region = {"clip": {"x": 0, "y": 0, "scale": 1} | clip, "captureBeyondViewport": True} if clip else {}
        return base64.b64decode(self.call("Page.captureScreenshot", **region)["data"])

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])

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

    def click(self, selector):
        """Click the first match with the real pointer, so that nothing may cover it."""
        x, y = self.run(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: 'center', inline: 'center'}});
            const box = element.getClientRects()[0];
            [box.x + box.width / 2, box.y + box.height / 2]
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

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
        if event == "Browser.downloadProgress" and facts["state"] == "completed":
            self._saved = facts["guid"]
        assert event not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), facts
        assert event != "Log.entryAdded" or facts["entry"]["level"] != "error", facts
        assert event != "Network.requestWillBeSent" or facts["request"]["url"].startswith(
            (self._file, "data:", "blob:")
        )
        return message
