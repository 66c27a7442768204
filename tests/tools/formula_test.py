"""`dtfft bench` and `dtfft plan` on a formula in a file."""

import math
import unittest
from typing import Any

from driver import MPIRUN, ROOT, ProgramTest

EXAMPLE = ROOT / "examples/navier_stokes.formula"
FLOW = f"--formula '{EXAMPLE}' --dims 12x10x8 --kind r2c --set modes=2/3"
SMALL = "--formula step.txt --dims 8x6x4"
MEANS = "physical u\nnumber gain, total  # ∑ u\ntotal = sum(gain * re(u))\n"


class FormulaTest(ProgramTest):
    program = "dtfft"

    def save(self, text: str, encoding: str = "utf-8") -> None:
        (self.folder / "step.txt").write_bytes(text.encode(encoding, errors="replace"))

    def bench(self, flags: str = "", ranks: int = 0) -> Any:
        return self.data(f"bench {SMALL} --seconds 0.01 {flags}", ranks)


class Bench(FormulaTest):
    def test_json_has_the_fields_of_a_transform_and_agrees_with_the_plan_on_paper(self) -> None:
        result = self.data(f"bench {FLOW} --seconds 0 --device cpu --set grid=1x3 --set backend=p2p", ranks=3)
        self.assertLessEqual(self.data("bench --dims 4x4x4 --seconds 0").keys(), result.keys())
        self.assertEqual((result["op"], result["formula"], result["error"]), ("formula", str(EXAMPLE), None))
        self.assertTrue(0 < result["seconds"] <= result["median_seconds"])
        self.assertEqual(result["abnormal_results"], [])
        uses = [(argument["name"], argument["use"]) for argument in result["arguments"]]
        self.assertEqual(uses[2:4] + uses[6:], [("w", "read"), ("du", "written"), ("nu", "read"), ("speed", "written")])

        paper = self.data(f"plan {FLOW} --ranks 3 --set grid=1x3 --set backend=p2p")
        self.assertEqual(paper["argument_bytes"], 6 * (4 * 3 * 5) * 16 + 2 * 8)
        for field in ("arguments", "argument_bytes"):
            self.assertEqual(result[field], paper[field])
        self.assertEqual([step["name"] for step in result["steps"]], [step["name"] for step in paper["steps"]])
        self.assertGreater(result["workspace_bytes"], 0)

    def test_text(self) -> None:
        text = self.text(f"bench {FLOW} --seconds 0 --number nu=0.25 --set workspace=caller")
        self.assertRegex(text, r"memory +13\.14 KiB per rank for the arguments, .* of workspace")
        self.assertRegex(text, r"numbers +nu = 0\.25, speed = \d")
        self.assertRegex(text, r"\ndu +field +spectral +complex128 +written +2\.19 KiB\n")
        self.assertRegex(text, r"\nformula .* \d+%")

    def test_values_are_near_one_in_physical_space_on_any_ranks(self) -> None:
        self.save(
            "physical u; spectral s; spectral real m, t[y]; physical real unused; number low, high, b[4]\n"
            "v = re(u) * re(backward(s)); low = minimum(v); high = maximum(v); b = bins(kx, log(m) + log(t))"
        )
        for flags in ("--kind r2c --set normalize=backward", "--set normalize=ortho --set transforms=dft,none,dft", ""):
            with self.subTest(flags):
                result = self.bench(f"{flags} --precision single")
                self.assertTrue(0.6 < result["numbers"]["low"] < result["numbers"]["high"] < 1.5, result["numbers"])
                self.assertEqual(result["abnormal_results"], [])
        for name, value in self.bench("--precision single", ranks=3)["numbers"].items():
            self.assertAlmostEqual(value, result["numbers"][name], places=5)

    def test_an_update_in_place_starts_each_run_from_the_same_values(self) -> None:
        # A second run on the first one's results would overflow, or reach denormal numbers.
        self.save("physical u, v; number t; u = 1e30 * u; v = 1e-20 * v; t = t + 1")
        result = self.bench("--precision single --number t=4")
        self.assertEqual((result["abnormal_results"], result["numbers"]), ([], {"t": 5}))
        self.assertEqual({argument["use"] for argument in result["arguments"]}, {"updated"})

    def test_abnormal_results_are_a_warning(self) -> None:
        self.save("physical u, fine, large, small; number a; fine = u; large = u / a; small = 1e-310 * u")
        result = self.start(f"bench {SMALL} --seconds 0 --number a=0", ranks=2)
        self.assertEqual(result.returncode, 0)
        self.assertEqual(result.stderr.count("numbers in large and small can change the time"), 1)

    def test_numbers(self) -> None:
        self.save(MEANS)
        usual, given = self.bench()["numbers"], self.bench("--number ' gain = -2.5e1'")["numbers"]
        self.assertEqual((usual["gain"], given["gain"]), (0.01, -25))
        self.assertAlmostEqual(given["total"] / usual["total"], -2500)
        for flags, cause in {
            "--number gain": "as in nu=1e-3",
            "--number gain=1,5": "finite number",
            "--number gain=nan": "finite number",
            "--number gain=1 --number gain=2": "twice",
            "--number total=1": "'step.txt' reads no such number. Use gain.",
            "--op fft": "excludes",
        }.items():
            self.assert_refused(f"bench {SMALL} {flags}", cause)
        self.assert_refused("bench --dims 8x8 --number gain=1", "requires --formula")


class Plan(FormulaTest):
    def test_a_large_machine_needs_no_working_mpi(self) -> None:
        arguments = f"plan --formula '{EXAMPLE}' --dims 768x768x768 --kind r2c --precision single --ranks 8 --gpu h100"
        result = self.data(arguments + " --set grid=1x8", OMPI_MCA_pml="broken")
        self.assertTrue(1 <= result["argument_bytes"] / (6 * 385 * 768 * 96 * 8) < 1.1)
        self.assertLessEqual(self.data("plan --dims 8x8x8 --gpu h100").keys(), result.keys())
        self.assertTrue(math.isfinite(result["predicted_seconds"]))

    def test_text(self) -> None:
        self.assertRegex(self.text(f"plan {FLOW}"), r"\nworkspace (.*\n)+total +13\.14 KiB\n")


class File(FormulaTest):
    def test_it_is_read_as_editors_save_it(self) -> None:
        self.save(MEANS)
        expected = self.data(f"plan {SMALL}")
        for encoding, mark, line_end in (
            ("utf-8", "\ufeff", "\r\n"),
            ("utf-16-le", "\ufeff", "\r\n"),
            ("utf-16-be", "\ufeff", "\n"),
            ("mac-roman", "", "\r"),
        ):
            with self.subTest(encoding):
                self.save(mark + MEANS.rstrip().replace("\n", line_end), encoding)
                self.assertEqual(self.data(f"plan {SMALL}"), expected)

    def test_only_the_first_rank_needs_it(self) -> None:
        self.save(MEANS)
        (self.folder / "elsewhere").mkdir()
        for command in ("bench --seconds 0", "plan"):
            script = f'[ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = 0 ] || cd elsewhere; "$BIN/dtfft" {command} {SMALL}'
            result = self.launch([MPIRUN, "2", "sh", "-c", script])
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn("gain", result.stdout)

    def test_errors_name_it(self) -> None:
        self.save("physical u\r\n\r\nu = 2 * U\r\n", "utf-16")
        self.assert_refused(f"bench {SMALL}", "line 3, column 9 of 'step.txt': 'U' is unknown", ranks=2)
        self.assert_refused(f"plan {SMALL}", "line 3, column 9 of 'step.txt': 'U' is unknown")
        self.assert_refused("bench --dims 8x8 --formula absent", "'absent' cannot be read: No such file", ranks=2)
        (self.folder / "empty").touch()
        (self.folder / "cut").write_bytes(b"\xff\xfea\x00b")
        (self.folder / "half").write_bytes(b"\xff\xfe\x00\xd8a\x00")
        (self.folder / "field.h5").write_bytes(bytes(2 << 20))
        for name, cause in {
            ".": "'.' cannot be read: Is a directory",
            "empty": "of 'empty': the formula has no result",
            "cut": "Save it as UTF-8",
            "half": "Save it as UTF-8",
            "field.h5": "'field.h5' has more than 1.00 MiB",
        }.items():
            self.assert_refused(f"plan --dims 8x8 --formula {name}", cause)


if __name__ == "__main__":
    unittest.main()
