"""Written against release 2, and never edited. Run on 2 ranks. Given the name of packed.nc, it only works on files."""

import sys

import numpy as np
import pydtfft
from mpi4py import MPI

comm = MPI.COMM_WORLD
SHAPE = (9, 10, 12)


def show(name, *values):
    if comm.rank == 0:
        print(name, *values)


def pattern(z, y, x):
    return np.sin(1.0 + x + 3 * y * y + 7 * z + x * z)


def filled(plan, **keywords):
    return plan.physical.full(pattern(*plan.physical.indices()), **keywords)


def show_sum(name, space, field):
    """Changes if any element has another value or lies at another global index."""
    total = comm.allreduce(complex(np.sum(field * (2 + pattern(*space.indices())))))
    show(name, total.real + 0.5 * total.imag)


def show_error(name, call):
    try:
        call()
        show(name, "none")
    except pydtfft.Error as error:
        show(name, error.code)


def transforms():
    whole = pattern(*np.indices(SHAPE))
    with pydtfft.Plan(comm, SHAPE, "float64", grid="slab", engine="native", multiplier="real") as plan:
        physical, spectral = plan.physical, plan.spectral
        show("plan", plan.kind, plan.shape, plan.dtype, plan.device, plan.option("normalize"), plan.report().grid)
        for space in (physical, spectral, plan.y_pencil, plan.physical_z_pencil):
            show(space.name, space.dtype, space.global_shape, space.shape, [(s.start, s.stop) for s in space.slices])

        u = physical.scatter(whole)
        u_hat = plan.forward(u)
        show("is_rfftn", np.allclose(u_hat, np.fft.rfftn(whole)[spectral.slices]))
        show_sum("forward", spectral, u_hat)
        show_sum("other_strides", spectral, plan.forward(np.asfortranarray(u)))
        show_sum("backward", physical, plan.backward(u_hat, out=physical.empty()))
        show("energy", comm.allreduce(float(np.sum(spectral.weights() * abs(u_hat) ** 2))))

        kz, ky, kx = spectral.wavenumbers(lengths=(1, 2, 3))
        smooth = plan.convolve(plan.multiplier.full(np.exp(-0.001 * (kx**2 + ky**2 + kz**2))), u)
        gathered = physical.gather(smooth)
        show("convolve", None if gathered is None else float(np.sum(gathered * whole)))
        steps = plan.profile("forward", u, out=u_hat)
        show("profile", len(steps) > 0 and all(step.name and step.seconds >= 0 for step in steps))
        show_error("wrong_type", lambda: plan.forward(u.astype("float32")))
    show_error("wrong_option", lambda: pydtfft.Plan(comm, SHAPE, wire="triple"))


def options():
    plan = pydtfft.Plan(comm, SHAPE, support=(7, 5, 6), modes=(9, 7, 8), normalize="forward", max_workspace="1MiB")
    show("support", plan.physical.global_shape, plan.spectral.global_shape, plan.option("support"))
    show_sum("support.forward", plan.spectral, plan.forward(filled(plan)))

    rows = slice(0, 3) if comm.rank == 0 else slice(3, 10)
    plan = pydtfft.Plan(comm, SHAPE, "complex128", boxes={"physical": np.s_[:, rows, :]})
    show_sum("boxes", plan.spectral, plan.forward(filled(plan)))
    cosines = pydtfft.Plan(comm, SHAPE, transforms=("none", "dst1", "dct2"), like=plan)
    show("like", cosines.kind, cosines.physical.shape)
    show_sum("r2r", cosines.spectral, cosines.forward(filled(cosines)))

    plan = pydtfft.Plan(comm, SHAPE, batch=3, in_place=True)
    fields = [filled(plan, single=True) for _ in range(2)]
    fields[1] **= 2
    spectra = plan.forward(fields, out=[plan.spectral.view(u, single=True) for u in fields])
    show("batch", plan.physical.global_shape, len(spectra))
    show_sum("in_place", plan.spectral, spectra[1])


def halos_and_transposes():
    plan = pydtfft.Plan(comm, SHAPE, grid="1x2", ghost=(1, 1, (2, 1)), periodic=(True, False, True))
    show("ghost", plan.option("ghost"))
    for keywords in ({}, {"sides": ("x", "z_low")}, {"walls": True}, {"mode": "add"}):
        p = plan.physical.zeros(ghosts=True)
        p += 7 + comm.rank
        p[plan.physical.interior] = filled(plan)
        plan.halo(plan.physical, p, **keywords)
        show("halo", p.shape, comm.allreduce(float(np.sum(p * (2 + pattern(*np.indices(p.shape)))))))

    plan.prepare("transpose", plan.physical, plan.physical_z_pencil)
    plan.start("transpose", plan.physical, plan.physical_z_pencil, p)
    while not plan.test():
        pass
    show_sum("started", plan.physical_z_pencil, plan.wait())
    show_sum("transpose", plan.x_pencil, plan.transpose("spectral", "x_pencil", plan.forward(p)))


def on_paper():
    machine = pydtfft.Machine(ranks=8, ranks_per_node=4, gpu="h100")
    report = pydtfft.explain(machine, (64, 64, 64), "complex128", grid="slab", backend="nccl", wire="single")
    sent = sum(step.node_bytes + step.network_bytes for step in report.steps)
    show("explain", report.grid, report.backend, report.machine.gpu, report.field_bytes, sent)

    advice = pydtfft.advise((30, 67, 101), "float32", machine=machine, count=3, fixed=[0])
    show("advice.given", advice.given.shape, advice.given.axes)
    show("advice.within_limits", 1 <= len(advice.candidates) <= 3, all(c.shape[0] == 30 for c in advice.candidates))
    info = pydtfft.system_info(comm)
    show("system", info.rank.node, any(backend.name == "p2p" and backend.available for backend in info.cpu_backends))


def files(path):
    plan = pydtfft.Plan(comm, (4, 6, 8))
    with pydtfft.hdf5.Reader(comm, path) as file:
        show("variable", file.variable("t").shape, len(file.sources()))
        show_sum("stored", plan.physical, file.read("t", plan.physical))
        t = file.read("t", plan.physical, netcdf=True, fill=-1.5)
        show_sum("unpacked", plan.physical, t)
        file.read("t", plan.physical, netcdf=True)
        show("non_finite", file.non_finite.total, file.non_finite.first)

    with pydtfft.hdf5.Writer(comm, "new.h5") as file:
        file.write("t_hat", plan.spectral, plan.forward(t))
        file.set_attribute("time", 0.5)
        file.set_attribute("unit", "K", of="t_hat")
    with pydtfft.hdf5.Reader(comm, "new.h5") as file:
        show("datasets", [(dataset.path, dataset.shape) for dataset in file.datasets()])
        show("attributes", file.attribute("time"), file.attribute("unit", of="t_hat"))
        show_sum("read", plan.spectral, file.read("t_hat", plan.spectral))
        show_error("no_such_attribute", lambda: file.attribute("step"))


if len(sys.argv) > 1:
    files(sys.argv[1])
else:
    transforms()
    options()
    halos_and_transposes()
    on_paper()
