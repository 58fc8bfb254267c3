"""A failure ends all ranks with its status and one message, and leaves earlier results as they were."""

import os
import resource
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from running import ENVIRONMENT, HEATED_BOX, IS_SANITIZED, ROOT, TESSERA, ProgramTest, ranks_of
from series import RINGING, WARMING, bar_deck


class Failures(ProgramTest):
    def setUp(self):
        super().setUp()
        self.solve(self.write(HEATED_BOX))

    def fail_on_edit(self, old, new, status, phrase):
        self.assertIn(old, HEATED_BOX)
        self.fail_with(status, phrase, "solve", self.write(HEATED_BOX.replace(old, new)), ranks=3)

    def test_slips_in_the_case(self):
        self.fail_on_edit("conductivity", "conductivty", 2, 'case.toml:7: unknown key "conductivty"')
        self.fail_on_edit('"xmax"', '"x_max"', 2, 'Did you mean "xmax"?')
        self.fail_on_edit("conductivity = 3", "conductivity = -3", 2, "case.toml:6: conductivity = -3 is impossible")
        self.fail_on_edit("box = ", 'file = "absent.msh" #', 2, "case.toml:3: there is no file absent.msh")

    def test_a_where_that_is_no_comparison(self):
        self.fail_on_edit('group = "xmax"', 'where = "x - 2"', 2, "case.toml:12: `where` must be a comparison")

    def test_a_fault_that_only_one_rank_meets(self):
        self.fail_on_edit("temperature = 0", 'temperature = "1 / (y + z)"', 2, "no finite value at (0, 0, 0)")

    def test_a_bad_mesh(self):
        shutil.copy(ROOT / "tests/data/meshes/bad_tangled.msh", self.folder)
        self.fail_on_edit("box = ", 'file = "bad_tangled.msh" #', 2, "bad_tangled.msh: cell 14")

    def test_no_solution(self):
        self.fail_on_edit("temperature = 0", "flux = -3", 3, "the temperature of the body is free")
        petsc = "--", "-pc_type", "none", "-ksp_max_it", "2"
        self.fail_with(3, "did not converge", "solve", self.write(HEATED_BOX), *petsc, ranks=2)

    def test_bad_arguments(self):
        self.fail_with(2, "--backend", "solve", "case.toml", "--backend", "gpu", ranks=2)
        self.fail_with(2, 'Did you mean "solve"?', "slove", "case.toml")
        self.fail_with(2, "put -- before", "solve", "case.toml", "-ksp_monitor")
        self.fail_with(2, "--rtol", "solve", "case.toml", "--rtol", "0")
        self.fail_with(2, "absent.toml: cannot read", "solve", "absent.toml")
        self.fail_with(2, "nonesuch", "solve", "case.toml", "--", "-ksp_type", "nonesuch", ranks=2)
        self.fail_with(
            2, "use --solver petsc", "solve", "case.toml", "--solver", "multigrid", "--", "-pc_type", "jacobi"
        )

    def test_outputs_that_cannot_be_written(self):
        self.fail_with(2, "cannot write", "solve", "case.toml", "-o", "case.toml/results", ranks=2)
        shutil.copy(ROOT / "tests/data/meshes/tri3_v41.msh", self.folder)
        self.fail_with(2, "it is an input", "mesh", "tri3_v41.msh", "./tri3_v41.msh")

    def test_a_write_that_fails_part_way(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000_000, 20_000_000))

        arguments = "solve", self.write(HEATED_BOX.replace("[4, 2, 2]", "[60, 40, 40]")), "--order", 1
        self.fail_with(4, "case.vtkhdf: writing it failed", *arguments, preexec_fn=limit_file_size)

    def test_a_folder_that_cannot_be_written_is_found_before_the_solve(self):
        """Even root cannot make a file in /proc. The model has no solution, which a solve would say."""
        singular = self.write(HEATED_BOX.replace("temperature = 0", "flux = -3"))
        self.fail_with(2, "/proc/case.vtkhdf: cannot write", "solve", singular, "-o", "/proc", ranks=2)
        (self.folder / "case.csv").mkdir()
        self.fail_with(2, "case.csv: cannot write it: it is a folder", "solve", self.write(WARMING))
        self.write("", "case.checkpoint")
        self.fail_with(2, "case.checkpoint: checkpoints go here", "solve", "case.toml")

    def test_a_folder_that_the_ranks_do_not_share_is_found_before_the_solve(self):
        """The second rank has another folder of that name, as on a node's own disk."""
        (self.folder / "node").mkdir()
        singular = self.folder / self.write(HEATED_BOX.replace("temperature = 0", "flux = -3"))
        wrapper = "sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || cd node; exec "$@"', "sh"
        for command in ("solve", singular, "--no-share-gpu"), ("mesh", singular, "part.msh"):
            self.fail_with(2, "rank 1 does not see its folder", *command, ranks=2, wrapper=wrapper)

    def test_no_input_is_overwritten(self):
        mesh, step = bar_deck("\n"), "*STEP\n*HEAT TRANSFER, DIRECT\n1, 1\n*END STEP\n"
        (self.folder / "job.checkpoint").mkdir()
        for name in "job.dat", "job.frd", "job.csv", "job.json", "job.checkpoint/text.dat":
            self.write(f"*INCLUDE, INPUT={self.write(mesh, name)}\n{step}", "job.inp")
            self.fail_with(2, "an input", "solve", "job.inp")
            self.fail_with(2, "an input", "-i", "job")
            (self.folder / name).unlink()
        self.succeed("mesh", "case.toml", "part.msh")
        os.link(self.folder / "part.msh", self.folder / "linked.vtkhdf")
        self.write(HEATED_BOX.replace("box = ", 'file = "part.msh" #'), "linked.toml")
        self.fail_with(2, "linked.vtkhdf: cannot write it: it is an input", "solve", "linked.toml")

    def test_loads_and_results_that_are_not_finite(self):
        def fail(text, old, new, status, phrase):
            self.assertIn(old, text)
            self.fail_with(status, phrase, "solve", self.write(text.replace(old, new)), ranks=2)

        fail(HEATED_BOX, "flux = 3", "flux = nan", 2, "flux")
        fail(HEATED_BOX.replace("ity = 3", "ity = 1e-300"), "flux = 3", "flux = 1e300", 3, "")
        fail(WARMING, "1 + 2 * t", "sqrt(0.6 - t)", 2, "no finite value")
        fail(WARMING, "1 + 2 * t", "1e308 * t", 3, "")
        fail(RINGING, "[[probe]]", "[initial]\nvelocity = [1e160, 0]\n[[probe]]", 3, "")
        stored = WARMING.replace("density = 1", "density = 1e200").replace('"x^2"', "1e120")
        fail(stored, "1 + 2 * t", "1e120", 3, "the heat energy overflowed")

    def test_a_long_path(self):
        self.succeed("solve", "case.toml", "-o", "x" * 240, ranks=2)


class FullDisk(ProgramTest):
    """The disk is a small tmpfs, in a namespace that only this test sees."""

    def run_on_disk(self, kilobytes, *command):
        script = f'mount -t tmpfs -o size={kilobytes}k none disk && "$@"; status=$?; ls disk; exit $status'
        return subprocess.run(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def test_wherever_it_fills_two_ranks_end_with_one_message(self):
        (self.folder / "disk").mkdir()
        if not shutil.which("unshare") or self.run_on_disk(4, "true").returncode != 0:
            self.skipTest("this machine allows no namespaces")
        # Of ranks that share a GPU one writes alone, and needs less room.
        command = "mpirun", "-n", "2", TESSERA, "solve", "case.toml", "-o", "disk", "--no-share-gpu"
        for text, too_small in (HEATED_BOX, 72), (WARMING, 88):
            self.write(text)
            for kilobytes in range(8, too_small + 1, 8):
                done = self.run_on_disk(kilobytes, *command)
                self.assertEqual((done.returncode, done.stderr.count("tessera: error")), (4, 1), done.stderr)
                self.assertNotIn("case.vtkhdf\n", done.stdout)
            self.assertIn("case.vtkhdf\n", self.run_on_disk(4000, *command).stdout)


class FailuresOnTheWay(ProgramTest):
    """Something happens to one of two ranks once they are at work."""

    ENDLESS = WARMING.replace("end_time = 1", "end_time = 1e5").replace("0.25\n", "0.125\n")
    SLOW = HEATED_BOX.replace("[4, 2, 2]", "[400, 4, 4]")
    SLOWLY = "--backend", "cpu", "--", "-pc_type", "none"

    def limit(self, rank, kind, size, phrase, *arguments):
        run = self.start("solve", "case.toml", *arguments, until="backend:", ranks=2)
        victim = ranks_of(run)[rank]
        resource.prlimit(victim, kind, (size, size))
        errors = run.communicate(timeout=120)[1]
        self.assertEqual((run.returncode, errors.count("tessera: error")), (4, 1), errors)
        self.assertIn(phrase, errors)
        self.assertEqual([name for name in self.files() if not name.endswith(".partial")], ["case.toml"])

    def test_its_disk_fills_up(self):
        self.write(self.ENDLESS.replace("[3, 2, 2]", "[6, 6, 6]"))
        for rank in 0, 1:
            self.limit(rank, resource.RLIMIT_FSIZE, 2_000_000, "case.vtkhdf: writing it failed", "--no-share-gpu")
            self.assertEqual(self.files(), ["case.toml"])

    @unittest.skipIf(IS_SANITIZED, "it needs a cap on memory")
    def test_it_runs_out_of_memory(self):
        plain = "--backend", "cpu", "--threads", 1, "--no-memory-check", "--", "-pc_type", "jacobi"
        quiet = {"OPENBLAS_NUM_THREADS": "1"}
        idle = self.start("solve", self.write(self.ENDLESS), *plain, until="backend:", ranks=2, environment=quiet)
        second = ranks_of(idle)[1]
        pages = int(Path(f"/proc/{second}/statm").read_text().split()[0])
        os.kill(second, signal.SIGUSR1)
        idle.communicate(timeout=120)
        limit = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || ulimit -v {pages * resource.getpagesize() // 1024 + 100_000}'
        large = self.write(self.ENDLESS.replace("[3, 2, 2]", "[50, 50, 50]"), "large.toml")
        wrapper = "sh", "-c", f'{limit}; exec "$@"', "sh"
        done = self.run_tessera("solve", large, *plain, ranks=2, environment=quiet, wrapper=wrapper)
        self.assertEqual((done.returncode, done.stderr.count("tessera: error")), (4, 1), done.stderr)
        self.assertIn("out of host memory", done.stderr)

    def test_a_second_run_on_the_same_results_is_refused(self):
        first = self.start("solve", self.write(self.ENDLESS), until="backend:", ranks=2)
        self.write(WARMING)
        second = self.run_tessera("solve", "case.toml")
        self.assertEqual(second.returncode, 2)
        self.assertIn("another run is writing these results", second.stderr)
        self.succeed("solve", self.write(WARMING, "other.toml"))
        self.assertIsNone(first.poll())

    @unittest.skipIf(IS_SANITIZED, "a sanitizer opens files of its own to check memory")
    def test_it_cannot_open_another_file(self):
        """That must not leave the first rank waiting inside MPI-IO."""
        self.write(self.SLOW)
        self.limit(1, resource.RLIMIT_NOFILE, 3, "case.vtkhdf: writing it failed", *self.SLOWLY)

    def test_a_run_that_cannot_pause_ends_on_sigterm_and_goes_on_after_sigusr1(self):
        for number, status in (signal.SIGTERM, -signal.SIGTERM), (signal.SIGUSR1, 0):
            run = self.start("solve", self.write(self.SLOW), *self.SLOWLY, until="Tessera")
            self.assertIsNone(run.poll())
            run.send_signal(number)
            run.communicate(timeout=120)
            self.assertEqual(run.returncode, status)
