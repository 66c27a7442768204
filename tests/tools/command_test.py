"""Drives the dtfft command."""

import json
import math
import os
import shlex
import unittest

from driver import MPIRUN, ProgramTest


class Frame(ProgramTest):
    program = "failing_command"

    def test_a_rank_that_fails_alone_ends_the_job(self) -> None:
        result = self.start("alone", ranks=3)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr.count("failing_command: rank 2 failed."), 1)

    def test_every_rank_exits_with_an_error_that_is_printed_once(self) -> None:
        report = '"$BIN/failing_command" together; echo "status $?"'
        result = self.launch([MPIRUN, "3", "sh", "-c", report])
        self.assertEqual(result.stdout.splitlines(), ["status 1"] * 3)
        self.assertEqual(result.stderr.count("failing_command: rank 2 failed."), 1)

    def test_the_check_finds_planted_faults(self) -> None:
        passed = json.loads(self.text("faults", ranks=2))
        self.assertEqual(len(passed), 6)
        self.assertEqual([name for name in passed if passed[name]], ["right"])


class CommandTest(ProgramTest):
    program = "dtfft"


class Usage(CommandTest):
    def test_help_and_plan_need_no_working_mpi(self) -> None:
        for arguments in ("--help", "--version", "plan --dims 8x8x8 --ranks 4"):
            self.assertTrue(self.text(arguments, OMPI_MCA_pml="broken"))

    def test_each_command_has_help_with_an_example(self) -> None:
        for name in ("bench", "plan", "tune", "info"):
            self.assertRegex(self.text(f"{name} --help"), rf"\n  (mpirun -n \d+ )?dtfft {name}\b")
        self.assertIn("--set modes=2/3 --set effort=measure\n", self.text("bench --help"))

    def test_help_wins_over_a_bad_value(self) -> None:
        self.assertIn("dtfft plan [OPTIONS]", self.text("plan --kind x --help --dims 0"))

    def test_help_is_printed_once_under_a_launcher(self) -> None:
        self.assertEqual(self.text("--help", ranks=2).count("dtfft [OPTIONS]"), 1)

    def test_bad_input_is_named(self) -> None:
        for arguments, cause in {
            "": "dtfft --help",
            "bnech": "bench",
            "bench": "--dims",
            "bench --dims 8x0x8": "below 1",
            "bench --dims 8x8x8 --dims 4x4x4": "once",
            "bench --dims 1,024": "ambiguous",
            "tune --dims 8x8 --dims 1,024x1,024 --tuning-file t": "ambiguous",
            "plan --dims 8x8x8 --ranks 24 --set grid=1,024": "ambiguous",
            "plan --dims 8x8x8 --json --json": "once",
            "plan --dims 8x8x8 --set batch=2 batch=3": "batch=3",
            "plan --dims 8x8x8 --ranks 0x10": "--ranks",
            "bench --dims 8x8x8 --fast": "--fast",
            "bench --dims 8x8x8 --kind c2r": "c2c, r2c or r2r",
            "bench --dims 8x8x8 --precision half": "single or double",
            "bench --dims 8x8x8 --seconds nan": "--seconds",
            "bench --dims 8x8x8 --set batch": "key=value",
            "bench --dims 8x8x8 --device cpu --set device=cuda": "contradicts",
            "plan --dims 8x8x8 --set colour=red": "backend",
            "plan --dims 8x8x8 --ranks 0": "--ranks",
            "plan --dims 8x8x8 --ranks 99999999999": "--ranks",
            "plan --dims 8x8x8 --gpu h300": "v100, a100, h100 or h200",
            "plan --dims 8x8x8 --latency -1": "--latency",
            "tune --dims 8x8x8": "--tuning-file",
        }.items():
            self.assert_refused(arguments, cause)

    def test_bad_input_is_printed_once_on_several_ranks(self) -> None:
        self.assert_refused("bench --dims 8x8x8 --set grid=3x2", "3x2", ranks=4)
        self.assert_refused("bench --fast", "--dims", ranks=2)

    def test_values_are_read_as_people_type_them(self) -> None:
        result = self.data("plan --dims=8,512 --ranks ' 010' --kind ' R2c' --precision SINGLE --op XY")
        self.assertEqual((result["dims"], result["kind"], result["precision"]), ([8, 512], "r2c", "single"))
        self.assertEqual(result["machine"]["ranks"], 10)

    def test_a_size_that_cannot_fit_is_refused_before_it_is_planned(self) -> None:
        # The library's own refusal, which comes after planning, speaks of the workspace.
        dims = "200000x200000x200000"
        self.assert_refused(f"bench --dims {dims}", f"{dims} c2c double needs at least", ranks=2)
        self.assert_refused(f"tune --dims 4x4x4 --dims {dims} --tuning-file t", f"{dims} c2c double needs", ranks=2)
        self.assertEqual(os.listdir(self.folder), [])
        self.assert_refused("bench --dims 512x512x512 --set batch=1000000", "512x512x512 c2c double needs at least")

    def test_cuda_without_a_gpu(self) -> None:
        result = self.start("bench --dims 8x8x8 --device cuda", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(result.returncode, 1)
        self.assertIn("needs a GPU", result.stderr)

    def test_a_full_standard_output_is_an_error(self) -> None:
        result = self.launch(["sh", "-c", '"$BIN/dtfft" plan --dims 8x8x8 >/dev/full'])
        self.assertEqual(result.returncode, 1)


class Bench(CommandTest):
    def test_json(self) -> None:
        result = self.data("bench --dims 16×12×10 --kind R2C --set batch=3 --seconds 0", ranks=3)
        self.assertEqual((result["dims"], result["ranks"], math.prod(result["grid"])), ([16, 12, 10], 3, 3))
        self.assertTrue(0 < result["error"] < 2e-15)
        self.assertGreater(result["plan_seconds"], 0)
        self.assertTrue(math.isfinite(result["passes"]) and result["passes"] > 0)
        self.assertIn(result["engine"], ("native", "fftw"))
        self.assertAlmostEqual(result["gflops"] * 1e9 * result["seconds"] / (3 * 2.5 * 1920 * math.log2(1920)), 1)
        self.assertEqual({step["operation"] for step in result["steps"]}, {"forward", "backward"})

    def test_text(self) -> None:
        self.assertRegex(self.text("bench --dims 8x8x8 --seconds 0"), r"(?s)error .*GFlop/s.*\nforward .*\nbackward ")

    def test_a_terminal_shows_progress(self) -> None:
        screen, terminal = os.openpty()
        self.launch(
            ["sh", "-c", f'"$BIN/dtfft" bench --dims 8x8x8 --device cpu --seconds 0.3 2>{os.ttyname(terminal)}']
        )
        os.close(terminal)
        with open(screen, "rb", buffering=0) as shown:
            self.assertRegex(shown.read(4096), rb"\] \d+/\d+ timing")

    def test_the_answer_follows_the_options(self) -> None:
        for arguments in (
            "--dims 9x7x5 --precision single --set normalize=ortho",
            "--dims 12x12x9 --kind r2c --set modes=8x7x6 --set normalize=backward --set batch=2",
            "--dims 9x6x5 --kind r2c --set in_place=true --set transforms=dft,none,dct2",
            "--dims 7x6x5 --kind r2r --set transforms=dct1,dct3,dct4 --set ghost=1,2:0,1 --set normalize=ortho",
            "--dims 7x6x5 --kind r2r --set transforms=dst1,dst2,dst3 --set modes=5x6x3",
            "--dims 8x7x5 --kind r2r --set transforms=r2hc,r2hc,dst4 --set preserve_input=false",
            "--dims 3000x3 --kind r2c --set spectrum=x_pencil --set workspace=caller",
            "--dims 12x10x8 --kind r2c --set modes=2/3",
            "--dims 1x1x1",
        ):
            with self.subTest(arguments):
                limit = 1e-6 if "single" in arguments else 2e-15
                self.assertLess(self.data(f"bench {arguments} --seconds 0", ranks=2)["error"], limit)

    def test_transposes(self) -> None:
        for dims, ranks, operations in (("9x6x5 --set grid=2x2", 4, 4), ("9x6", 2, 2)):
            result = self.data(f"bench --op transpose --kind r2c --seconds 0 --dims {dims}", ranks)
            self.assertLess(result["error"], 2e-16)
            self.assertEqual(len({step["operation"] for step in result["steps"]}), operations)


class Plan(CommandTest):
    def test_json(self) -> None:
        result = self.data("plan --dims 64x64x64 --ranks 8 --ranks-per-node 4 --set grid=4x2")
        self.assertEqual(result["grid"], [4, 2])
        self.assertGreater(result["workspace_bytes"], 0)
        self.assertNotIn("kernels", result)
        field = 64**3 * 16 // 8
        self.assertEqual(sum(step["node_bytes"] for step in result["steps"]), field * 3 // 4)
        self.assertEqual(sum(step["network_bytes"] for step in result["steps"]), field // 2)

    def test_nodes_have_a_typical_size_unless_one_is_given(self) -> None:
        for machine, per_node, assumed in (
            ("--ranks 128", 128, False),
            ("--ranks 256", 128, True),
            ("--ranks 256 --ranks-per-node 16", 16, False),
            ("--ranks 8 --gpu a100", 8, False),
            ("--ranks 16 --gpu a100", 8, True),
            ("--ranks 16 --set device=cuda", 8, True),
        ):
            with self.subTest(machine):
                arguments = f"plan --dims 256x256x256 --set backend=p2p {machine}"
                self.assertEqual(self.data(arguments)["machine"]["ranks_per_node"], per_node)
                note = " (assumed" if assumed else "\n"
                self.assertIn(f"per node: {per_node}{note}", self.text(arguments))

    def test_the_machine_changes_the_prediction(self) -> None:
        base = "plan --dims 256x256x256 --ranks 8 --ranks-per-node 1 --latency 3 --network-bandwidth"
        slow, fast = self.data(f"{base} 0.5"), self.data(f"{base} 50")
        self.assertEqual((slow["machine"]["network_bandwidth"], slow["machine"]["latency"]), (0.5e9, 3e-6))
        self.assertGreater(slow["predicted_seconds"], fast["predicted_seconds"])

    def test_an_h200_is_an_h100_with_faster_memory(self) -> None:
        h100, h200 = (self.data(f"plan --dims 64x64x64 --gpu {gpu}") for gpu in ("h100", "H200"))
        self.assertEqual((h200["machine"]["gpu"], h200["engine"]), ("h200", h100["engine"]))
        self.assertLess(h200["predicted_seconds"], h100["predicted_seconds"])

    def test_kernels(self) -> None:
        arguments = "plan --dims 128x128x8191 --ranks 4 --gpu H100 --set fusion=none"
        result = self.data(arguments)
        self.assertEqual(result["engine"], "native+cufft")
        kernels = result["kernels"]
        self.assertEqual({kernel["candidates"][0]["kernel"].startswith("fft:") for kernel in kernels}, {True, False})
        text = self.text(arguments)
        self.assertIn("predictions", text)
        for kernel in kernels:
            scores = [candidate["score"] for candidate in kernel["candidates"]]
            self.assertEqual(scores, sorted(scores, reverse=True))
            for word in (kernel["candidates"][0]["kernel"], *kernel["candidates"][0]["terms"]):
                self.assertIn(word, text)


class Tune(CommandTest):
    tune = "tune --device cpu --dims 4x4x4 --dims 6x4x2 --tuning-file "

    def test_a_second_run_finds_what_the_first_stored(self) -> None:
        first = self.start(self.tune + "'my table.json' --json", ranks=2)
        self.assertEqual([plan["measured"] for plan in json.loads(first.stdout)["plans"]], [True, True])
        self.assertIn("[####", first.stderr)
        self.assertTrue(json.loads((self.folder / "my table.json").read_text()))
        second = self.data(self.tune + "'my table.json'", ranks=2)
        self.assertEqual([plan["measured"] for plan in second["plans"]], [False, False])

    def test_the_two_thirds_rule_is_tuned_as_its_numbers_of_modes(self) -> None:
        tune = "tune --device cpu --dims 12x10x8 --kind r2c --tuning-file table.json --set modes="
        measured = [self.data(tune + modes, ranks=2)["plans"][0]["measured"] for modes in ("2/3", "7x7x5")]
        self.assertEqual(measured, [True, False])

    def test_json_is_valid_whatever_a_file_is_called(self) -> None:
        name = os.fsdecode(b'"caf\xe9".json')
        command = shlex.join([f"{os.environ['BIN']}/dtfft", *self.tune.split(), name, "--json"])
        result = self.launch(["sh", "-c", f"{command} 2>/dev/null"])
        self.assertEqual(json.loads(result.stdout)["tuning_file"], '"caf\ufffd".json')

    def test_a_file_that_cannot_take_the_results_is_an_error(self) -> None:
        self.assert_refused(self.tune + "missing/table.json", "missing/", ranks=2)
        (self.folder / "notes.txt").write_text("not a table")
        result = self.start(self.tune + "notes.txt", ranks=2)
        self.assertEqual(result.returncode, 1)
        self.assertIn("not stored", result.stderr)
        self.assertEqual((self.folder / "notes.txt").read_text(), "not a table")
        self.assertEqual(os.listdir(self.folder), ["notes.txt"])

    def test_so_it_is_on_one_rank_with_nothing_to_measure(self) -> None:
        self.text(self.tune + "table.json")
        (self.folder / "table.json").chmod(0o444)
        self.assert_refused(self.tune + "table.json", "read-only")
        (self.folder / "folder").mkdir()
        (self.folder / "link.json").symlink_to("missing/table.json")
        (self.folder / "notes.txt").write_text("not a table")
        for name in ("folder", "link.json", "notes.txt"):
            result = self.start(self.tune + name)
            self.assertEqual(result.returncode, 1, name)
            self.assertIn("not stored", result.stderr)


class Info(CommandTest):
    def test_text_and_json_agree(self) -> None:
        info, text = self.data("info", ranks=2), self.text("info")
        self.assertIn(f"dtfft {info['version']}", text)
        self.assertIn("p2p", [backend["name"] for backend in info["cpu_backends"] if backend["available"]])
        for part in info["libraries"] + info["cpu_backends"] + info["gpu_backends"]:
            self.assertIn(part["name"], text)
            self.assertTrue(part["available"] or part["detail"], "a missing part says why")

    def test_hdf5_is_named_as_serial_or_parallel(self) -> None:
        (hdf5,) = (part for part in self.data("info")["libraries"] if part["name"] == "HDF5")
        self.assertRegex(hdf5["detail"], r"^[\d.]+, (serial|parallel)$" if hdf5["available"] else "not in this build")


if __name__ == "__main__":
    unittest.main()
