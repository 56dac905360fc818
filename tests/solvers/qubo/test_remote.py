"""Ocean's own client and sampler, against a server on loopback whose problems never get an answer."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

import basketry
from basketry.solvers.qubo import remote
from tests.support.baskets import baskets_of

system = pytest.importorskip("dwave.system")
from dwave.cloud.testing.mocks import qpu_pegasus_solver_data  # noqa: E402

pytestmark = pytest.mark.usefixtures("loopback")


class Leap(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if "solvers" in address.path:
            return self.reply([self.server.solver])
        time.sleep(0.01)
        if address.query:
            return self.reply([self.status(name) for name in parse_qs(address.query)["id"][0].split(",")])
        return self.reply(self.status(address.path.strip("/").rpartition("/")[2]))

    def do_POST(self):
        self.body()
        name = f"problem-{len(self.server.problems)}"
        self.server.waiting.append(list(self.server.problems.values()).count("PENDING"))
        self.server.problems[name] = "PENDING"
        self.reply([self.status(name)])

    def do_DELETE(self):
        names = json.loads(self.body())
        if self.server.obeys:
            self.server.problems.update(dict.fromkeys(names, "CANCELLED"))
        self.reply([self.status(name) for name in names])

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def status(self, name):
        return {"id": name, "status": self.server.problems[name]}

    def reply(self, value):
        text = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", self.headers["Accept"])
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


@pytest.fixture
def leap(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Leap)
    server.solver, server.problems, server.waiting, server.obeys = qpu_pegasus_solver_data(3), {}, [], True
    server.solver["properties"]["parameters"] = dict.fromkeys(["num_reads", "label"], "")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    for name in ("DWAVE_API_ENDPOINT", "DWAVE_METADATA_API_ENDPOINT"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("DWAVE_API_TOKEN", "DEV-not-a-real-token")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield server
    server.shutdown()
    server.server_close()


def best(sampler, **options):
    return basketry.read(baskets_of("abc")).top(size=3, sampler=sampler, **options).keep()


def test_a_problem_that_times_out_is_cancelled_before_the_next(leap, monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE", 0.1)
    with pytest.raises(basketry.BasketryError, match="no answer came"):
        best("qpu")
    assert (leap.waiting, set(leap.problems.values())) == ([0, 0, 0], {"CANCELLED"})


def test_a_problem_that_the_client_gave_up_is_cancelled_too(leap):
    with system.DWaveSampler(polling_timeout=0.5) as qpu, pytest.raises(basketry.BasketryError, match="PollingTimeout"):
        best(qpu, max_submissions=2)
    assert (leap.waiting, set(leap.problems.values())) == ([0, 0], {"CANCELLED"})


def test_a_problem_that_cannot_be_cancelled_is_not_submitted_again(leap, monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE", 0.1)
    monkeypatch.setattr(remote, "GRACE", 0.2)
    leap.obeys = False
    with pytest.raises(basketry.BasketryError, match="could not be cancelled"):
        best("qpu")
    assert len(leap.problems) == 1


def test_the_timeout_ends_the_wait(leap):
    best("anneal")  # The kernels are loaded, so the time goes to the wait.
    result = best("qpu", timeout=3)
    assert (result.status, result.stopped_by) == ("stopped", "timeout")
    assert list(leap.problems.values()) == ["CANCELLED"]
