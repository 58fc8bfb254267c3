"""Memory divides among the ranks, and a model that cannot fit is refused before it is made."""

import re
import sys
import unittest

from running import HEATED_BOX, IS_SANITIZED, ROOT, TESSERA, ProgramTest

sys.path.append(str(ROOT / "benchmarks"))
import scaling
from cases import box, cantilever

ON_CPU = "--backend", "cpu", "--threads", 1
unsanitized = unittest.skipIf(IS_SANITIZED, "a sanitizer takes memory of its own")


def limited_to(megabytes):
    return "sh", "-c", f'ulimit -v {megabytes * 1000}; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"


class Shares(ProgramTest):
    @unsanitized
    def test_the_largest_of_eight_ranks_has_under_a_quarter(self):
        def solve(name, options, ranks):
            return self.solve(f"{name}.toml", *options, "--rtol", 0.1, ranks=ranks)

        one, eight = (scaling.Meter(self.folder, solve, "cpu", ranks) for ranks in (1, 8))
        for source in scaling.SOURCES:
            with self.subTest(source):
                name = scaling.write_cube(self.folder, source, 32, [TESSERA])
                self.assertLess(eight.run(name)["host"], one.run(name)["host"] / 4)


class TooLarge(ProgramTest):
    def test_for_any_machine(self):
        huge = self.write(HEATED_BOX.replace("[4, 2, 2]", "[4000, 2000, 2000]"), "huge.toml")
        self.fail_with(4, "huge.toml: a model of 9.6e+10 cells is too large: it needs about", "solve", huge, ranks=3)
        self.fail_with(4, "a mesh of 9.6e+10 cells is too large", "solve", huge, "--no-memory-check")
        self.fail_with(4, "Run it on", "mesh", self.write(HEATED_BOX), "out.mesh.vtkhdf", "--refine", 10, ranks=2)

    def leaving(self, megabytes):
        """A limit that leaves so much beside what the libraries map, which differs from machine to machine."""
        huge = self.write(HEATED_BOX.replace("[4, 2, 2]", "[120, 60, 60]"), "huge.toml")
        errors = self.run_tessera("solve", huge, *ON_CPU, wrapper=limited_to(1000)).stderr
        return limited_to(1000 - round(1000 * float(re.search(r"ulimit leaves (\S+) GB", errors)[1])) + megabytes)

    @unsanitized
    def test_petscs_preconditioners_are_not_charged_for_multigrid(self):
        case, wrapper = self.write(cantilever(box([36] * 3, cell_type="hex8").replace("= 2", "= 1"))), self.leaving(250)
        self.fail_with(4, "is too large", "solve", case, *ON_CPU, wrapper=wrapper)
        self.solve(case, *ON_CPU, "--rtol", 0.1, "--", "-pc_type", "jacobi", wrapper=wrapper)

    @unsanitized
    def test_the_ranks_that_are_advised_will_do(self):
        case, wrapper = self.write(cantilever(box([40] * 3, cell_type="hex8").replace("= 2", "= 1"))), self.leaving(380)
        refusal = self.run_tessera("solve", case, *ON_CPU, wrapper=wrapper)
        self.assertEqual(refusal.returncode, 4)
        self.assertNotIn("mesh:", refusal.stdout)
        ranks = int(re.search(r"ulimit leaves .* Run it on (\d+) ranks", refusal.stderr)[1])
        self.fail_with(4, "out of host memory", "solve", case, *ON_CPU, "--no-memory-check", wrapper=wrapper)
        self.solve(case, *ON_CPU, "--rtol", 0.1, ranks=ranks, wrapper=wrapper)

    @unsanitized
    def test_a_factor_is_refused_before_it_is_made_and_auto_does_without(self):
        case, wrapper = self.write(cantilever(box([16] * 3), poisson=0.4999)), self.leaving(500)
        self.fail_with(
            4, "would run out of memory: it needs 1.", "solve", case, *ON_CPU, "--solver", "direct", wrapper=wrapper
        )
        (step,) = self.solve(case, *ON_CPU, "--rtol", 0.01, wrapper=wrapper)["steps"]
        self.assertEqual(step["solver"], "multigrid")

    @unsanitized
    def test_modes_count(self):
        text = cantilever(box([12] * 3)).replace("poisson", "density = 1\npoisson")
        self.solve(self.write(text), *ON_CPU, wrapper=limited_to(1500))
        for kind in ('"modal"\nprestress = false', '"buckling"'):
            case = self.write(text.replace("[[material]]", f"type = {kind}\nmodes = 500\n[[material]]"))
            self.fail_with(4, "is too large", "solve", case, *ON_CPU, wrapper=limited_to(1500))

    @unsanitized
    def test_the_history_and_the_tangents_of_a_nonlinear_solid_count(self):
        """Each yielding brick keeps a matrix of 24 x 24, in double and in single precision."""
        text = cantilever(box([50] * 3, cell_type="hex8").replace("= 2", "= 1"))
        case = self.write(text.replace("poisson", 'law = "mises"\nyield_stress = 1\npoisson'))
        errors = self.run_tessera("solve", case, *ON_CPU, wrapper=limited_to(1000)).stderr
        self.assertGreater(float(re.search(r"needs about (\S+) GB", errors)[1]), 50**3 * (12 * 24**2 + 8000) / 1e9)


class GpuAwareMpi(ProgramTest):
    def test_an_mpi_that_says_no_gets_a_warning_and_the_same_answer(self):
        summary = self.solve(
            self.write(HEATED_BOX), "--gpu-aware-mpi", ranks=2, environment={"MPICH_GPU_SUPPORT_ENABLED": "0"}
        )
        self.assertIn("not GPU-aware", summary["warnings"][0])
        self.assertAlmostEqual(summary["steps"][0]["probes"]["middle"]["temperature"], 1)

    def test_halos_stay_in_the_back_ends_memory(self):
        arguments = "--gpu-aware-mpi", "--backend", "cpu", "--solver", "multigrid", "--coarse-size", 20
        summary = self.solve(
            self.write(HEATED_BOX), *arguments, ranks=3, environment={"MPICH_GPU_SUPPORT_ENABLED": "1"}
        )
        self.assertEqual(summary["warnings"], [])
        self.assertAlmostEqual(summary["steps"][0]["probes"]["middle"]["temperature"], 1, places=6)
