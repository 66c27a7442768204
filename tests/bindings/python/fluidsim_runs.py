"""Usage: fluidsim_runs.py METHOD FILE

Makes short runs of fluidsim in 2D and 3D with a method of fluidfft. With "with_pyfftw", on one rank, it saves their
results in FILE. With any other, it compares its own with those.
"""

import sys

import numpy as np
from fluidsim.solvers.ns2d.solver import Simul as Simul2D
from fluidsim.solvers.ns3d.solver import Simul as Simul3D
from mpi4py import MPI


def simulation(solver, method, shape):
    params = solver.create_default_params()
    params.oper.type_fft = f"fft{len(shape)}d.{method}"
    for axis, points, length in zip("xyz", shape[::-1], (6.0, 5.0, 4.0), strict=False):
        setattr(params.oper, f"n{axis}", points)
        setattr(params.oper, f"L{axis}", length)
    params.nu_2 = 0.01
    params.init_fields.type = "in_script"
    params.time_stepping.USE_CFL = False  # The step that it would choose depends on the ranks.
    params.time_stepping.deltat0 = 0.01
    params.time_stepping.USE_T_END = False
    params.time_stepping.it_end = 6
    params.output.HAS_TO_SAVE = False
    params.output.periods_print.print_stdout = 0
    return solver(params)


def part(operator):
    corner, shape = operator.seq_indices_first_X, operator.shapeX_loc
    return tuple(slice(first, first + n) for first, n in zip(corner, shape, strict=True))


def spectrum_of_noise(operator, seed):
    whole = 5 * np.random.default_rng(seed).standard_normal(operator.shapeX_seq)
    spectrum = operator.fft(np.ascontiguousarray(whole[part(operator)]))
    operator.dealiasing(spectrum)
    return spectrum


def run_2d(method):
    sim = simulation(Simul2D, method, (20, 32))
    sim.state.init_from_rotfft(spectrum_of_noise(sim.oper, 0))
    sim.time_stepping.start()
    energy = sim.output.compute_energy_fft()
    return sim, [*sim.oper.compute_1dspectra(energy), sim.oper.compute_2dspectrum(energy)]


def run_3d(method, shape):
    sim = simulation(Simul3D, method, shape)
    velocity = [spectrum_of_noise(sim.oper, seed) for seed in range(3)]
    sim.oper.project_perpk3d(*velocity)
    sim.state.init_statespect_from(vx_fft=velocity[0], vy_fft=velocity[1], vz_fft=velocity[2])
    sim.state.statephys_from_statespect()
    sim.time_stepping.start()
    energy = sim.output.compute_energy_fft()
    return sim, [*sim.oper.compute_1dspectra(energy), sim.oper.compute_3dspectrum(energy)]


def main(method, file):
    runs = {"2d": run_2d(method), "3d": run_3d(method, (10, 14, 16)), "pencils": run_3d(method, (3, 14, 16))}
    saved = {}
    for name, (sim, spectra) in runs.items():
        assert sim.time_stepping.it == 6
        assert ("dtfft" in sim.oper.oper_fft.get_short_name()) == ("dtfft" in method)
        numbers = np.concatenate([[sim.output.compute_energy()], *spectra])
        fields = np.asarray(sim.state.state_phys)
        if method == "with_pyfftw":
            saved |= {f"{name} numbers": numbers, f"{name} fields": fields}
            continue
        with np.load(file) as expected:
            np.testing.assert_allclose(numbers, expected[f"{name} numbers"], rtol=1e-10, atol=1e-20)
            np.testing.assert_allclose(fields, expected[f"{name} fields"][(..., *part(sim.oper))], rtol=0, atol=1e-11)
    if saved:
        np.savez(file, **saved)
    # On several ranks, fluidsim turns an exception into the exit status 0.
    MPI.COMM_WORLD.Barrier()
    print("All runs have passed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
