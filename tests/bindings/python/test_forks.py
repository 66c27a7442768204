"""A forked child gets a result or an error, and never harms its parents."""

import gc
import multiprocessing
import signal
import threading
from contextlib import suppress

import numpy as np
import pydtfft
import pytest
from mpi4py import MPI

from support import assert_part, comm, random, refused

SHAPE = (16, 12, 20)
whole = random(SHAPE)
spectrum = np.fft.rfftn(whole)

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_a_child(work):
    def with_a_deadline():
        signal.alarm(60)
        work()

    child = multiprocessing.get_context("fork").Process(target=with_a_deadline)
    child.start()
    child.join()
    assert child.exitcode == 0


def assert_works(plan):
    assert_part(plan.forward(plan.physical.scatter(whole)), plan.spectral, spectrum)


@pytest.mark.parametrize("backend", ["direct", "p2p"])
def test_a_child_closes_and_drops_its_copies_of_plans(backend):
    plans = [pydtfft.Plan(comm, SHAPE, backend=backend, threads=2) for _ in range(3)]
    for plan in plans:
        assert_works(plan)
    del plan
    plans[0].start("forward", plans[0].physical.scatter(whole))

    def free_all():
        plans[1].close()
        plans.clear()
        gc.collect()

    in_a_child(free_all)
    assert_part(plans[0].wait(), plans[0].spectral, spectrum)
    for plan in plans:
        assert_works(plan)


@pytest.mark.skipif(comm.size == 1, reason="There are no other ranks")
@pytest.mark.parametrize("check", [True, False])
def test_a_child_cannot_reach_other_ranks(check):
    with pydtfft.Plan(comm, SHAPE, threads=2, check=check) as plan:
        u = plan.physical.zeros()

        def try_all():
            for call in (
                lambda: plan.forward(u),
                lambda: plan.start("forward", u),
                lambda: plan.prepare("convolve"),
                lambda: plan.physical.gather(u),
                lambda: plan.physical.scatter(whole),
                lambda: pydtfft.Plan(comm, SHAPE),
                lambda: pydtfft.advise(SHAPE, comm=comm),
                lambda: pydtfft.system_info(comm),
            ):
                with refused("fork", code="invalid_state"):
                    call()

        in_a_child(try_all)
        assert_works(plan)


def test_a_child_uses_and_makes_plans_of_one_rank():
    with pydtfft.Plan(MPI.COMM_SELF, SHAPE, threads=2) as plan:
        assert_works(plan)

        def use():
            assert_works(plan)
            np.testing.assert_array_equal(plan.physical.gather(whole), whole)
            assert_works(pydtfft.Plan(MPI.COMM_SELF, SHAPE))

        in_a_child(use)
        assert_works(plan)


@pytest.mark.skipif(comm.size > 1, reason="One rank is enough")
def test_a_child_does_not_wait_for_a_thread_of_its_parent():
    plan = pydtfft.Plan(comm, (64, 64, 64))
    u, is_over = plan.physical.zeros(), threading.Event()

    def transform_until_over():
        while not is_over.is_set():
            plan.forward(u)

    def use():
        with suppress(pydtfft.Error):
            assert not plan.forward(u).any()

    thread = threading.Thread(target=transform_until_over)
    thread.start()
    try:
        for _ in range(3):
            in_a_child(use)
    finally:
        is_over.set()
        thread.join()
