"""Drives `dtfft check`, on a sound machine and with planted faults."""

import json
import os
import socket
import unittest
from typing import Any

from driver import MPIRUN, ROOT, ProgramTest

BACKENDS = ("alltoall", "p2p", "direct")


def names(items: list[Any]) -> list[str]:
    return [item["name"] for item in items]


def failed(result: Any) -> list[str]:
    return [check["name"] for check in result["checks"] if not check["passed"]]


class Sound(ProgramTest):
    program = "dtfft"

    def test_every_back_end_and_engine_that_can_run_passes(self) -> None:
        result = self.data("check --time-limit 100", ranks=3, DTFFT_EFFORT="patient", DTFFT_TUNING_FILE="tuned.json")
        self.assertTrue(result["passed"])
        self.assertEqual(failed(result), [])
        checks = {check["name"]: check for check in result["checks"]}
        has_fftw = any(library["name"] == "FFTW" and library["available"] for library in result["libraries"])
        for device, key, engine in (("cpu", "cpu_backends", "fftw"), ("cuda", "gpu_backends", "cufft")):
            for backend in result[key]:
                prefix = f"{device} {backend['name']}"
                for what in ("transposes", "halo", "native transform"):
                    self.assertEqual(f"{prefix} {what}" in checks, backend["available"], prefix)
                if backend["available"]:
                    self.assertEqual(f"{prefix} {engine} transform" in checks, has_fftw or device == "cuda")
                    self.assertGreater(checks[f"{prefix} transposes"]["bytes_per_second"], 0)
        self.assertEqual(checks["cpu default transform"]["backend"], "direct")
        self.assertGreater(checks["cpu default transform"]["error"], 0)
        self.assertEqual("cpu file" in checks, os.environ["HAS_HDF5"] == "1")
        self.assertEqual(result["environment"]["DTFFT_EFFORT"], "patient")
        self.assertEqual(os.listdir(self.folder), [])

    def test_the_text_shows_the_binding_and_names_each_check(self) -> None:
        cpu = max(os.sched_getaffinity(0))
        command = [f"{os.environ['BIN']}/dtfft", "check", "--skip", "cuda", "--skip", "trans", "--skip", "engine"]
        result = self.launch([MPIRUN, "2", "taskset", "-c", str(cpu), *command])
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, rf"\n  {socket.gethostname().partition('.')[0]}.* 0-1 +{cpu} ")
        self.assertIn(f"ranks 0-1 have only CPUs {cpu} between them", result.stdout)
        announced = [line.removeprefix("checking ") for line in result.stdout.splitlines() if "checking " in line]
        self.assertEqual(announced, ["system", *(f"cpu {backend} halo" for backend in BACKENDS), "cpu file"])

    def test_it_times_the_users_own_size_with_each_back_end(self) -> None:
        skips = "--skip trans --skip engine --skip halo --skip file"
        result = self.data(f"check --dims 24x16x16 --kind r2c {skips}", ranks=2, CUDA_VISIBLE_DEVICES="")
        timings = result["checks"][1:]
        self.assertEqual(names(timings), [f"cpu {backend} timing" for backend in (*BACKENDS, "default")])
        self.assertGreater(min(check["transform_seconds"] for check in timings), 0)
        self.assertEqual(timings[-1]["backend"], "direct")

    def test_it_runs_without_a_launcher(self) -> None:
        result = self.data("check --skip cuda --skip fftw --skip alltoall --skip direct")
        self.assertIn("cpu p2p transposes", names(result["checks"]))
        self.assertEqual(failed(result), [])

    @unittest.skipUnless(os.environ["HAS_HDF5"] == "1", "needs HDF5")
    def test_a_folder_that_is_missing_fails_the_file_alone(self) -> None:
        run = self.start("check --json --folder missing --skip cuda --skip trans --skip engine", ranks=2)
        result = json.loads(run.stdout)
        self.assertEqual((run.returncode, failed(result)), (1, ["cpu file"]))
        self.assertIn("--folder", result["advice"][0])

    def test_a_bad_variable_is_not_blamed_on_the_back_end(self) -> None:
        run = self.start("check --json --skip cuda --skip transposes --skip fftw", DTFFT_GRID="5x5", DTFFT_GIRD="1")
        result = json.loads(run.stdout)
        self.assertIn("cpu default transform", failed(result))
        self.assertIn("unset the DTFFT_ variables", result["advice"][0])
        self.assertIn("DTFFT_GIRD is ignored", "".join(result["advice"]))

    def test_bad_flags(self) -> None:
        self.assert_refused("check --time-limit 0", "a whole number from 1")
        self.assert_refused("check --json --skip infiniband", "--skip 'infiniband' names no check", ranks=2)

    def test_on_two_hosts(self) -> None:
        hosts = [str(ROOT / "tests/support/hosts.sh"), "2", "2,1", "none"]
        # A test program with no test to run only finds out whether there are such hosts, and whether MPI knows them.
        probe = self.launch([*hosts, f"{os.environ['BIN']}/plans_test", "--gtest_filter=-*"], DTFFT_TEST_HOSTS="1")
        if probe.returncode == 77:
            self.skipTest(probe.stderr)
        run = self.launch([*hosts, f"{os.environ['BIN']}/dtfft", "check", "--json", "--skip", "cuda", "--skip", "fftw"])
        self.assertEqual(run.returncode, 0, run.stderr)
        result = json.loads(run.stdout)
        nodes = {node["host"]: [rank["rank"] for rank in node["ranks"]] for node in result["nodes"]}
        self.assertEqual(nodes, {"node1": [0, 1], "node2": [2]})
        self.assertLessEqual({f"cpu {backend} transposes" for backend in BACKENDS}, set(names(result["checks"])))
        self.assertIn("2 on node1 and 1 on node2", "".join(result["advice"]))


class Planted(ProgramTest):
    program = "faulty_check"
    halos_only = "cuda trans engine file"

    def test_a_wrong_answer_fails_the_checks_of_its_back_end_alone(self) -> None:
        run = self.start("wrong json 100 cuda fftw file", ranks=2)
        result = json.loads(run.stdout)
        self.assertEqual((run.returncode, result["passed"]), (1, False))
        self.assertEqual(failed(result), ["cpu p2p transposes", "cpu p2p halo", "cpu p2p native transform"])
        self.assertIn("cpu direct halo", names(result["checks"]))
        self.assertEqual(run.stderr.count("dtfft: 3 of the checks failed"), 1)
        self.assertIn("'cpu p2p transposes': the result is wrong", run.stderr)

    def test_a_hang_ends_the_job_with_a_report(self) -> None:
        run = self.start(f"hang json 3 {self.halos_only}", ranks=2)
        result = json.loads(run.stdout)
        self.assertEqual((run.returncode, failed(result)), (1, ["cpu direct halo"]))
        self.assertIn("cpu p2p halo", names(result["checks"]))
        self.assertEqual(run.stderr.count("dtfft: 'cpu direct halo' did not end within 3 s"), 1)
        self.assertIn("DTFFT_BACKEND", result["advice"][0])

    def test_a_rank_that_fails_alone_says_why(self) -> None:
        noticed = self.start(f"error text 100 {self.halos_only} alltoall p2p", ranks=2)
        self.assertEqual(noticed.returncode, 1)
        self.assertIn("checking cpu direct halo\n  FAILED: a planted error", noticed.stdout)
        awaited = self.start(f"error text 2 {self.halos_only} p2p direct", ranks=2)
        self.assertEqual(awaited.returncode, 1)
        self.assertIn("rank 1 failed in 'cpu alltoall halo': a planted error", awaited.stderr)

    def test_the_last_name_before_a_crash_is_its_check(self) -> None:
        run = self.start(f"crash text 100 {self.halos_only}", ranks=2)
        self.assertNotEqual(run.returncode, 0)
        self.assertIn("Nodes: 1", run.stdout)
        self.assertEqual(
            [line for line in run.stdout.splitlines() if "checking" in line][-1], "checking cpu direct halo"
        )

    def test_a_back_end_without_room_is_skipped(self) -> None:
        result = json.loads(self.text("'no room' json 100 cuda p2p alltoall fftw file", ranks=2))
        self.assertEqual(names(result["skipped"]), ["cpu direct transposes"])
        self.assertIn("/dev/shm", result["skipped"][0]["detail"])


if __name__ == "__main__":
    unittest.main()
