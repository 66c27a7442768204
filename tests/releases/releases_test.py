"""What an earlier release wrote still opens, and what was written against it gives the same results.

Usage: releases_test.py --list, or releases_test.py TEST... CMakeLists.txt sets the environment.
"""

import functools
import json
import math
import os
import re
import shutil
import sys
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from driver import MPIRUN, ProgramTest

HERE = Path(__file__).resolve().parent
SANITIZED = bool(os.environ.get("DTFFT_SANITIZED"))
SKIPPED = 77  # The exit status that CTest reports as a skip.

# The names of the environment's variables, and whether there is any advice, depend on the machine.
MACHINE_FIELDS = (".environment.", ".advice[]")

Test = Callable[[Any], None]


def needs(*parts: str) -> Callable[[Test], Test]:
    """Skips a test if the build lacks one of these parts. CI may lack only those that it has switched off."""

    def decorate(test: Test) -> Test:
        @functools.wraps(test)
        def run(self: unittest.TestCase) -> None:
            lacking = [part for part in parts if part not in os.environ["BUILT"].split(",")]
            not_found = [part for part in lacking if part not in os.environ["SWITCHED_OFF"].split(",")]
            if not_found and os.environ.get("CI") == "true":
                self.fail(f"CI needs {' and '.join(not_found)}, which CMake did not find.")
            if lacking:
                self.skipTest(f"This build has no {' and no '.join(lacking)}.")
            test(self)

        return run

    return decorate


def fields(value: Any, path: str = "") -> Iterator[str]:
    """Every path through a JSON value, with the type at its end. The items of an array share one."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
    yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


class ResultTest(ProgramTest):
    """Runs programs in a copy of a release's stored files, and compares what they give with those."""

    release = 0

    def setUp(self) -> None:
        super().setUp()
        self.stored = HERE / str(self.release) / "stored"
        shutil.copytree(self.stored, self.folder, dirs_exist_ok=True)

    def output_of(self, ranks: int, *command: str) -> str:
        result = self.launch([MPIRUN, str(ranks), *command])
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def built(self, program: str) -> str:
        return f"{os.environ['BIN']}/{program}"

    def assert_same_text(self, text: str, stored: str) -> None:
        """Numbers may differ by rounding."""
        lines, wanted_lines = text.splitlines(), (self.stored / stored).read_text().splitlines()
        self.assertEqual(len(lines), len(wanted_lines), text)
        for line, wanted in zip(lines, wanted_lines, strict=True):
            for word, wanted_word in zip(re.split("[ ,]+", line), re.split("[ ,]+", wanted), strict=True):
                try:
                    same = math.isclose(float(word), float(wanted_word), rel_tol=1e-10)
                except ValueError:
                    same = word == wanted_word
                self.assertTrue(same, f"'{line}', but release {self.release} gave '{wanted}'")

    def assert_same_dataset(self, file: str, stored: str, dataset: str) -> None:
        result = self.launch(["h5diff", "--compare", "--delta=1e-11", file, stored, dataset])
        # h5diff only prints, and does not fail, if shapes or types differ.
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))


class ReleaseTest(ResultTest):
    """The tests that every release has."""

    program = "dtfft"
    spaces = 0  # How many the release had.
    spectra: ClassVar[dict[str, str]] = {}  # Each stored spectrum of field.h5, and the flags that gave it.

    def assert_program_agrees(self, language: str, stored: str, *arguments: str) -> None:
        if language == "py":
            command = [os.environ["PYTHON"], "-B", "-m", "mpi4py", f"{HERE}/{self.release}/programs/program.py"]
        else:
            command = [self.built(f"release{self.release}_{language}")]
        self.assert_same_text(self.output_of(2, *command, *arguments), f"{stored}.{language}.txt")

    def assert_json_keeps_its_fields(self, of_fft: bool) -> None:
        commands = [line.split(maxsplit=2) for line in (self.stored / "commands.txt").read_text().splitlines()]
        chosen = [command for command in commands if command[2].startswith("fft ") == of_fft]
        self.assertNotEqual(chosen, [])
        for name, ranks, arguments in chosen:
            with self.subTest(name):
                stored = fields(json.loads((self.stored / f"{name}.json").read_text()))
                promised = {field for field in stored if not field.startswith(MACHINE_FIELDS)}
                self.assertEqual(promised - set(fields(self.data(arguments, int(ranks)))), set())

    def test_default_layouts_are_the_same(self) -> None:
        lines = self.output_of(6, self.built("print_layouts"), "layouts.txt", str(self.spaces)).splitlines()
        self.assertEqual(lines, (self.stored / "layouts.txt").read_text().splitlines())

    @needs("tools", "HDF5")
    def test_field_gives_the_same_spectrum(self) -> None:
        for spectrum, flags in self.spectra.items():
            with self.subTest(spectrum):
                self.text(f"fft field.h5 new_{spectrum} --device cpu {flags}", 3)
                self.assert_same_dataset(f"new_{spectrum}", spectrum, "/spectrum")

    @needs("tools", "HDF5")
    def test_spectrum_gives_the_field_back(self) -> None:
        for spectrum in self.spectra:
            with self.subTest(spectrum):
                self.text(f"fft --inverse {spectrum} from_{spectrum} --device cpu", 3)
                self.assert_same_dataset(f"from_{spectrum}", "field.h5", "/field")

    @needs("examples", "HDF5")
    def test_checkpoint_restarts_to_the_same_numbers(self) -> None:
        arguments = ["n=8", "t=0.55", "restart=checkpoint.h5", "curve=out.csv", "device=cpu"]
        self.output_of(3, self.built("taylor_green"), *arguments)
        self.assert_same_text((self.folder / "out.csv").read_text(), "restarted.csv")

    @needs("tools")
    def test_tuned_row_is_read_and_serves_only_its_release(self) -> None:
        def bench() -> tuple[str, str]:
            result = self.start(
                "bench --dims 16x12x10 --kind r2c --device cpu --seconds 0.01 --json --set log=plan",
                2,
                DTFFT_TUNING_FILE="tuning.json",
            )
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertNotIn("warning", result.stderr)
            chosen = json.loads(result.stdout)
            return "{}x{} {}".format(*chosen["grid"], chosen["backend"]), result.stderr

        _, log = bench()
        self.assertIn("its source is '1.0.0'", log)
        self.assertNotIn("tuned table", log)

        table = json.loads((self.stored / "tuning.json").read_text())
        table["rows"][0]["source"] = self.text("--version").split()[-1]
        (self.folder / "tuning.json").write_text(json.dumps(table))
        choice, log = bench()
        self.assertIn("(tuned table, exact row 16x12x10)", log)
        self.assertEqual(choice, table["rows"][0]["ranking"][0]["value"])

    @needs("tools")
    def test_tuning_file_loses_nothing_when_it_grows(self) -> None:
        self.text("tune --dims 8x6x4 --precision single --device cpu --tuning-file tuning.json", 2)
        old, new = (json.loads((folder / "tuning.json").read_text()) for folder in (self.stored, self.folder))
        self.assertIn(old["rows"][0], new["rows"])
        self.assertGreater(len(new["rows"]), len(old["rows"]))
        self.assertEqual(new["wisdom"].get("double"), old["wisdom"].get("double"))

    @needs("tools")
    def test_no_json_field_is_lost(self) -> None:
        self.assert_json_keeps_its_fields(of_fft=False)

    @needs("tools", "HDF5")
    def test_no_json_field_of_fft_is_lost(self) -> None:
        self.assert_json_keeps_its_fields(of_fft=True)


class Release1(ReleaseTest):
    """Its programs write a file halfway through, and stop there in a build without HDF5."""

    release = 1
    spaces = 5
    spectra: ClassVar = {"spectrum.h5": "--set normalize=ortho --set modes=12x7x6"}

    @unittest.skipIf(SANITIZED, "On rank 1, program.cpp reads a ghost cell that only rank 0 has and prints.")
    @needs("HDF5")
    def test_cpp_program(self) -> None:
        self.assert_program_agrees("cpp", "program", "out.h5")

    @needs("HDF5")
    def test_c_program(self) -> None:
        """Its ninth line is the default of `check`, which has changed."""
        lines = self.output_of(2, self.built("release1_c"), "out.h5").splitlines()
        self.assertEqual(lines[8], "property 1")
        lines[8] = "property 0"
        self.assert_same_text("\n".join(lines), "program.c.txt")

    @needs("Fortran", "HDF5")
    def test_fortran_program(self) -> None:
        self.assert_program_agrees("f90", "program", "out.h5")


class Release2(ReleaseTest):
    release = 2
    spaces = 8
    spectra: ClassVar = {"spectrum.h5": "--set normalize=forward", "spectrum_c2c.h5": "--kind c2c"}

    def test_cpp_program(self) -> None:
        self.assert_program_agrees("cpp", "program")

    def test_c_program(self) -> None:
        self.assert_program_agrees("c", "program")

    @needs("Fortran")
    def test_fortran_program(self) -> None:
        self.assert_program_agrees("f90", "program")

    @needs("Python")
    def test_python_program(self) -> None:
        self.assert_program_agrees("py", "program")

    @needs("HDF5")
    def test_cpp_program_on_files(self) -> None:
        self.assert_program_agrees("cpp", "files", "packed.nc")

    @needs("HDF5")
    def test_c_program_on_files(self) -> None:
        self.assert_program_agrees("c", "files", "packed.nc")

    @needs("Fortran", "HDF5")
    def test_fortran_program_on_files(self) -> None:
        self.assert_program_agrees("f90", "files", "packed.nc")

    @needs("Python", "HDF5")
    def test_python_program_on_files(self) -> None:
        self.assert_program_agrees("py", "files", "packed.nc")

    @needs("tools", "HDF5")
    def test_netcdf_variable_gives_the_same_spectrum(self) -> None:
        self.text("fft packed.nc out.h5 --device cpu --dataset t --fill 280 --set normalize=forward", 2)
        self.assert_same_dataset("out.h5", "packed_spectrum.h5", "/spectrum")


def all_tests() -> list[str]:
    return [
        f"{release.__name__}.{test}"
        for release in ReleaseTest.__subclasses__()
        for test in unittest.defaultTestLoader.getTestCaseNames(release)
    ]


def main() -> int:
    if sys.argv[1:] == ["--list"]:
        print(*all_tests(), sep=";", end="")
        return 0
    result = unittest.main(defaultTest=all_tests(), exit=False, verbosity=2).result
    if not result.wasSuccessful():
        return 1
    return SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main())
