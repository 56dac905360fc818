"""Ocean's own composites on mock QPUs. The mock enforces no limits, so `Qpu` does."""

import logging
import random
import sys
import traceback
from contextlib import nullcontext

import pytest

import basketry
from basketry.core.model.errors import BasketryError, InputError
from tests.oracles.top import top
from tests.support.baskets import baskets_of
from tests.top.support import found

system = pytest.importorskip("dwave.system")
from dwave.cloud import Client, exceptions  # noqa: E402
from dwave.samplers import SimulatedAnnealingSampler  # noqa: E402
from dwave.system.testing import MockDWaveSampler, MockLeapHybridSolver  # noqa: E402

from basketry.solvers.qubo import annealer  # noqa: E402

TOKEN = "DEV-not-a-real-token"
SHAPES = {"pegasus": [3], "zephyr": [2, 4]}


class Qpu(MockDWaveSampler):
    def __init__(self, topology="pegasus", faults=(), **limits):
        layout = {"topology_type": topology, "topology_shape": SHAPES[topology]}
        whole, rng = MockDWaveSampler(**layout), random.Random(0)
        broken = {"broken_nodes": rng.sample(whole.nodelist, 6), "broken_edges": rng.sample(whole.edgelist, 6)}
        super().__init__(**layout, **broken, substitute_sampler=SimulatedAnnealingSampler())
        self.substitute_kwargs = {"num_sweeps": 50, "seed": 0}
        self.properties |= {"num_reads_range": [1, 30], "problem_run_duration_range": [0, 1_000_000]} | limits
        self.faults, self.calls, self.closed = list(faults), [], False

    def sample(self, model, **settings):
        self.calls.append(settings)
        assert set(settings) <= set(self.parameters)
        assert set(model.variables) <= set(self.nodelist)
        assert {tuple(sorted(edge)) for edge in model.quadratic} <= set(self.edgelist)
        assert 1 <= settings["num_reads"] <= self.properties["num_reads_range"][1]
        each = self.properties["default_annealing_time"] + 250
        assert 1000 + settings["num_reads"] * each <= self.properties["problem_run_duration_range"][1]
        if self.faults:
            return Failing(self.faults.pop(0)).as_samples()
        return super().sample(model, **settings)

    def close(self):
        self.closed = True


class Failing:
    """A remote solver's faults come when the samples are read."""

    def __init__(self, error):
        self.error = error

    def done(self):
        return False

    def result(self):
        raise self.error

    def as_samples(self):
        import dimod

        return dimod.SampleSet.from_future(self)


@pytest.fixture(autouse=True)
def no_client(monkeypatch):
    monkeypatch.setattr(Client, "__init__", lambda *_, **__: pytest.fail("a cloud client was made"))


@pytest.fixture
def leap(monkeypatch):
    """Put a mock behind `--sampler qpu`."""

    def install(mock):
        monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN)
        monkeypatch.setattr(system, "DWaveSampler", lambda **_: mock)
        return mock

    return install


def crowd():
    """Every pair ties, so the graph of 45 vertices cannot be reduced, and is larger than the QPUs."""
    rng = random.Random(1)
    return [[a, b] for a in range(45) for b in range(a) if rng.random() < 0.6] + [[50, 51, 52, 53]]


@pytest.mark.parametrize("topology", SHAPES)
def test_a_graph_larger_than_the_qpu_is_split(leap, topology):
    qpu = leap(Qpu(topology))
    result = basketry.read(crowd()).top(size=4, sampler="qpu")
    assert (found(result), qpu.closed) == (top(crowd(), 4, 1), True)
    (step,) = result.details["trace"]
    assert step["vertices"] > annealer.Embeddings.of(qpu).room(1000)
    assert step["clique"] >= 4
    assert 0 <= step["broken_chains"] <= 1
    assert result.details["submissions"] == len(qpu.calls) > 0


def test_the_embedding_is_found_once(leap, monkeypatch):
    qpu = leap(Qpu())
    baskets = basketry.read(crowd())
    baskets.top(size=3, sampler="qpu").count()
    monkeypatch.setattr(annealer, "find_clique_embedding", lambda *_, **__: pytest.fail("embedded again"))
    assert baskets.top(size=6, sampler="qpu").details["submissions"] == len(qpu.calls) - 1 > 0


@pytest.mark.parametrize(
    ("limits", "reads"), [({"num_reads_range": [1, 7]}, 7), ({"problem_run_duration_range": [0, 2700]}, 4)]
)
def test_reads_keep_to_the_solvers_limits(leap, limits, reads):
    qpu = leap(Qpu(**limits))
    basketry.read(baskets_of("abc")).top(size=2, sampler="qpu", reads=5000).count()
    assert [call["num_reads"] for call in qpu.calls] == [reads]


@pytest.mark.parametrize("wrap", [lambda qpu: qpu, system.EmbeddingComposite], ids=["bare", "composite"])
def test_a_callers_own_qpu(wrap):
    qpu = Qpu("zephyr")
    assert found(basketry.read(crowd()).top(size=4, sampler=wrap(qpu))) == top(crowd(), 4, 1)
    assert qpu.calls
    assert not qpu.closed


def test_the_hybrid_solver(monkeypatch):
    class Service:
        closed = False

        def get_solver(self):
            return MockLeapHybridSolver()

        def close(self):
            Service.closed = True

    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN)
    monkeypatch.setattr(Client, "from_config", lambda **_: Service())
    plain = MockLeapHybridSolver.sample_bqm
    monkeypatch.setattr(
        MockLeapHybridSolver, "sample_bqm", lambda own, id, time_limit, label: plain(own, id, time_limit)
    )
    result = basketry.read(baskets_of("abc*2 cde")).top(size=3, sampler="hybrid", no_proof=True)
    assert (found(result), result.details["sampler"], Service.closed) == ([(tuple("abc"), 2)], "hybrid", True)


@pytest.mark.parametrize(
    ("faults", "calls", "outcome"),
    [
        ([exceptions.SolverOfflineError("busy"), exceptions.PollingTimeout()], 3, nullcontext()),
        ([exceptions.SolverFailureError("down")] * 9, 3, pytest.raises(BasketryError, match=r"qpu failed.*down")),
        ([exceptions.SolverAuthenticationError()] * 9, 1, pytest.raises(BasketryError, match="Authentication")),
    ],
    ids=["passing", "dead", "refused"],
)
def test_faults_get_bounded_retries(leap, faults, calls, outcome):
    qpu = leap(Qpu(faults=faults))
    with outcome:
        assert basketry.read(baskets_of("abc")).top(size=3, sampler="qpu").details["submissions"] == calls
    assert (len(qpu.calls), qpu.closed) == (calls, True)


def test_retries_count_against_the_cap(leap):
    qpu = leap(Qpu(faults=[exceptions.SolverOfflineError()] * 9))
    with pytest.raises(BasketryError, match="failed"):
        basketry.read(baskets_of("abc")).top(size=3, sampler="qpu", max_submissions=2).count()
    assert len(qpu.calls) == 2


def test_nothing_is_submitted_unasked_or_twice(leap):
    qpu, baskets = leap(Qpu()), basketry.read(baskets_of("abc"))
    assert "submissions" not in baskets.top(size=3).details
    assert not qpu.calls
    result = baskets.top(size=3, sampler="qpu")
    assert (found(result), len(qpu.calls)) == (found(result), 1)


def test_the_token_is_in_no_log_or_error(leap, monkeypatch, caplog):
    def connect(**_):
        logging.getLogger("dwave.cloud.client.base").debug("Config loaded: %r", {"token": TOKEN})
        raise exceptions.SolverFailureError(f"request with {TOKEN} failed")

    leap(None)
    monkeypatch.setattr(system, "DWaveSampler", connect)
    with caplog.at_level(1), pytest.raises(BasketryError, match=r"with \[token\] failed") as raised:
        basketry.read(baskets_of("abc")).top(size=3, sampler="qpu").count()
    assert TOKEN not in caplog.text + "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("sampler", ["qpu", "hybrid"])
def test_a_missing_token_is_reported_before_the_input_is_opened(cli, sampler):
    outcome = cli("top", "no/such/lake", "--size", 3, "--sampler", sampler)
    assert (outcome.code, "DWAVE_API_TOKEN" in outcome.err) == (2, True)


def test_a_missing_extra_names_its_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "dwave.cloud", None)
    with pytest.raises(InputError, match=r"pip install.*\[dwave\]"):
        basketry.read(baskets_of("abc")).top(size=3, sampler="qpu")
