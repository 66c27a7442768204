"""What goes wrong on one rank is an error on all, and the next call is right."""

import numpy as np
import pydtfft
import pytest

from support import LAST, assert_part, comm, is_last, random, refused

SHAPE = (6, 5, 8)
several_ranks = pytest.mark.skipif(comm.size == 1, reason="It takes two ranks to differ")


def assert_next_call_is_right(plan):
    whole = random(SHAPE, seed=5)
    assert_part(plan.forward(plan.physical.full(whole[plan.physical.slices])), plan.spectral, np.fft.rfftn(whole))


class Raising(np.ndarray):
    """An array that raises its `error` as soon as it is looked at."""

    @property
    def flags(self):
        raise self.error


def raising(u, error):
    array = u.view(Raising)
    array.error = error
    return array


# The right call, the last rank's, and words of the error.
MISTAKES = {
    "type": (lambda p, u: p.forward(u), lambda p, u: p.forward(u.astype("float32")), "float32"),
    "missing": (lambda p, u: p.forward(u), lambda p, u: p.forward(), "TypeError"),
    "keyword": (lambda p, u: p.forward(u), lambda p, u: p.forward(u, output=u), "output"),
    "empty list": (lambda p, u: p.forward([u]), lambda p, u: p.forward([]), "0 fields"),
    "any exception": (lambda p, u: p.forward(u), lambda p, u: p.forward(raising(u, KeyError("\udc80"))), "KeyError"),
    "multiplier": (lambda p, u: p.convolve(p.multiplier.zeros(), u), lambda p, u: p.convolve(None, u), "NoneType"),
    "space": (
        lambda p, u: p.transpose("physical", "physical_z_pencil", u),
        lambda p, u: p.transpose("physical", "z", u),
        "'z' is not a space",
    ),
    "sides": (lambda p, u: p.halo("physical", u), lambda p, u: p.halo("physical", u, sides=3), "TypeError"),
    "profile": (lambda p, u: p.profile("forward", u), lambda p, u: p.profile("fwd", u), "fwd"),
    "fields": (lambda p, u: p.prepare("forward", fields=1), lambda p, u: p.prepare("forward", fields=1.0), "1.0"),
    "huge": (lambda p, u: p.prepare("forward", fields=1), lambda p, u: p.prepare("forward", fields=2**70), "2**31"),
    "prepare": (lambda p, u: p.prepare("forward"), lambda p, u: p.prepare(), "TypeError"),
    "gather": (lambda p, u: p.physical.gather(u), lambda p, u: p.physical.gather(), "TypeError"),
    "root": (lambda p, u: p.physical.gather(u, 0), lambda p, u: p.physical.gather(u, 0.0), "integer"),
    "xp": (
        lambda p, u: p.physical.scatter(np.zeros(SHAPE)),
        lambda p, u: p.physical.scatter(np.zeros(SHAPE), xp=pytest),
        "xp is",
    ),
}


@pytest.mark.parametrize("backend", ["direct", "p2p"])
def test_a_mistake_in_a_blocking_call(backend):
    with pydtfft.Plan(comm, SHAPE, backend=backend) as plan:
        for right, wrong, word in MISTAKES.values():
            with refused(LAST, word):
                (wrong if is_last else right)(plan, plan.physical.zeros())
            assert_next_call_is_right(plan)


def test_a_mistake_in_a_transform_on_any_device(arrays):
    whole = random(SHAPE)
    with arrays.plan(SHAPE) as plan:
        u = arrays.part(plan.physical, whole)
        with refused(LAST, "shape"):
            plan.forward(u[0] if is_last else u)
        assert_part(plan.forward(u), plan.spectral, np.fft.rfftn(whole))


def test_the_failing_rank_keeps_its_cause():
    with pydtfft.Plan(comm, SHAPE) as plan:
        u, cause = plan.physical.zeros(), MemoryError()
        with pytest.raises(pydtfft.Error) as caught:
            plan.forward(raising(u, cause) if is_last else u)
        assert caught.value.code == "out_of_memory"
        assert caught.value.__cause__ is (cause if is_last else None)

        with pytest.raises(SystemExit if is_last else KeyboardInterrupt):
            plan.forward(raising(u, SystemExit()) if is_last else u)
        assert_next_call_is_right(plan)


@pytest.mark.parametrize("ends_by", ["wait", "test"])
@pytest.mark.parametrize("wrong", [("fwd", 1), ("forward",), (), ("forward", 1)])
def test_a_mistake_in_start(wrong, ends_by):
    with pydtfft.Plan(comm, SHAPE) as plan:
        if is_last:
            with refused(LAST):
                plan.start(*wrong)
        else:
            plan.start("forward", plan.physical.zeros())
            with refused(LAST):
                while ends_by == "test" and not plan.test():
                    pass
                plan.wait()
        assert_next_call_is_right(plan)


def test_a_refused_start_waits_for_no_other_rank():
    with pydtfft.Plan(comm, SHAPE) as plan:
        if is_last:
            with refused("fwd"):
                plan.start("fwd")
        comm.Barrier()
        if not is_last:
            plan.start("forward", plan.physical.zeros())
            with refused(LAST, "fwd"):
                plan.wait()
        assert_next_call_is_right(plan)


def test_a_mistake_in_set_workspace():
    with pydtfft.Plan(comm, SHAPE, workspace="caller") as plan:
        memory = np.zeros(plan.workspace_bytes, np.uint8)
        for wrong in ([], [None], [np.zeros((2, 2))]):
            with refused(LAST):
                plan.set_workspace(*(wrong if is_last else [memory]))
        plan.set_workspace(memory)
        assert_next_call_is_right(plan)


def test_a_failure_after_the_messages_of_scatter(monkeypatch):
    with pydtfft.Plan(comm, SHAPE) as plan:
        with monkeypatch.context() as patch, refused(LAST, "allocate"):
            if is_last:
                patch.delattr(pydtfft._form.Form, "allocate")
            plan.physical.scatter(np.zeros(SHAPE))
        assert_next_call_is_right(plan)


def test_arguments_that_do_not_fit_a_call_on_a_communicator():
    for function, right in ((pydtfft.Plan, [SHAPE]), (pydtfft.system_info, [])):
        with refused(LAST, "TypeError"):
            function(comm, *([SHAPE, float, 3] if is_last else right))
    with refused(LAST, "colour"):
        pydtfft.advise(SHAPE, comm=comm, **({"colour": 1} if is_last else {}))


@several_ranks
def test_ranks_that_make_different_calls():
    with pydtfft.Plan(comm, SHAPE) as plan:
        u, u_hat = plan.physical.zeros(), plan.spectral.zeros()
        for others, last, words in (
            (lambda: plan.forward(u), lambda: plan.backward(u_hat), ["forward", "backward"]),
            (lambda: plan.forward(u), lambda: plan.physical.gather(u), ["forward", "gather"]),
            (lambda: plan.forward(u), lambda: plan.prepare("forward"), ["forward", "prepare"]),
            (lambda: plan.prepare("forward"), lambda: plan.prepare("convolve"), ["forward", "convolve"]),
            (lambda: plan.physical.gather(u), lambda: plan.physical.scatter(None), ["gather", "scatter"]),
            (lambda: plan.physical.gather(u), lambda: plan.spectral.gather(u_hat), ["physical", "spectral"]),
            (lambda: plan.physical.gather(u), lambda: plan.physical.gather(u, 1), ["root 0", "root 1"]),
            (lambda: pydtfft.Plan(comm, SHAPE), lambda: pydtfft.system_info(comm), ["Plan", "system_info"]),
        ):
            with refused(*words, code="mismatch"):
                (last if is_last else others)()
            assert_next_call_is_right(plan)


def test_without_check_only_operations_go_unagreed():
    with pydtfft.Plan(comm, SHAPE, check=False) as plan:
        u = plan.physical.zeros()
        if is_last:
            with pytest.raises(TypeError):
                plan.forward()
        with refused(LAST, "float32"):
            plan.physical.gather(u.astype("float32") if is_last else u)
        with refused(LAST, "1.0"):
            plan.prepare("forward", fields=1.0 if is_last else 1)
        assert_next_call_is_right(plan)


def test_gather_works_while_an_operation_is_started():
    whole = random(SHAPE)
    with pydtfft.Plan(comm, SHAPE) as plan:
        plan.start("forward", plan.physical.scatter(whole))
        assert_part(plan.physical.scatter(plan.physical.gather(whole[plan.physical.slices])), plan.physical, whole, 0)
        assert_part(plan.wait(), plan.spectral, np.fft.rfftn(whole))
