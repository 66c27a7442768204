import numpy as np
import pydtfft
import pytest
from mpi4py import MPI
from pydtfft import hdf5

from support import assert_part, comm, random, refused

pytestmark = pytest.mark.skipif(
    not any(part.name == "HDF5" and part.available for part in pydtfft.system_info(comm).libraries),
    reason="This build has no HDF5",
)


def test_a_checkpoint_opens_on_other_ranks(arrays, folder):
    whole = random((3, 6, 5, 8))
    with arrays.plan(whole.shape[1:], batch=3, ghost=1) as plan, hdf5.Writer(comm, folder / "é.h5") as file:
        file.write("flow/u", plan.physical, arrays.of(whole[plan.physical.slices]))
        file.set_attribute("time", np.float32(0.5))
        file.set_attribute("steps", (1, 2), of="flow/u")
        file.set_attribute("name", "vortex")

    alone = pydtfft.Plan(MPI.COMM_SELF, whole.shape[1:], batch=3, device=arrays.device)
    with hdf5.Reader(MPI.COMM_SELF, str(folder / "é.h5")) as file:
        assert [(found.path, found.shape) for found in file.datasets()] == [("/flow/u", whole.shape)]
        assert (file.attribute("time"), file.attribute("name")) == (0.5, "vortex")
        assert file.attribute("steps", of="flow/u") == [1, 2]
        assert_part(file.read("flow/u", alone.physical, xp=arrays.xp), alone.physical, whole, 0)
        with refused("age", code="io"):
            file.attribute("age")


def test_netcdfs_conventions_apply_if_asked(folder):
    whole = np.arange(48.0).reshape(6, 8)
    with pydtfft.Plan(comm, whole.shape) as plan:
        with hdf5.Writer(comm, folder / "a.nc") as file:
            file.write("u", plan.physical, whole[plan.physical.slices])
            file.set_attribute("scale_factor", 0.5, of="u")
            file.set_attribute("missing_value", 10.0, of="u")
        with hdf5.Reader(comm, folder / "a.nc") as file:
            assert "scale_factor 0.5" in file.variable("u").applied
            assert_part(file.read("u", plan.physical), plan.physical, whole, 0)
            file.read("u", plan.physical, netcdf=True)
            assert file.non_finite == (1, (1, 2))
            filled = file.read("u", plan.physical, netcdf=True, fill=-1)
            assert_part(filled, plan.physical, np.where(whole == 10, -1, whole / 2), 0)


def test_a_failed_write_leaves_the_older_file(folder):
    with pydtfft.Plan(comm, (6, 8)) as plan:
        u = plan.physical.zeros()
        with hdf5.Writer(comm, folder / "a.h5") as file:
            file.write("old", plan.physical, u)
        with refused("float32"), hdf5.Writer(comm, folder / "a.h5") as file:
            file.write("new", plan.physical, u.astype("float32") if comm.rank == 0 else u)
        with refused("a.h5", code="io"):
            hdf5.Writer(comm, folder / "a.h5", replace=False)
        assert [found.path for found in hdf5.Reader(comm, folder / "a.h5").datasets()] == ["/old"]
