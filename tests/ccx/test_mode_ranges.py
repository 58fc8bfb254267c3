"""A lower bound hides no instability and costs no proof, and a range is never cut short in silence."""

import json

import numpy as np
from comparing import DeckTest
from meshes import block, box, rows
from test_elements import model

CLAMP = "*BOUNDARY\nROOT, 1, 3\n"


class Ranges(DeckTest):
    def solved(self, text, *options):
        self.write(text, "job.inp")
        log = self.succeed("solve", "job.inp", *options)
        return log, json.loads((self.folder / "job.json").read_text())

    def test_a_prestress_that_buckles_is_named_whatever_the_lower_bound(self):
        mesh = block("C3D20", (20, 1, 1), box((20, 1, 1)))
        tip = f"*NSET, NSET=TIP\n{rows(mesh.nodes(lambda x, y, z: x == 1))}\n"
        euler = np.pi**2 * 1000 / 12 / 40**2
        for share in (0.5, 2):
            text = (
                model([mesh], 1000, 0)
                + tip
                + CLAMP
                + f"*STEP\n*STATIC\n*CLOAD\nTIP, 1, {-share * euler / 8}\n*END STEP\n"
            )
            for lowest in (1e-4, 5):
                _, summary = self.solved(text + f"*STEP, PERTURBATION\n*FREQUENCY\n2, {lowest}\n*END STEP\n")
                self.assertEqual(any("prestress buckles" in warning for warning in summary["warnings"]), share > 1)

    def test_a_bound_just_above_the_rigid_motions_keeps_the_count(self):
        text = model([block("C3D20", (2, 2, 1), box((2, 1, 1 + k / 5), (0, 2 * k, 0)), 1 + 1000 * k) for k in range(3)])
        (whole,) = self.solved(text + "*STEP\n*FREQUENCY\n22\n*END STEP\n", "--solver", "multigrid")[1]["steps"]
        for share in (1e-4, 1e-2):
            log, summary = self.solved(
                text + f"*STEP\n*FREQUENCY\n4, {share * whole['frequencies'][18]:.3g}\n*END STEP\n"
            )
            self.assertNotIn("too near singular", log)
            np.testing.assert_allclose(summary["steps"][0]["frequencies"], whole["frequencies"][18:], rtol=1e-8)

    def test_a_range_beyond_what_rounding_leaves_is_whole_or_refused(self):
        """A block on a soft pad has six slow modes, and then nearly those of a free block."""
        mesh = block("C3D8", (10, 2, 2), box((10, 2, 2)))
        held = set(mesh.nodes(lambda x, y, z: x == 0))
        lines = [line.split(",") for line in mesh.cell_lines().splitlines()]
        pad = [int(line[0]) for line in lines if held & {int(node) for node in line[1:]}]
        rest = [int(line[0]) for line in lines if int(line[0]) not in pad]

        def deck(softness):
            text = model([mesh], 1000).replace(
                "*SOLID SECTION, ELSET=EALL", f"*ELSET, ELSET=R\n{rows(rest)}\n*SOLID SECTION, ELSET=R"
            )
            text += f"*ELSET, ELSET=P\n{rows(pad)}\n*MATERIAL, NAME=S\n*ELASTIC\n{softness}, 0.3\n*DENSITY\n0.5\n"
            return text + f"*SOLID SECTION, ELSET=P, MATERIAL=S\n{CLAMP}*STEP\n*FREQUENCY\n, 0, 3\n*END STEP\n"

        count = len(self.solved(deck(1e-3))[1]["steps"][0]["frequencies"])
        self.assertGreater(count, 6)
        for solver in "direct", "multigrid":
            self.write(deck(1e-10), "job.inp")
            done = self.run_tessera("solve", "job.inp", "--solver", solver)
            if done.returncode == 0:
                self.assertEqual(
                    len(json.loads((self.folder / "job.json").read_text())["steps"][0]["frequencies"]), count
                )
            else:
                self.assertIn("only 6 modes are found", done.stderr)
