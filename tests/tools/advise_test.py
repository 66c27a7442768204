"""`dtfft advise`, as a user runs it."""

import unittest
from typing import Any

from driver import ProgramTest


class Advise(ProgramTest):
    program = "dtfft"

    def test_table_shows_what_to_act_on(self) -> None:
        text = self.text("advise --dims 509x509x509 --gpu h100")
        self.assertRegex(text, r"512x512x512 +2\^9 x 2\^9 x 2\^9 +\+1\.8% +4\.00 GiB")
        self.assertRegex(text, r"509x509x509 \(as given\) +509 x 509 x 509 +\+0\.0% .* 1\.00\n")
        self.assertIn("predicted", text)
        self.assertIn("Use 512x512x512.", text)
        self.assertIn("Keep the size as given.", self.text("advise --dims 512x512 --ranks 4"))

    def test_flags_reach_the_advisor(self) -> None:
        sizes = self.data("advise --dims 331x337x329 --crop --square --max-change 50 --count 3")["candidates"]
        self.assertEqual(len(sizes), 3)
        self.assertIsInstance(sizes[0]["memory_bytes"], int)
        for size in sizes:
            self.assertEqual(size["dims"], size["dims"][:1] * 3)
            self.assertLess(size["change_percent"], 0)
        self.assertEqual(self.data("advise --dims 509x509x509 --fixed Y")["candidates"][0]["dims"], [512, 509, 512])
        best = self.data("advise --dims 243x256 --kind r2c --keep-size --reorder --batch 999 --max-memory 64MiB")
        self.assertEqual(best["candidates"][0]["order"], "yx")
        self.assertGreater(best["candidates"][0]["sub_batches"], 1)

    def test_measures_on_the_ranks_at_hand(self) -> None:
        advice = self.data("advise --dims 31x29x15 --measure --device cpu", ranks=2)
        self.assertEqual(advice["ranks"], 2)
        for size in [advice["given"], *advice["candidates"]]:
            self.assertGreater(size["measured_seconds"], 0)

    def test_the_two_thirds_rule(self) -> None:
        problem = "--dims 96x96x96 --kind r2c --ranks 4 --set modes=2/3"
        given = self.data(f"advise {problem} --device cpu")["given"]
        self.assertEqual(given["predicted_seconds"], self.data(f"plan {problem}")["predicted_seconds"])
        measured = self.data("advise --dims 13x11 --measure --device cpu --set modes=2/3", ranks=2)
        self.assertGreater(measured["given"]["measured_seconds"], 0)
        self.assert_refused("advise --dims 96x96x96 --set modes=64x64x64", "only modes=2/3")

    def test_no_variable_disturbs_advice(self) -> None:
        valid = {"GRID": "2x2", "BACKEND": "nccl", "CHUNKS": "4", "THREADS": "8", "MAX_WORKSPACE": "1", "LOG": "plan"}
        others = ("KERNEL", "FUSION", "GRAPH", "EFFORT", "TUNING_FILE", "KERNEL_CACHE", "CHECK")
        for values in (valid, dict.fromkeys([*valid, *others], "nonsense")):
            variables: dict[str, Any] = {f"DTFFT_{key}": value for key, value in values.items()}
            for machine in ("--device cpu", "--gpu h100 --ranks 6"):
                arguments = f"advise --dims 61x61x61 {machine}"
                self.assertEqual(self.data(arguments, **variables), self.data(arguments))
            result = self.start("advise --dims 8x8 --keep-size --measure --device cpu", **variables)
            self.assertEqual((result.returncode, result.stderr.count("dtfft")), (0, 0), result.stderr)

    def test_many_ranks_are_on_typical_nodes(self) -> None:
        arguments = "advise --dims 512x512x512 --gpu h100 --ranks 16"
        self.assertIn("per node: 8 (assumed", self.text(arguments))
        assumed = self.data(arguments)
        self.assertEqual(assumed.pop("assumed_ranks_per_node"), 8)
        self.assertEqual(assumed, self.data(arguments + " --ranks-per-node 8"))
        self.assertNotEqual(assumed, self.data(arguments + " --ranks-per-node 16"))

    def test_bad_input(self) -> None:
        self.assert_refused("advise --dims 509x509x509 --max-change 1", "The nearest is 512x512x512")
        self.assert_refused("advise --dims 8192x8192x8192 --measure", "no size can be timed", ranks=2)
        self.assert_refused("advise --dims 1,024", "ambiguous")
        self.assert_refused("advise --dims 0x8x8", "below 1")
        self.assert_refused("advise --dims 4000000000x4000000000", "overflows")
        self.assert_refused("advise --dims 8x8 --fixed z", "letters from 'xy'")
        self.assert_refused("advise --dims 8x8 --max-memory lots", "--max-memory")
        self.assert_refused("advise --dims 8x8 --device cpu --gpu h100", "contradicts")
        self.assert_refused("advise --dims 8x8 --measure --ranks 4", "mpirun -n 4")


if __name__ == "__main__":
    unittest.main()
