"""The recipe of docs/migrating.md, against mpi4py-fft itself."""

import re
from pathlib import Path

import numpy as np
import pytest

from support import comm, random

mpi4py_fft = pytest.importorskip("mpi4py_fft")

SHAPE = (10, 9, 14)


def recipe():
    page = (Path(__file__).parents[3] / "docs" / "migrating.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names["plan_like_mpi4py_fft"]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    "options",
    [{}, {"grid": (-1,)}, {"axes": (1, 2), "grid": (-1,)}, {"axes": (0, -1)}, {"padding": [1.5, 1.5, 1.5]}],
    ids=str,
)
def test_a_plan_works_on_the_arrays_of_mpi4py_fft(dtype, options):
    fft = mpi4py_fft.PFFT(comm, SHAPE, dtype=dtype, **options)
    u, u_hat = mpi4py_fft.newDistArray(fft, False), mpi4py_fft.newDistArray(fft, True)
    back = mpi4py_fft.newDistArray(fft, False)
    u[...] = random(fft.global_shape(False), dtype)[fft.local_slice(False)]
    with recipe()(comm, fft, SHAPE, options.get("axes")) as plan:
        plan.forward(u, out=u_hat)
        plan.backward(u_hat, out=back)
    np.testing.assert_allclose(np.asarray(u_hat), fft.forward(u), atol=1e-14)
    np.testing.assert_allclose(np.asarray(back), fft.backward(u_hat), atol=1e-13)


def test_real_data_that_is_halved_on_another_axis_is_refused():
    fft = mpi4py_fft.PFFT(comm, SHAPE, axes=(2, 0, 1), dtype="float64")
    with pytest.raises(ValueError, match="halves the last axis"):
        recipe()(comm, fft, SHAPE, (2, 0, 1))
