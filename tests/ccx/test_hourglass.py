"""Under-integrated elements give a sound answer, or are refused."""

import numpy as np
from comparing import DeckTest
from meshes import block, box, lines, rows
from test_elements import model

PRINT = "*NODE PRINT, NSET=TIP\nU\n*END STEP\n"
CONTROL = "hourglass control holds most"


def beam(kind, layers, length=20):
    """Of a unit square's section, or 0.4 thick if it is plane."""
    counts = (length * min(layers, 2), layers, layers)
    mesh = block(kind, counts if "3D" in kind else counts[:2], box((length, 1, 1)))
    return model([mesh], poisson=0) + f"*NSET, NSET=TIP\n{rows(mesh.nodes(lambda x, y, z: x == 1))}\n"


def step(procedure, load="", dim=3):
    return f"*STEP\n{procedure}\n" + (f"*BOUNDARY\nROOT, 1, {dim}\n" if dim else "") + f"{load}\n{PRINT}".lstrip()


WEIGHT = "*DLOAD\nEALL, GRAV, 1e-3, 0, 1, 0"
BENDING_STEPS = {
    "static": ("*STATIC", WEIGHT),
    "modal": ("*FREQUENCY\n2", ""),
    "buckling": ("*BUCKLE\n1", "*DLOAD\nEALL, GRAV, 1e-3, -1, 0, 0"),
    "dynamic": ("*DYNAMIC, DIRECT\n2, 20", WEIGHT),
}


def wedge_column(held):
    """Three C3D6 along z."""
    corners = [(1, 0), (-0.5, 0.75**0.5), (-0.5, -(0.75**0.5))]
    nodes = lines(f"{3 * z + i + 1}, {x}, {y}, {z}" for z in range(4) for i, (x, y) in enumerate(corners))
    cells = lines(rows([z + 1, *range(3 * z + 1, 3 * z + 7)]) for z in range(3))
    return f"""*NODE, NSET=NALL\n{nodes}\n*ELEMENT, TYPE=C3D6, ELSET=EALL\n{cells}
*NSET, NSET=ROOT\n1, 2, 3\n*NSET, NSET=TIP\n10, 11, 12
*MATERIAL, NAME=M\n*ELASTIC\n2000, 0\n*DENSITY\n1\n*SOLID SECTION, ELSET=EALL, MATERIAL=M\n{held}"""


class Hourglassing(DeckTest):
    def refused(self, text, phrase, *options, **launch):
        self.write(text, "job.inp")
        self.fail_with(3, phrase, "solve", "job.inp", *options, **launch)

    def tip(self, text):
        return self.run_job(text).table("displacements", -1).values

    def test_one_layer_in_bending_is_refused_in_each_kind_of_step(self):
        for name, (procedure, load) in BENDING_STEPS.items():
            with self.subTest(step=name):
                self.refused(beam("C3D8R", 1) + step(procedure, load), CONTROL)
        self.refused(beam("CPS4R", 1) + step("*STATIC", WEIGHT, dim=2), CONTROL, ranks=3)
        self.refused(beam("C3D8R", 1) + step("*FREQUENCY\n7", dim=0), "in mode 7")

    def test_a_lone_quadratic_brick_is_refused_in_a_nonlinear_step_too(self):
        text = beam("C3D20R", 1, 1) + step("*STATIC", WEIGHT)
        for deck in text, text.replace("*STEP", "*STEP, NLGEOM"):
            self.refused(deck, "hourglass")

    def test_four_layers_are_solved(self):
        """n layers see 1 - 1/n² of the section's inertia."""
        text = beam("C3D8R", 4, 10)
        deflection = 0.5e-3 * 1e4 / 8 / (2000 / 12) * 16 / 15
        np.testing.assert_allclose(self.tip(text + step("*STATIC", WEIGHT))[:, 1], deflection, rtol=0.02)
        self.run_job(text + "".join(step(*BENDING_STEPS[name]) for name in ("modal", "buckling", "dynamic")))
        self.run_job(text + step("*FREQUENCY\n8", dim=0))

    def test_one_layer_may_be_pulled_and_moved(self):
        text = beam("C3D8R", 1)
        np.testing.assert_allclose(self.tip(text + step("*STATIC", "*CLOAD\nTIP, 1, 1"))[:, 0], 0.04, rtol=1e-5)
        np.testing.assert_allclose(self.tip(text + step("*STATIC", "ROOT, 2, 2, 5"))[:, 1], 5, rtol=1e-5)

    def test_stretching_does_not_hide_the_bending_of_one_layer(self):
        pull = "*CLOAD\nTIP, 1, 0.25\nTIP, 2, 0.00025"
        hang = "*DLOAD\nEALL, GRAV, 1, 1, 0.001, 0"
        for kind, dim, load, ranks in ("C3D8R", 3, pull, 1), ("C3D8R", 3, hang, 3), ("CPS4R", 2, pull, 1):
            with self.subTest(kind=kind, load=load):
                self.refused(beam(kind, 1) + step("*STATIC", load, dim), "one layer of elements", ranks=ranks)
        deflection = 0.5e-3 * 1e4 / 8 / (2000 / 12) * 16 / 15
        np.testing.assert_allclose(self.tip(beam("C3D8R", 4, 10) + step("*STATIC", hang))[:, 1], deflection, rtol=0.03)

    def test_a_pad_of_one_layer_may_bulge(self):
        """Its stiffness lies between those of a free pad and a confined one."""
        for cells in 1, 6:
            mesh = block("C3D8R", (1, cells, cells), box((1, cells, cells)))
            text = model([mesh], poisson=0.3) + f"*NSET, NSET=TIP\n{rows(mesh.nodes(lambda x, y, z: x == 1))}\n"
            load = lines(f"{cell}, P{face}, 2" for cell, face in mesh.faces(lambda x, y, z: x == 1))
            squeeze = -self.tip(text + step("*STATIC", f"*DLOAD\n{load}"))[:, 0].mean()
            self.assertTrue(0.74e-3 < squeeze < 1.01e-3, squeeze)

    def test_one_layer_may_be_sheared(self):
        text = beam("C3D8R", 1) + step("*STATIC", f"NALL, 1\n{WEIGHT}")
        np.testing.assert_allclose(self.tip(text)[:, 1], 0.5e-3 * 20**2 / 2 / 1000, rtol=1e-5)

    def test_a_gradient_of_temperature_may_curve_a_free_strip(self):
        mesh = block("CPS4R", (16, 4), box((4, 1, 0)))
        text = model([mesh]).replace("*DENSITY", "*EXPANSION\n1e-3\n*DENSITY")
        text += f"*NSET, NSET=TIP\n{rows(mesh.nodes(lambda x, y, z: x == 1 and y == 0))}\n"
        text += "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nNALL, 0\n"
        load = f"*BOUNDARY\nROOT, 1\n{mesh.nodes(lambda x, y, z: x == y == 0)[0]}, 2\n*TEMPERATURE\n"
        load += lines(f"{node}, {x[1]}" for node, x in mesh.points.items())
        np.testing.assert_allclose(self.tip(text + step("*STATIC", load, dim=0))[0, 1], -8e-3, rtol=0.02)

    def test_a_row_of_reduced_quadratic_bricks_is_refused(self):
        text = beam("C3D20R", 1, 6)
        for solver, size in ("direct", 50), ("multigrid", 50), ("multigrid", 5000):
            self.refused(
                text + step("*STATIC", "*CLOAD\nTIP, 2, 1"), "hourglass", "--solver", solver, "--coarse-size", size
            )
        node = block("C3D20R", (6, 1, 1), box((6, 1, 1))).nodes(lambda *x: x == (1, 1, 0.5))[0]
        self.refused(text + step("*DYNAMIC, DIRECT\n0.1, 3", f"*CLOAD\n{node}, 2, 1"), "hourglass")

    def test_such_a_row_may_vibrate_if_nothing_excites_its_hourglass_modes(self):
        """Half a period after a sudden load, it has twice its static deflection."""
        for length in 6, 60:
            mesh = block("C3D20R", (6, 1, 1), box((length, 1, 1)))
            text = model([mesh], poisson=0) + f"*NSET, NSET=TIP\n{rows(mesh.nodes(lambda x, y, z: x == 1))}\n"
            time = np.pi * length**2 / 3.516 / (2000 / 6) ** 0.5
            moved = self.tip(text + step(f"*DYNAMIC, DIRECT\n{time / 40:.5g}, {time:.5g}", WEIGHT))
            np.testing.assert_allclose(moved[:, 1], 1e-3 * length**4 / 8 / (2000 / 12), rtol=0.06)

    def test_a_column_of_wedges_is_refused_if_it_can_twist(self):
        turn = "*BOUNDARY\n10, 1\n10, 2, 2, 0.01\n11, 1, 1, -0.008660254\n11, 2, 2, -0.005"
        for ranks, procedure, load in (
            (1, "*STATIC", turn),
            (3, "*STATIC", "*CLOAD\n10, 2, 1"),
            (1, "*FREQUENCY\n2", ""),
        ):
            with self.subTest(load=load):
                self.refused(wedge_column("") + step(procedure, load), "column of C3D6", ranks=ranks)

    def test_a_guided_column_of_wedges_is_solved(self):
        text = wedge_column("*BOUNDARY\nNALL, 1, 2\n") + step("*STATIC", "*CLOAD\nTIP, 3, 1")
        np.testing.assert_allclose(self.tip(text)[:, 2], 9 / 2000 / (0.75 * 3**0.5), rtol=1e-5)
