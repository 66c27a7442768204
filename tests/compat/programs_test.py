"""Runs programs for FFTW-MPI with and without the layer, and compares what they print.

Usage, in the folder of the built programs: programs_test.py LAYER.SO FFTW_INCLUDE_FOLDER [SUITE]
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAYER = Path(sys.argv.pop(1)).resolve()
INCLUDES = Path(sys.argv.pop(1))
LOGGED = "DTFFT_LOG=plan"
PRELOADED = f"LD_PRELOAD={LAYER}"

Run = subprocess.CompletedProcess[str]


@functools.cache
def run(*command: str, ranks: int = 3, check: bool = True) -> Run:
    """The command may begin with settings of variables."""
    launch = [str(HERE.parent / "support" / "mpirun.sh"), str(ranks), "env", *command]
    result = subprocess.run(launch, capture_output=True, text=True, timeout=200, check=False)
    if check and result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stderr}")
    return result


def sizes_in(result: Run) -> list[str]:
    return re.findall(r"^sizes .*", result.stdout, re.MULTILINE)


def sums_in(result: Run) -> dict[str, str]:
    return dict(re.findall(r"^(.+): (\S+)$", result.stdout, re.MULTILINE))


def runners_in(result: Run) -> list[str]:
    return re.findall(r"^dtfft: .*: (dtfft|FFTW) runs it", result.stderr, re.MULTILINE)


class Comparison(unittest.TestCase):
    reference = "./c_fftw"

    def expect_results(self, result: Run, without: str = "no name", ranks: int = 3) -> None:
        """The plans whose names match `without` must be NULL."""
        expected = run(self.reference, ranks=ranks)
        self.assertTrue(sizes_in(expected))
        self.assertEqual(len(sizes_in(result)), len(sizes_in(expected)))
        for ours, theirs in zip(sizes_in(result), sizes_in(expected), strict=True):
            self.assertEqual(ours, theirs)
        sums = sums_in(result)
        self.assertEqual(sums.keys(), sums_in(expected).keys())
        for name, value in sums_in(expected).items():
            if re.match(without, name):
                self.assertEqual(sums[name], "NULL", name)
            else:
                self.assertAlmostEqual(float(sums[name]), float(value), 3 if name == "single" else 7, name)

    def expect_dtfft_where_it_can(self, result: Run) -> None:
        self.expect_results(result)
        plans = [name for name in sums_in(result) if name != "serial"]
        self.assertEqual(runners_in(result), ["FFTW" if name.startswith("lacking") else "dtfft" for name in plans])


class Symbols(unittest.TestCase):
    def test_it_exports_all_of_the_interface_and_only_names_of_fftw(self) -> None:
        listing = subprocess.check_output(
            ["nm", "--dynamic", "--defined-only", "--format=just-symbols", LAYER], text=True
        )
        header = (INCLUDES / "fftw3-mpi.h").read_text(encoding="utf-8")
        in_c = re.findall(r"FFTW_EXTERN .* XM\((\w+)\)", header)
        in_fortran = re.findall(r"name='(\w+)'", (INCLUDES / "fftw3-mpi.f03").read_text(encoding="utf-8"))
        wanted = {f"{prefix}_mpi_{name}" for prefix in ("fftw", "fftwf") for name in in_c} | set(in_fortran)
        self.assertEqual({name for name in listing.split() if "_mpi_" in name}, wanted)
        self.assertEqual([name for name in listing.split() if not re.match(r"[ds]?fftwf?_", name)], [])


class LinkOrders(Comparison):
    def test_before_fftw(self) -> None:
        self.expect_dtfft_where_it_can(run(LOGGED, "./c_layer_first"))

    def test_it_is_silent_unless_asked(self) -> None:
        self.assertEqual(run("./c_layer_first").stderr, "")

    def test_in_a_program_that_has_stubs_for_functions(self) -> None:
        self.expect_dtfft_where_it_can(run(LOGGED, "./c_fixed_address"))

    def test_without_fftw_mpi(self) -> None:
        for ranks in (1, 3, 7):
            result = run("./c_layer_alone", ranks=ranks)
            self.expect_results(result, without="lacking", ranks=ranks)
            self.assertEqual(len(re.findall(r"the plan is NULL, because .* -lfftw3_mpi", result.stderr)), 3)

    def test_after_serial_fftw(self) -> None:
        result = run(LOGGED, "./c_serial_first")
        self.expect_results(result)
        self.assertEqual(set(runners_in(result)), {"FFTW"})

    def test_after_serial_fftw_and_without_fftw_mpi(self) -> None:
        result = run("./c_serial_first_alone")
        self.expect_results(result, without="(?!serial)")
        self.assertIn("before FFTW's libraries", result.stderr)

    def test_after_fftw_mpi(self) -> None:
        self.expect_results(run("./c_layer_between"))

    def test_a_call_that_cannot_give_its_result_ends_the_job(self) -> None:
        result = run("./c_layer_first", "misuse", check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("the plan is not in place", result.stderr)


class Preloaded(Comparison):
    def test_a_program(self) -> None:
        self.expect_dtfft_where_it_can(run(LOGGED, PRELOADED, "./c_fftw"))

    def test_a_plugin_that_loads_fftw_for_itself(self) -> None:
        load = "import ctypes; ctypes.CDLL('./libc_plugin.so').main(1, None)"
        self.expect_dtfft_where_it_can(run(LOGGED, PRELOADED, sys.executable, "-c", load))


class Fortran(Comparison):
    reference = "./fortran_fftw"

    def test_before_fftw(self) -> None:
        self.expect_dtfft_where_it_can(run(LOGGED, "./fortran_layer_first"))


@unittest.skipUnless(shutil.which("mpb-mpi") or os.environ.get("CI") == "true", "This needs the package mpb-mpi.")
class Mpb(unittest.TestCase):
    def compare_bands(self, program: str) -> None:
        def bands(result: Run) -> list[float]:
            rows = re.findall(r"^freqs:, \d.*", result.stdout, re.MULTILINE)
            return [float(value) for row in rows for value in row.split(",")[6:]]

        with tempfile.TemporaryDirectory() as folder:
            command = ("env", f"--chdir={folder}", program, str(HERE / "diamond.ctl"))
            expected = bands(run(*command, ranks=2))
            result = run(LOGGED, PRELOADED, *command, ranks=2)
        self.assertEqual(set(runners_in(result)), {"dtfft"})
        self.assertEqual(len(expected), 6)
        for ours, theirs in zip(bands(result), expected, strict=True):
            self.assertAlmostEqual(ours, theirs, delta=2e-6)  # MPB prints six digits.

    def test_complex_fields(self) -> None:
        self.compare_bands("mpb-mpi")

    def test_real_fields(self) -> None:
        self.compare_bands("mpbi-mpi")


if __name__ == "__main__":
    unittest.main()
