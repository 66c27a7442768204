"""The recipe of docs/migrating.md, against mpi4py-fft itself."""

import re
from pathlib import Path

import numpy as np
import pytest

from support import comm, random

mpi4py_fft = pytest.importorskip("mpi4py_fft")


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("grid", [None, (-1,)])
def test_a_plan_works_on_the_arrays_of_mpi4py_fft(dtype, grid):
    page = (Path(__file__).parents[3] / "docs" / "migrating.md").read_text(encoding="utf-8")
    recipe = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], recipe)

    fft = mpi4py_fft.PFFT(comm, (10, 9, 14), dtype=dtype, grid=grid)
    u, u_hat = mpi4py_fft.newDistArray(fft, False), mpi4py_fft.newDistArray(fft, True)
    u[...] = random((10, 9, 14), dtype)[fft.local_slice(False)]
    with recipe["plan_like_mpi4py_fft"](comm, fft) as plan:
        plan.forward(u, out=u_hat)
    np.testing.assert_allclose(np.asarray(u_hat), fft.forward(u), atol=1e-14)
