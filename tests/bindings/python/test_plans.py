"""Options, reports, advice, and how plans end."""

import gc
import inspect
import pickle
import signal
import sys
import threading
import weakref
from contextlib import contextmanager

import numpy as np
import pydtfft
import pytest
from mpi4py import MPI

from support import assert_part, comm, is_last, random, refused

SHAPE = (6, 5, 8)


@contextmanager
def ctrl_c_inside_the_library(is_this_rank):
    """Another thread sends the signal. It gets the GIL only when a call of the compiled module gives that up."""
    is_inside = threading.Event()

    def watch(frame, event, function):
        if event == "return" and frame.f_code.co_name == "precision_of":  # The last step before that call.
            is_inside.set()

    def send():
        is_inside.wait()
        signal.raise_signal(signal.SIGINT)

    if not is_this_rank:
        yield
        return
    thread = threading.Thread(target=send)
    interval, handler = sys.getswitchinterval(), signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setswitchinterval(1000)
    thread.start()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        thread.join()
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, handler)


def test_options_take_pythons_types(folder):
    options = {"grid": (1, comm.size), "periodic": [True, False, 0], "batch": np.int32(2), "max_workspace": "64MiB"}
    with pydtfft.Plan(comm, np.array(SHAPE), float, tuning_file=folder / "a b.json", modes=None, **options) as plan:
        assert plan.option("periodic") == (True, False, False)
        assert (plan.option("batch"), plan.option("in_place"), plan.option("modes")) == (2, False, "all")
        assert (plan.option("normalize"), plan.option("tuning_file")) == ("backward", str(folder / "a b.json"))
        assert plan.report().grid == (1, comm.size)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"shape": 64}, ["sequence"]),
        ({"shape": (4, 4, 4, 4)}, ["2 to 3"]),
        ({"shape": (4, 0, 4)}, ["(4, 0, 4)"]),
        ({"dtype": "int32"}, ["int32", "float64"]),
        ({"dtype": ">f8"}, [">f8"]),
        ({"transforms": ("dft", "dft", "dct2")}, ["('dft', 'dft', 'dct2')", "the last axis is the halved one"]),
        ({"transforms": "dct2", "kind": "r2c"}, ["the last axis is the halved one"]),
        ({"modes": (7, 5, 8)}, ["7 modes on z", "x is the last axis"]),
        ({"progress": 3}, ["callable"]),
        ({"boxes": 3}, ["AttributeError"]),
        ({"kind": "c2c"}, ["c2c", "float64"]),
        ({"normalise": "ortho"}, ["normalise", "normalize"]),
        ({"backend": "tcp"}, ["tcp", "p2p"]),
        ({"modes": (4, 4)}, ["(4, 4)", "3 axes"]),
        ({"boxes": {"real": None}}, ["real", "physical"]),
        ({"boxes": {"physical": np.s_[::2, :, :]}}, ["step"]),
        ({"like": 3}, ["plan"]),
        ({"stream": "default"}, ["stream"]),
    ],
)
def test_one_ranks_wrong_argument_is_an_error_on_all(wrong, words):
    with refused(*words):
        pydtfft.Plan(comm, **{"shape": SHAPE, **(wrong if is_last else {})})


def test_errors_of_the_library_keep_their_code():
    with refused("COMM_WORLD"):
        pydtfft.Plan(MPI.COMM_NULL, SHAPE)
    if comm.size > 1:
        with refused("batch", code="mismatch"):
            pydtfft.Plan(comm, SHAPE, batch=1 + comm.rank)
    assert pickle.loads(pickle.dumps(pydtfft.Error("lost", "io"))).code == "io"


def test_a_plan_on_some_of_the_ranks():
    half = comm.Split(comm.rank % 2)
    whole = random(SHAPE, seed=comm.rank % 2)
    plan = pydtfft.Plan(half, SHAPE)
    half.Free()
    assert_part(plan.forward(plan.physical.scatter(whole)), plan.spectral, np.fft.rfftn(whole))


def test_reports():
    with pydtfft.Plan(comm, SHAPE, backend="p2p") as plan:
        report = plan.report()
        assert (report.backend, report.machine.ranks) == ("p2p", comm.size)
        assert report.steps[0].name in str(report) and "8x5x6" in plan.describe()
        assert [step.name for step in plan.profile("forward", plan.physical.zeros())]
        assert plan.report("transpose", "x_pencil", plan.z_pencil).steps != report.steps
    paper = pydtfft.explain(pydtfft.Machine(ranks=4, gpu="h100"), (256, 64, 128), "complex64", grid="slab")
    assert paper.field_bytes == 256 * 64 * 128 * 8 // 4
    assert paper.kernels[0].candidates[0].score > 0
    assert any(backend.name == "p2p" and backend.available for backend in pydtfft.system_info(comm).cpu_backends)


def test_a_mistyped_variable_is_named(monkeypatch):
    monkeypatch.setenv("DTFFT_GIRD", "2x2")
    assert any("DTFFT_GIRD" in sentence for sentence in pydtfft.system_info(comm).rank.ignored_variables)


def test_advice_is_in_numpys_order():
    advice = pydtfft.advise((509, 61, 251), fixed=[0], count=3)
    assert advice.given.shape == (509, 61, 251) and advice.given.axes == (0, 1, 2)
    best = advice.candidates[0]
    assert best.shape[0] == 509 and best.shape[2] > 251 and best.speedup > 1
    for size in pydtfft.advise((16, 512, 128), fixed=[0, 1, 2], reorder=True).candidates:
        assert size.shape == tuple((16, 512, 128)[axis] for axis in size.axes)


def test_progress_is_told():
    told = []
    pydtfft.Plan(comm, (16, 16, 16), effort="measure", progress=lambda *step: told.append(step))
    assert comm.size == 1 or comm.allreduce(len(told)) > 0
    assert all(isinstance(task, str) and 0 <= done <= total for task, done, total in told)


@pytest.mark.parametrize("what", ["plan", "advice"])
@pytest.mark.parametrize("has_progress", [False, True])
def test_ctrl_c_on_one_rank_stops_a_measurement_on_all(what, has_progress):
    if what == "plan" and comm.size == 1:
        pytest.skip("One rank has no exchanges to measure")
    told = []
    progress = (lambda *step: told.append(step)) if has_progress else None
    with pytest.raises(KeyboardInterrupt), ctrl_c_inside_the_library(is_last):
        if what == "plan":
            pydtfft.Plan(comm, (32, 32, 32), effort="patient", progress=progress)
        else:
            pydtfft.advise((31, 31, 31), comm=comm, progress=progress)
    assert all(done < total for _, done, total in told)


def test_progress_can_end_the_program():
    def progress(*step):
        if comm.rank == 0:
            sys.exit(3)

    with pytest.raises(SystemExit if comm.rank == 0 else KeyboardInterrupt):
        pydtfft.advise((15, 15, 15), comm=comm, progress=progress)


def test_a_plan_is_collected_although_its_progress_refers_to_it():
    owner = []
    owner.append(pydtfft.Plan(comm, SHAPE, progress=owner.insert))
    alive = weakref.ref(owner[0])
    del owner
    gc.collect()
    assert alive() is None


def test_other_threads_run_while_a_plan_does():
    if comm.size > 1:
        pytest.skip("One rank is enough")
    plan = pydtfft.Plan(comm, (128, 128, 128))
    u, u_hat = plan.physical.zeros(), plan.spectral.zeros()
    calls = []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So this thread gets the GIL back only if the other gives it up.
    try:
        thread = threading.Thread(target=lambda: [calls.append(plan.forward(u, out=u_hat)) for _ in range(50)])
        thread.start()
        seen = len(calls)
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen < len(calls) == 50


def test_ranks_free_their_plans_in_any_order(arrays):
    plans = [arrays.plan(SHAPE, backend=backend) for backend in ("direct", "p2p", "alltoall")]
    for plan in plans:
        plan.forward(plan.physical.zeros(arrays.xp))
        plan.cycle = plan
    alive = [weakref.ref(plan) for plan in plans]
    del plan
    for turn in range(comm.size):
        while turn == comm.rank and plans:
            plans.pop(comm.rank % len(plans))
            gc.collect()
        comm.Barrier()
    assert not any(plan() for plan in alive)


@pytest.mark.parametrize("backend", ["direct", "p2p", "alltoall"])
@pytest.mark.parametrize("is_closed", [True, False])
def test_a_started_plan_that_has_sent_nothing_frees_its_arrays(backend, is_closed):
    plan = pydtfft.Plan(comm, SHAPE, backend=backend)
    u, u_hat = plan.physical.zeros(), plan.spectral.zeros()
    plan.start("forward", u, out=u_hat)
    alive = [weakref.ref(u), weakref.ref(u_hat)]
    del u, u_hat
    assert all(array() is not None for array in alive)
    if is_closed:
        plan.close()
    else:
        del plan
    assert all(array() is None for array in alive)


@pytest.mark.skipif(comm.size == 1, reason="One rank sends no messages")
@pytest.mark.parametrize("backend", ["p2p", "alltoall"])
def test_a_closed_plan_keeps_its_arrays_until_their_messages_have_ended(backend):
    """Without `check` a start sends at once, and with one exchange the others need nothing more from rank 0."""
    whole = random((32, 32, 32))
    plan = pydtfft.Plan(comm, whole.shape, backend=backend, grid="slab", chunks=1, workspace="caller", check=False)
    lent = [plan.physical.scatter(whole), plan.spectral.zeros(), np.zeros(plan.workspace_bytes, np.uint8)]
    plan.set_workspace(lent[2])
    alive = [weakref.ref(array) for array in lent]
    if comm.rank == 0:
        plan.start("forward", lent[0], out=lent[1])
        plan.close()
        lent.clear()
        assert all(array() is not None for array in alive)
    comm.Barrier()
    if comm.rank != 0:
        plan.start("forward", lent[0], out=lent[1])
        assert_part(plan.wait(), plan.spectral, np.fft.rfftn(whole))
        plan.close()
        lent.clear()
    comm.Barrier()
    pydtfft.Plan(comm, (2, 2, 2)).close()
    assert all(array() is None for array in alive)


def test_a_plan_keeps_no_array_after_wait():
    with pydtfft.Plan(comm, SHAPE) as plan:
        u = plan.physical.zeros()
        plan.start("forward", u)
        alive = [weakref.ref(u), weakref.ref(plan.wait())]
        del u
        assert all(array() is None for array in alive)


def test_a_closed_plan_says_so():
    with pydtfft.Plan(comm, SHAPE) as plan:
        u = plan.physical.zeros()
    plan.close()
    with refused("closed", code="invalid_state"):
        plan.forward(u)


def test_everything_public_has_a_docstring():
    for module in (pydtfft, pydtfft.hdf5):
        for item in (getattr(module, name) for name in module.__all__):
            members = vars(item) if inspect.isclass(item) else {}
            methods = [m for name, m in members.items() if not name.startswith("_") and inspect.isfunction(m)]
            assert all(documented.__doc__ for documented in (item, *methods)), item
