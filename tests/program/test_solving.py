"""What the program says of a solve: free motions, accuracy and a lack of memory."""

import numpy as np
from running import ProgramTest

BAR = """
[mesh]
box = {{ size = {size}, cells = {cells}, type = "hex20" }}
[analysis]
physics = "elasticity"
[[material]]
young = 210e3
poisson = 0.3
expansion = 1.2e-5
[[load]]
temperature = 100
"""
CLAMP = '[[boundary]]\ngroup = "xmin"\ndisplacement = [0, 0, 0]\n'


class Solving(ProgramTest):
    def test_a_free_motion_is_in_the_log_and_the_summary(self):
        case = self.write(BAR.format(size=[4, 2, 2], cells=[2, 1, 1]))
        self.assertIn("the body is free to move along x, to move along y", self.succeed("check", case))
        summary = self.solve(case, ranks=3)
        self.assertIn("No load drives these 6 motions", summary["warnings"][0])
        self.assertEqual(summary["steps"][0]["free_motions"][2], "the body is free to move along z")
        grid = self.result()["VTKHDF"]
        np.testing.assert_allclose(grid["PointData/displacement"], 1.2e-3 * (grid["Points"][:] - [2, 1, 1]), atol=1e-14)

    def test_a_slender_heated_bar_stays_straight(self):
        probe = '[[probe]]\nname = "tip"\npoint = [20000, 5, 5]\n'
        case = self.write(BAR.format(size=[20000, 10, 10], cells=[200, 1, 1]) + CLAMP + probe)
        (step,) = self.solve(case, "--solver", "direct")["steps"]
        self.assertLess(np.abs(step["probes"]["tip"]["displacement"][1:]).max(), 3e-6 * 24)
        self.assertLess(step["solver_error"], 1e-5)

    def test_a_factor_that_does_not_fit_is_a_lack_of_memory(self):
        case = self.write(BAR.format(size=[1, 1, 1], cells=[6, 6, 6]) + CLAMP)
        options = "--solver", "direct", "--", "-mat_mumps_icntl_23", 1  # megabytes
        if "mat_mumps_icntl_23" not in self.succeed(
            "solve", case, "--solver", "direct", "--", "-pc_type", "cholesky", "-help"
        ):
            self.skipTest("this PETSc has no MUMPS")
        self.fail_with(4, "the factorisation ran out of memory", "solve", case, *options)
