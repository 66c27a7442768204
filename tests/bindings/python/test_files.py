import numpy as np
import pydtfft
import pytest
from mpi4py import MPI
from pydtfft import hdf5

from support import LAST, assert_part, comm, is_last, random, refused


@pytest.fixture(autouse=True)
def needs_hdf5():
    with pytest.raises(pydtfft.Error) as caught:
        hdf5.Reader(comm, "")
    if caught.value.code == "unsupported":
        pytest.skip("This build has no HDF5")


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


@pytest.fixture
def space():
    with pydtfft.Plan(comm, (6, 8)) as plan:
        yield plan.physical


def store(file, space, *paths, value=1, **options):
    with hdf5.Writer(comm, file, **options) as writer:
        for path in paths:
            writer.write(path, space, space.zeros() + value)


def contents(file, space):
    """The one value of each dataset."""
    with hdf5.Reader(comm, file) as reader:
        return {found.path: comm.bcast(reader.read(found.path, space).max(initial=0)) for found in reader.datasets()}


def test_a_dataset_is_lost_only_on_request(folder, space):
    file = folder / "a.h5"
    store(file, space, "a")
    with refused("/a", code="io"):
        store(file, space, "b")
    store(file, space, "b", value=2, append=True)
    assert contents(file, space) == {"/a": 1, "/b": 2}
    store(file, space, "a", "b", value=3)
    with refused(LAST, "append", "replace"):
        store(file, space, append=True, replace=is_last)
    store(file, space, "c", replace=True)
    assert contents(file, space) == {"/c": 1}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda writer, space: writer.write("b", space, space.zeros().astype("float32")),
        lambda writer, space: writer.write("b", space.zeros()),
        lambda writer, space: writer.write("b", None, space.zeros()),
        lambda writer, space: writer.write(7, space, space.zeros()),
        lambda writer, space: writer.write("b", space, space.zeros(), batch_shape=[1.5]),
        lambda writer, space: writer.set_attribute("time", 1j),
    ],
)
def test_a_write_that_one_rank_refuses_never_commits(folder, space, mistake):
    store(folder / "a.h5", space, "a")
    with refused("failed", code="invalid_state"), hdf5.Writer(comm, folder / "a.h5") as writer:
        writer.write("a", space, space.zeros())
        with refused(LAST):
            if is_last:
                mistake(writer, space)
            else:
                writer.write("b", space, space.zeros())
    assert contents(folder / "a.h5", space) == {"/a": 1}


@pytest.mark.parametrize("leaver", sorted({0, comm.size - 1}))
def test_an_exception_in_the_block_of_one_rank_reaches_all(folder, space, leaver):
    store(folder / "a.h5", space, "a")
    own = comm.rank == leaver
    expected = pytest.raises(ValueError, match="diverged") if own else refused(f"rank {leaver}", "ValueError: diverged")
    with expected, hdf5.Writer(comm, folder / "a.h5") as writer:
        writer.write("a", space, space.zeros())
        if own:
            raise ValueError("diverged")
    assert contents(folder / "a.h5", space) == {"/a": 1}


def test_after_a_read_that_one_rank_refuses_the_next_is_right(folder, space):
    store(folder / "a.h5", space, "a")
    with refused(LAST):
        hdf5.Reader(comm, None if is_last else folder / "a.h5")
    with hdf5.Reader(comm, folder / "a.h5") as reader:
        with refused(LAST):
            reader.read("a", space, netcdf=True, fill="zero" if is_last else 0)
        with refused(LAST, "'age'", code="io"):
            reader.attribute("age" if is_last else "dtfft_format_version")
        assert (reader.read("a", space) == 1).all()


def test_attributes_come_back_exactly_or_are_refused_by_name(folder):
    kept = [2**63 + 12345, np.uint64(2**64 - 1), -(2**63), [1, 2**63 + 1], [2**53, 0.5], list(range(10000)), [], "é"]
    with hdf5.Writer(comm, folder / "a.h5") as writer:
        for index, value in enumerate(kept):
            writer.set_attribute(str(index), value)
    with hdf5.Reader(comm, folder / "a.h5") as reader:
        assert [reader.attribute(str(index)) for index in range(len(kept))] == kept
    masked = np.ma.array([1, 2], mask=[0, 1])
    for value in (2**64, [-1, 2**63], [2**53 + 1, 0.5], np.longdouble(1) / 3, masked, "\udc80", "a\0b"):
        with pytest.raises(pydtfft.Error, match="'seed'"), hdf5.Writer(comm, folder / "a.h5") as writer:
            writer.set_attribute("seed", value)
