"""Runs every benchmark at a tiny size. Each checks its own results; no time is judged here."""

import json
import os
import sys
import unittest
from importlib.util import find_spec
from typing import Any

from driver import MPIRUN, ROOT, ProgramTest

EVERY_TYPE = "--kind c2c --kind r2c --precision single --precision double"


class Benchmarks(ProgramTest):
    program = "dtfft_benchmark"

    def cases(self, arguments: str, ranks: int) -> Any:
        cases = self.data(f"{arguments} --seconds 0", ranks)["cases"]
        for case in cases:
            for row in (case["baseline"], *case["variants"]):
                self.assertLess(row["error"], 1e-6 if case["precision"] == "single" else 2e-15)
                self.assertAlmostEqual(row["speedup"] * row["seconds"] / case["baseline"]["seconds"], 1)
        return cases

    def test_fftw(self) -> None:
        variants = "--variant default --variant 'backend=p2p grid=3x1'"
        cases = self.cases(f"fftw --dims 9x8x4 {EVERY_TYPE} {variants} --profile --fftw-wisdom w", ranks=3)
        self.assertEqual(len(cases), 4)
        self.assertIn("fftw_mpi", (self.folder / "w.double").read_text())
        pinned = cases[0]["variants"][1]
        self.assertEqual((pinned["backend"], pinned["grid"]), ("p2p", [3, 1]))
        self.assertTrue(pinned["steps"])

    def test_cufft(self) -> None:
        if "needs a GPU" in self.start("cufft --dims 2x2x2 --seconds 0").stderr:
            self.skipTest("no GPU")
        self.assertEqual(len(self.cases(f"cufft --dims 9x8x4 {EVERY_TYPE}", ranks=2)), 4)

    def test_features(self) -> None:
        for name in ("modes", "batch", "convolve", "convolve --set multiplier=real", "cosine", "arrays", "support"):
            with self.subTest(name):
                self.assertEqual(len(self.cases(f"{name} --dims 12x9x7 {EVERY_TYPE}", ranks=2)), 4)

    def test_layouts(self) -> None:
        cases = self.cases("layouts --dims 9x7x6 --kind c2c --kind r2c --device cpu", ranks=4)
        self.assertEqual(len({case["layout"] for case in cases}), 6)
        rivals = [case["rival"] for case in cases if case["layout"].startswith("fftw")]
        self.assertEqual(len(rivals), 6)
        self.assertLess(max(rival["error"] for rival in rivals), 2e-15)

    def test_a_layout_in_little_memory(self) -> None:
        (case,) = self.cases("layouts --dims 32x32x32 --device cpu --layout fftw_transposed --fields 0.5 --no-fftw", 2)
        self.assertLessEqual(case["variants"][0]["workspace_fields"], 0.5)
        self.assertGreater(case["baseline"]["workspace_fields"], 0.5)

    def test_memory(self) -> None:
        (case,) = self.cases("memory --dims 32x32x32 --device cpu --fields 0.5", ranks=2)
        self.assertLessEqual(case["variants"][0]["workspace_fields"], 0.5)
        self.assertGreater(case["variants"][0]["rounds"], 1)

    def test_a_variant_that_cannot_be_planned_fails_the_run_but_not_the_others(self) -> None:
        result = self.start("variants --dims 8x8x8 --variant grid=5x5 --variant default --seconds 0 --output r.json")
        self.assertEqual(result.returncode, 1)
        self.assertIn("grid=5x5 FAILED", result.stdout)
        refused, timed = json.loads((self.folder / "r.json").read_text())["cases"][0]["variants"]
        self.assertIn("5x5", refused["failure"])
        self.assertGreater(timed["seconds"], 0)

    def test_bad_input(self) -> None:
        self.assert_refused("fftw --dims 8x8x8 --variant backend=pigeon", "p2p")
        self.assert_refused("fftw --dims 8x8x8 --output missing/r.json", "missing/r.json")
        self.assert_refused("scaling --dims 8x8x8 --min-ranks 2", "--min-ranks")

    def test_scaling(self) -> None:
        cases = self.cases("scaling --device cpu --dims 8x8x8", ranks=3)
        strong = [("strong", ranks, [8, 8, 8]) for ranks in (1, 2, 3)]
        weak = [("weak", 1, [8, 8, 8]), ("weak", 2, [8, 8, 16]), ("weak", 3, [8, 12, 16])]
        self.assertEqual([(case["scaling"], case["ranks"], case["dims"]) for case in cases], strong + weak)

    @unittest.skipUnless(find_spec("matplotlib"), "no matplotlib")
    def test_the_scaling_plot(self) -> None:
        flags = ["--dims", "4x4x4", "--device", "cpu", "--seconds", "0"]
        script = str(ROOT / "benchmarks/scaling.sh")
        result = self.launch([script, MPIRUN, "2", "--", *flags], OUT=os.curdir, PYTHON=sys.executable)
        self.assertEqual(result.returncode, 0, result.stderr)
        for label in ("Strong scaling", "Weak scaling", "FFTW-MPI", "dtfft"):
            self.assertIn(f">{label}<", (self.folder / "scaling.svg").read_text())

    @unittest.skipUnless(find_spec("matplotlib"), "no matplotlib")
    def test_the_speed_chart(self) -> None:
        (case,) = self.cases("fftw --dims 8x8x8 --kind r2c --output fftw.json", ranks=1)
        result = self.launch([sys.executable, str(ROOT / "benchmarks/plot_speed.py"), "speed.svg", "fftw.json"])
        self.assertEqual(result.returncode, 0, result.stderr)
        for label in ("FFTW-MPI", "8³", f"{case['variants'][0]['speedup']:.1f}×"):
            self.assertIn(f">{label}<", (self.folder / "speed.svg").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
