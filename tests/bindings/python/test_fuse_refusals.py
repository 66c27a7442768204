"""What a fused function or a formula cannot do is an error on all ranks, and nothing is lost."""

import math
import pickle

import numpy as np
import pydtfft
import pytest

from support import LAST, assert_alike, comm, field, is_last, refused

SHAPE = (4, 5, 6)
several_ranks = pytest.mark.skipif(comm.size == 1, reason="It takes two ranks to differ")


@pytest.fixture(scope="module")
def plan():
    with pydtfft.Plan(comm, SHAPE) as made:
        yield made


def add_to_an_ordinary_array(plan, u, a):
    total = np.zeros(u.shape)
    total += u


def store_complex_in_real(plan, u, a):
    u *= 1j


# By the words of the error.
UNTRACEABLE = {
    "sort": lambda plan, u, a: np.sort(u),
    "arctan": lambda plan, u, a: np.arctan(u),
    "fftn": lambda plan, u, a: np.fft.fftn(u),
    "mean": lambda plan, u, a: u.mean(),
    "view": lambda plan, u, a: u.view(complex),
    "T cannot": lambda plan, u, a: u.T,
    "max cannot": lambda plan, u, a: u.max(),
    "sum along an axis of the plan": lambda plan, u, a: np.sum(u, axis=0),
    "add.reduce": lambda plan, u, a: np.add.reduce(u),
    "remainder": lambda plan, u, a: u % 2,
    "indexing along": lambda plan, u, a: u[1:],
    "indexing by an array": lambda plan, u, a: u[u > 0],
    "iterating": lambda plan, u, a: list(u),
    "if, while": lambda plan, u, a: u if plan.physical.max(u) > 0 else -u,
    "module math": lambda plan, u, a: u * math.sqrt(a),
    "np.array": lambda plan, u, a: np.array([u, u]),
    "pickling": lambda plan, u, a: pickle.dumps(u),
    "sqrt of complex": lambda plan, u, a: np.sqrt(plan.forward(u)),
    "bitwise_and of values that are not masks": lambda plan, u, a: u & u,
    "narrow type float32": lambda plan, u, a: u.astype("float32"),
    "keyword dtype": lambda plan, u, a: np.add(u, u, dtype="float32"),
    "of a list": lambda plan, u, a: u * [1, 2],
    "into an ordinary array": add_to_an_ordinary_array,
    "cannot be stored in place": store_complex_in_real,
    "transpose": lambda plan, u, a: plan.transpose("physical", "physical_z_pencil", u),
    "gather": lambda plan, u, a: plan.physical.gather(u),
    "needs a physical value": lambda plan, u, a: plan.forward(plan.forward(u)),
    "spectral space needs complex128": lambda plan, u, a: plan.backward(plan.forward(u).real),
    "needs real values": lambda plan, u, a: plan.spectral.sum(plan.forward(u)),
    "known only afterwards": lambda plan, u, a: u * plan.physical.bins(u, u, 3),
    "complex in a space that is real": lambda plan, u, a: u * 1j,
    "returns a object": lambda plan, u, a: object(),
    "ZeroDivisionError": lambda plan, u, a: 1 / 0,
}


@pytest.mark.parametrize("words", UNTRACEABLE)
def test_an_operation_that_cannot_be_traced(plan, words):
    function, u = UNTRACEABLE[words], field(plan.physical)
    with refused(words):
        plan.fuse(lambda u, a: function(plan, u, a))(u, 2.0)
    assert_alike(u, field(plan.physical))


def test_spaces_and_plans_are_not_mixed(plan):
    with pydtfft.Plan(comm, (4, 4), "complex128") as other:
        with refused("forward of another plan"):
            plan.fuse(lambda u: other.forward(u))(field(plan.physical))
        with refused("physical", "spectral"):
            other.fuse(lambda u: other.forward(u) * other.backward(other.forward(u)))(field(other.physical))


def test_a_symbol_cannot_be_kept(plan):
    state, history = field(plan.physical), []

    def rebinds():
        nonlocal state
        state = state + plan.physical.sum(state)

    def replaces(fields):
        fields[0] = 2 * fields[0]

    with refused("keeping a value in state"):
        plan.fuse(rebinds)()
    with refused("keeping a value in history"):
        plan.fuse(lambda: history.append(plan.physical.max(state)))()
    with refused("replace an item"):
        plan.fuse(replaces)([state])
    assert_alike([state, history], [field(plan.physical), []])


def test_a_changed_argument_that_is_also_an_ordinary_array(plan):
    state, rng = field(plan.physical), np.random.default_rng(1)

    def function(u):
        u += rng.random()
        return u + 2 * state

    with refused("also closes over"):
        plan.fuse(function)(state)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("has_run", [False, True])
def test_a_mistake_on_one_rank(has_run):
    def function(u, v):
        v += plan.backward(plan.forward(u))

    for boxes in ({}, {"physical": np.s_[:, :, :] if comm.rank == 0 else None}):
        plan = pydtfft.Plan(comm, SHAPE, boxes=boxes)
        u = field(plan.physical)
        for wrong, words in (
            ((u.astype("float32"), u.copy()), "float32"),
            ((np.zeros((3, 3, 3)), u.copy()), "shape"),
            ((u,), "TypeError"),
            ((u, object()), "not an array"),
            ((u, read_only(u.copy())), "read-only"),
        ):
            fused, v = plan.fuse(function), plan.physical.zeros()
            if has_run:
                fused(u, u.copy())
            with refused(LAST, words):
                fused(*(wrong if is_last else (u, v)))
            fused(u, v)
            assert_alike(v, u)


def test_a_mistake_in_start(plan):
    fused, u = plan.fuse(lambda u: 2 * u), field(plan.physical)
    fused.prepare(u)
    with refused(LAST, "float32"):
        fused.start(u.astype("float32") if is_last else u)
        plan.wait()
    assert_alike(fused(u), 2 * u)


@several_ranks
def test_ranks_that_differ(plan):
    u = field(plan.physical)
    with refused(f"rank {comm.size - 1}", "other operations", code="mismatch"):
        plan.fuse(lambda u: np.sin(u) if is_last else u + 1)(u)
    with refused("fused function", "forward", code="mismatch"):
        (plan.forward if is_last else plan.fuse(lambda u: u + 1))(u)
    with refused("sum", "max", code="mismatch"):
        (plan.physical.sum if is_last else plan.physical.max)(u)
    with refused("differs"):
        plan.formula(f"physical u; u = {int(is_last)}")


def test_arrays_that_overlap_or_do_not_fit():
    def function(u, v):
        u += 1
        return u * v, u - v

    with pydtfft.Plan(comm, (comm.size * 2, comm.size * 2, 6)) as plan:
        fused, u, v = plan.fuse(function), field(plan.physical), field(plan.physical, 2)
        for arguments, out, words in (
            ((u, u[...]), None, "overlap"),
            ((u, u[::-1]), None, "overlap"),
            ((u, v), (v, v), "twice"),
            ((u, v), [v], "1 items"),
            ((u, v), (None, v[0]), "shape"),
            ((u, v), (None, v.astype("float32")), "float32"),
            ((u, v), (None, 1.0), "no array"),
        ):
            with refused(words):
                fused(*arguments, out=out)
        assert_alike([u, v], [field(plan.physical), field(plan.physical, 2)])


def test_mistakes_in_plain_reductions(plan):
    u = field(plan.physical)
    for wrong, words in (((u * 1j,), "real"), ((np.zeros(7),), "shape"), ((), "TypeError")):
        with refused(LAST, words):
            plan.physical.sum(*(wrong if is_last else (u,)))
    with refused(LAST, "count of bins"):
        plan.physical.bins(u, u, 0 if is_last else 3)


def test_mistakes_with_a_text(plan):
    with refused("line 2", "'w' is unknown"):
        plan.formula("physical u\nu = w")
    with refused(LAST, "is a text"):
        plan.formula(np.sin if is_last else "physical u; u = 1")
    formula, u = plan.formula("physical u, v; number a, b[2]; v = a * u; b = bins(x, u)"), field(plan.physical)
    for wrong, words in (
        ({"u": None}, "reads 'u'"),
        ({"u": u.astype("float32")}, "float32"),
        ({"a": "1"}, "real number"),
        ({"b": np.zeros(3)}, "2 float64"),
        ({"c": 1}, "at most once"),
    ):
        with refused(LAST, words):
            formula(**{"u": u, "a": 1} | (wrong if is_last else {}))
    with refused("overlap"):
        formula(u, u[:, :, ::-1], 1)
