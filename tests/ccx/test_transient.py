"""Transient heat and dynamics. With fixed increments both programs take the same steps, and agree to the digit."""

import numpy as np
import test_freecad as freecad
import test_prepomax as prepomax
from comparing import DeckTest
from meshes import block, box, lines, rows, warped
from test_abaqus import Assembly, Instance, Part

STEEL = """*MATERIAL, NAME=STEEL
*ELASTIC
210000, 0.3
*DENSITY
7.8e-9
*EXPANSION
1.2e-5
*CONDUCTIVITY
50
*SPECIFIC HEAT
4.6e8
"""
MOTION = "*NODE PRINT, NSET=ALL{}\nU, V, RF\n*EL PRINT, ELSET=ALL\nS\n*NODE FILE\nU, V\n*EL FILE\nS"
STATIC = "*NODE PRINT, NSET=ALL\nU, RF\n*EL PRINT, ELSET=ALL\nS\n*NODE FILE\nU\n*EL FILE\nS"
HEAT = "*NODE PRINT, NSET=ALL{}\nNT, RFL\n*EL PRINT, ELSET=ALL\nHFL\n*NODE FILE\nNT, RFL\n*EL FILE\nHFL"


def model(mesh, more=""):
    """A bar along x, with the node sets ROOT and TIP at its ends."""
    return f"""*NODE, NSET=ALL
{mesh.node_lines()}
*ELEMENT, TYPE={mesh.type}, ELSET=ALL
{mesh.cell_lines()}
*NSET, NSET=ROOT
{rows(mesh.nodes(lambda x, y, z: x == 0))}
*NSET, NSET=TIP
{rows(mesh.nodes(lambda x, y, z: x == 1))}
{STEEL}{more}
*SOLID SECTION, ELSET=ALL, MATERIAL=STEEL
"""


def step(*cards, parameters=""):
    return lines([f"*STEP, INC=100000{parameters}", *cards, "*END STEP\n"])


def on_faces(mesh, where, line):
    return lines(line.format(*face) for face in mesh.faces(where))


class Heat(DeckTest):
    def test_amplitudes_ramps_and_then_stress(self):
        mesh = block("C3D10", (3, 2, 1), warped((30, 10, 6)))
        more = """*AMPLITUDE, NAME=PULSE
0, 0, 1, 1, 2.2, 0.25
*AMPLITUDE, NAME=RISE, TIME=TOTAL TIME
0, 0.5, 20, 3
*INITIAL CONDITIONS, TYPE=TEMPERATURE
ALL, 20
TIP, 35"""
        film = on_faces(mesh, lambda x, y, z: z == 1, "{}, F{}, 60, 4")
        flux = on_faces(mesh, lambda x, y, z: y == 0, "{}, S{}, 90")
        steps = [
            step(
                "*HEAT TRANSFER, DIRECT\n0.5, 3.25\n*BOUNDARY\nROOT, 11, 11, 20",
                "*CFLUX, AMPLITUDE=PULSE, TIME DELAY=0.75\nTIP, 11, 400",
                f"*FILM, AMPLITUDE=RISE, FILM AMPLITUDE=PULSE\n{film}\n*DFLUX\n{flux}\nALL, BF, 2",
                HEAT.format(", FREQUENCY=3"),
            ),
            step(
                "*HEAT TRANSFER, DIRECT\n1, 4\n*DFLUX\nALL, BF, 12\n*CFLUX\nTIP, 11, -50", parameters=", AMPLITUDE=RAMP"
            ),
            step(
                f"*HEAT TRANSFER, DIRECT\n1, 2\n*DFLUX, OP=NEW\n*FILM\n{film}",
                HEAT.format(", FREQUENCY=1"),
                parameters=", AMPLITUDE=RAMP",
            ),
            step("*STATIC\n*BOUNDARY\nROOT, 1, 3", STATIC),
        ]
        self.agree(model(mesh, more) + "".join(steps))

    def test_freecad(self):
        """CalculiX takes a sudden boundary temperature as the initial one of those nodes, so this deck says so."""
        mesh = block("C3D10", (4, 1, 1), box((40, 10, 10)))
        self.agree(f"""{freecad.mesh_text(mesh)}
{freecad.node_set("ConstraintTemperature", mesh.nodes(lambda x, y, z: x == 0))}
*PHYSICAL CONSTANTS, ABSOLUTE ZERO=0, STEFAN BOLTZMANN=5.670374419e-11
{freecad.steel(lines(["*CONDUCTIVITY", "43", "*EXPANSION", "1.2E-05", "*SPECIFIC HEAT", "5.9E+08"]))}
*INITIAL CONDITIONS,TYPE=TEMPERATURE
Nall,300.0
ConstraintTemperature,373.15
*STEP, INC=2000
*HEAT TRANSFER, DIRECT
2.0,10.0,1e-05,1.0
*BOUNDARY
ConstraintTemperature,11,11,373.15

*FILM
{freecad.on_faces(mesh.faces(lambda x, y, z: z == 1), "{},F{},293.0,2.5")}
*NODE FILE
NT
*EL FILE
HFL
*NODE PRINT, NSET=Nall
NT
*OUTPUT, FREQUENCY=2
*END STEP
""")

    def test_cae(self):
        """With no DELTMX its increments are fixed. CalculiX has other cards for loads on a surface."""
        bar = Instance("Bar-1", Part("Bar", block("DC3D10", (3, 1, 1), box((30, 6, 6))), "Steel"), (5, -3, 2))
        assembly = Assembly(bar)
        assembly.surface("Top", bar, lambda x, y, z: z == 1)
        assembly.surface("End", bar, lambda x, y, z: x == 1)
        more = "*Conductivity\n50.,\n*Specific Heat\n4.6e+08,\n*Initial Conditions, type=TEMPERATURE\nAll, 20.\n"
        cae, flat = (
            deck.replace("\r", "").partition("** -----")[0].partition("*Step")[0] + more for deck in assembly.decks("")
        )
        cae += """*Step, name=Step-1, nlgeom=NO, inc=1000
*Heat Transfer, end=PERIOD
0.5, 3., , ,
*Dsflux
End, S, 200.
*Sfilm
Top, F, 60., 4.
*Restart, write, frequency=0
*Output, field, variable=PRESELECT, time interval=1.5
*Output, history, frequency=0
*End Step
"""
        loads = "*Dflux\nEnd, S0, 200.\n*Film\nTop, F0, 60., 4."
        flat += step("*Heat Transfer, direct\n0.5, 3.", loads, "*Node File, frequency=3\nNT, RFL\n*El File\nHFL")
        self.compare(self.run_job(cae, ranks=3), self.run_ccx(flat))

    def test_automatic_increments_end_at_time_points(self):
        """A slab whose one face takes a flux, against Carslaw and Jaeger's series. Backward Euler is of first order."""
        mesh = block("C3D20", (10, 1, 1), box((20, 2, 2)))
        flux = on_faces(mesh, lambda x, y, z: x == 1, "{}, S{}, 100")
        deck = model(mesh, "*TIME POINTS, NAME=P\n3, 11.5\n*INITIAL CONDITIONS, TYPE=TEMPERATURE\nALL, 0")
        deck += step(
            f"*HEAT TRANSFER, DELTMX=0.2\n1, 40, 1e-6\n*DFLUX\n{flux}\n*NODE PRINT, NSET=TIP, TIME POINTS=P\nNT"
        )
        n = np.arange(1, 200)
        for results in (
            self.run_job(deck),
            self.run_job(deck, ranks=3),
            self.run_ccx(deck.replace("*END", "*NODE FILE\nNT\n*END")),
        ):
            self.assertEqual([table.time for table in results.dat], [3, 11.5, 40])
            for table in results.dat:
                fourier = 50 / (7.8e-9 * 4.6e8) * table.time / 20**2
                series = np.sum(np.exp(-((n * np.pi) ** 2) * fourier) / n**2)
                np.testing.assert_allclose(
                    table.values, 100 * 20 / 50 * (fourier + 1 / 3 - 2 / np.pi**2 * series), rtol=0.005
                )


class HeatAndStress(DeckTest):
    """FreeCAD's thermomechanical analyses. The strains are tiny, since CalculiX puts films on deformed faces."""

    def deck(self, procedure, fields):
        mesh = block("C3D10", (4, 1, 1), box((40, 10, 10)))
        return f"""{freecad.mesh_text(mesh)}
{freecad.node_set("ConstraintFixed", mesh.nodes(lambda x, y, z: x == 0))}
{freecad.steel(lines(["*CONDUCTIVITY", "43", "*EXPANSION", "1.2E-09", "*SPECIFIC HEAT", "5.9E+08"]))}
*AMPLITUDE, NAME=Rise
0, 0, 20, 1
*INITIAL CONDITIONS,TYPE=TEMPERATURE
Nall,300.0
*STEP, INC=2000
*CONTROLS, PARAMETERS=FIELD
1e-7, 1e-7
{procedure}
*BOUNDARY
ConstraintFixed,1,3
*BOUNDARY
ConstraintFixed,11,11,300
*FILM
{freecad.on_faces(mesh.faces(lambda x, y, z: z == 1), "{},F{},393.0,2.5")}
*DLOAD, AMPLITUDE=Rise
{freecad.on_faces(mesh.faces(lambda x, y, z: y == 1), "{},P{},2e-4")}
*NODE FILE
U, NT
*EL FILE
{fields}
*NODE PRINT, NSET=Nall
RFL, U, NT, RF
*OUTPUT, FREQUENCY=2
*END STEP
"""

    def test_steady(self):
        self.agree(self.deck("*COUPLED TEMPERATURE-DISPLACEMENT, STEADY STATE\n1.0,1.0", "S, E"))

    def test_transient(self):
        self.agree(self.deck("*UNCOUPLED TEMPERATURE-DISPLACEMENT, DIRECT\n2.0,10.0", "S, E, HFL"))

    def test_transients_in_turn_and_then_a_vibration_under_their_stress(self):
        def heating(source, force):
            loads = f"*BOUNDARY\nROOT, 1, 3\nTIP, 1, 1\n*DFLUX\nALL, BF, {source}\n*CLOAD\nTIP, 2, {force}"
            return step("*COUPLED TEMPERATURE-DISPLACEMENT, DIRECT\n1, 2", loads, "*NODE PRINT, NSET=TIP\nU, NT")

        def steady(temperature, force):
            return step(
                f"*STATIC\n*BOUNDARY\nROOT, 1, 3\nTIP, 1, 1\n*TEMPERATURE\nALL, {temperature}\n*CLOAD\nTIP, 2, {force}"
            )

        bar = model(block("C3D20", (4, 2, 1), box((24, 10, 6))), "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nALL, 0")
        warming = heating(10, 0.001) + heating(25, 0.002)
        # CalculiX has inertia here, which rings under a sudden force, and finite strain.
        self.agree(bar.replace("1.2e-5", "1.2e-9") + heating(10, 0) + heating(25, 0))
        modes = step("*FREQUENCY\n2", parameters=", PERTURBATION")
        rise = 2 * (10 + 25) / (7.8e-9 * 4.6e8)
        found, wanted = (
            self.solve(self.write(bar + steps + modes, "job.inp"), ranks=2)["steps"][-1]["frequencies"]
            for steps in (warming, steady(rise, 0.002))
        )
        np.testing.assert_allclose(found, wanted, rtol=1e-6)


class Dynamics(DeckTest):
    def check_beam(self, more, output, *later_steps):
        mesh = block("C3D20", (4, 1, 1), warped((80, 10, 6)))
        more += """
*AMPLITUDE, NAME=PULSE
0, 0, 2e-4, 1, 5e-4, -0.5
*AMPLITUDE, NAME=RISE, TIME=TOTAL TIME
0, 0, 0.01, 4"""
        pressure = on_faces(mesh, lambda x, y, z: z == 1, "{}, P{}, 0.4")
        first = step(
            "*DYNAMIC, DIRECT, ALPHA=-0.2\n5e-5, 7.2e-4\n*BOUNDARY\nROOT, 1, 3",
            f"*CLOAD, AMPLITUDE=PULSE, TIME DELAY=1e-4\nTIP, 2, 30\n*DLOAD, AMPLITUDE=RISE\n{pressure}",
            output.format(", FREQUENCY=4"),
        )
        self.agree(model(mesh, more) + first + "".join(later_steps))

    def test_damping_and_energy(self):
        self.check_beam("*DAMPING, ALPHA=300, BETA=2e-6", MOTION.replace("\nS", "\nS, ENER"))

    def test_steps_in_turn(self):
        ramp = "*DYNAMIC, DIRECT\n1e-4, 6e-4\n*DLOAD\nALL, GRAV, 5e6, 0, 1, 1\n*TEMPERATURE\nALL, 25"
        self.check_beam(
            "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nALL, 20",
            MOTION,
            step(ramp, parameters=", AMPLITUDE=RAMP"),
            step("*STATIC", STATIC),
            step("*DYNAMIC, DIRECT, ALPHA=0\n1e-4, 5e-4\n*CLOAD, OP=NEW", MOTION.format("")),
        )

    def test_a_free_body_with_initial_motion(self):
        mesh = block("C3D8", (4, 2, 2), warped((40, 10, 10)))
        velocities = lines(
            f"{node}, 1, {500 - 30 * x[0]:.6f}\n{node}, 3, {10 * x[1]:.6f}" for node, x in mesh.points.items()
        )
        more = f"*INITIAL CONDITIONS, TYPE=VELOCITY\n{velocities}\n*INITIAL CONDITIONS, TYPE=DISPLACEMENT\nTIP, 1, 1e-3"
        self.agree(model(mesh, more) + step("*DYNAMIC, DIRECT\n5e-7, 6e-6", MOTION.format(", FREQUENCY=6")))

    def test_a_rigid_body_starts_where_its_reference_node_does(self):
        """CalculiX leaves the body's nodes behind at the start, so it gets equations. The body does not turn."""
        mesh = block("C3D8", (4, 2, 2), box((40, 10, 10)))
        start = "*NODE, NSET=ALL\n1001, 40, 5, 5\n*INITIAL CONDITIONS, TYPE=DISPLACEMENT\n1001, 1, 1e-4\n"
        rigid = "*NODE\n1002, 40, 5, 5\n*RIGID BODY, NSET=TIP, REF NODE=1001, ROT NODE=1002"
        tip = mesh.nodes(lambda x, y, z: x == 1)
        equations = lines(f"*EQUATION\n2\n{node}, {i}, 1, 1001, {i}, -1" for node in tip for i in (1, 2, 3))
        swing = step("*DYNAMIC, DIRECT\n5e-7, 4e-6\n*BOUNDARY\nROOT, 1, 3", "*NODE PRINT, NSET=ALL\nU, V")

        def without_linked_velocities(table):  # CalculiX's own do not meet its equations
            return np.array([[table.quantity != "velocities" or node not in tip] for node in table.labels])

        decks = (model(mesh, start + link) + swing for link in (rigid, equations))
        velocities = self.agree(*decks, mask=without_linked_velocities).table("velocities", -1).by_label()
        for node in tip:
            np.testing.assert_allclose(velocities[node], velocities[1001], atol=1e-6 * abs(velocities[1001][0]))

    def test_prepomax_with_a_tie_and_a_rigid_body(self):
        """The loads are small, since CalculiX turns a rigid body through finite angles in this step."""
        left, right, definitions = prepomax.tied_bars()
        definitions += [
            prepomax.node_set("Internal_Selection-1_Rigid_Body-1", right.nodes(lambda x, y, z: x == 1)),
            prepomax.node_set("RP-1_ref_2001", [2001]),
            "*Rigid body, Nset=Internal_Selection-1_Rigid_Body-1, Ref node=2001, Rot node=2002",
            "*Amplitude, Name=Tabular-1\n0, 0, 0.0001, 1",
        ]
        deck = prepomax.model([left, right], *definitions, more_nodes="2001, 60, 6, 5\n2002, 60, 6, 5")
        loads = "*Cload, Amplitude=Tabular-1\n2001, 3, -0.01\n2002, 1, 0.25"
        text = prepomax.static_step(prepomax.FIXED, loads, "*Node print, Nset=RP-1_ref_2001, Global=Yes\nU")
        text = text.replace("*Static, Solver=Spooles", "*Dynamic, Solver=Spooles, Direct, Alpha=-0.1\n2E-05, 0.0002")
        self.agree(deck + text.replace("Frequency=1", "Frequency=5"))

    def test_cae(self):
        """Its fields come at its intervals, and its histories at each increment. Only their mass holds these bricks."""
        bar = Instance("Bar-1", Part("Bar", block("C3D20R", (4, 1, 1), box((60, 6, 6))), "Steel"), (5, -3, 2))
        assembly = Assembly(bar)
        assembly.node_set("Root", bar, lambda x, y, z: x == 0)
        assembly.node_set("Tip", bar, lambda x, y, z: x == 1)
        cae, flat = (deck.replace("\r", "").partition("*Step")[0] for deck in assembly.decks(""))
        loads = "*Boundary\nRoot, 1, 3\n*Cload, amplitude=Amp-1\nTip, 2, 10."
        amplitude = "*Amplitude, name=Amp-1\n0., 0., 0.0002, 1.\n"
        ours = self.run_job(
            f"""{cae}{amplitude}*Step, name=Step-1, nlgeom=NO, inc=1000
*Dynamic,direct,nohaf
5e-05,0.0006,
{loads}
*Restart, write, frequency=0
*Output, field, variable=PRESELECT, number interval=3
*Output, history, frequency=1
*Node Output, nset=Tip
U1, U2, V2
*End Step
""",
            ranks=3,
        )
        output = "*Node Print, nset=Tip\nU, V\n*Node File\nU"
        theirs = self.run_ccx(flat + amplitude + step("*Dynamic, direct\n5e-05, 0.0006", loads, output))
        self.assertEqual([table.header for table in ours.dat], [table.header for table in theirs.dat])
        for mine, wanted in zip(ours.dat, theirs.dat, strict=True):
            np.testing.assert_allclose(mine.values, wanted.values, atol=1e-5 * np.abs(wanted.values).max())
        filed = [(table.quantity, table.time) for table in ours.frd.tables]
        names = "DISP", "VELO", "STRESS", "TOSTRAIN", "FORC"
        self.assertEqual(filed, [(name, time) for time in (2e-4, 4e-4, 6e-4) for name in names])
