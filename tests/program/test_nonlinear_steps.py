"""How nonlinear solids go through their steps, against closed forms."""

import json
import re
from math import cos, pi

import numpy as np
from blocks import msh
from running import ProgramTest
from series import read_history, read_series
from test_checkpoints import Resuming

MULTIGRID = "--solver", "multigrid", "--coarse-size", 30


def bar(material, analysis="", more="", physics="elasticity"):
    """Of length 1 and area 1, with E = 200e3. It is held at its start, and nothing keeps it from thinning."""
    return f"""
[mesh]
box = {{ size = [1, 1], cells = [2, 1], type = "quad8" }}
[analysis]
physics = "{physics}"
plane = "stress"
{analysis}
[[material]]
young = 200e3
poisson = 0.3
{material}
[[probe]]
name = "end"
point = [1, 0]
[[boundary]]
group = "xmin"
ux = 0
[[boundary]]
group = "ymin"
uy = 0
{more}
"""


def at_end(keys, section="boundary"):
    return f'[[{section}]]\ngroup = "xmax"\n{keys}\n'


def step(keys="", settings=""):
    return f"[[step]]\n{settings}\n" + (at_end(keys, "step.boundary") if keys else "")


def strip(load, analysis="", length=1, young=1.2e6):
    """Clamped, 10 by 0.1 times the length, and with EI = 100 for the usual modulus."""
    return f"""
[mesh]
box = {{ size = [{10 * length}, {0.1 * length}], cells = [30, 1], type = "quad9" }}
[analysis]
physics = "elasticity"
plane = "stress"
thickness = {length}
large_deformation = true
{analysis}
[[material]]
young = {young}
poisson = 0
[[probe]]
name = "end"
point = [{10 * length}, {0.05 * length}]
[[boundary]]
group = "xmin"
displacement = [0, 0]
{load}
"""


def rod(more, analysis=""):
    """Clamped, 200 by 6 by 6."""
    return f"""
[mesh]
box = {{ size = [200, 6, 6], cells = [8, 1, 1], type = "hex20" }}
[analysis]
physics = "elasticity"
large_deformation = true
{analysis}
[[material]]
young = 210e3
poisson = 0.3
density = 1e-9
[[probe]]
name = "middle"
point = [100, 0, 0]
[[boundary]]
group = "xmin"
displacement = [0, 0, 0]
{more}
"""


HARDENING = 'law = "mises"\nhardening = [[0, 200], [0.1, 2200]]'  # a slope of 20e3
CREEPING = 'law = "mises"\ncreep = [1e-12, 3, 0]'
EULER = pi**2 / 4  # the strip's buckling load

# Half of a clamped arch, a cosine of span 20 that is twice as high as it is thick. Its crown is pushed down.
ARCH_MESH = msh(arch=((20, 1), lambda x, y: (10 * x, 0.1 * (1 - cos(pi * x)) + 0.1 * y)))
ARCH_UNIT = 100 * 0.2 / 20**3 / 2  # EI h / l³, for a half


def arch(analysis, force):
    return f"""
[mesh]
file = "arch.msh"
order = 2
[analysis]
physics = "elasticity"
plane = "stress"
large_deformation = true
{analysis}
[[material]]
young = 1.2e6
poisson = 0
[[probe]]
name = "end"
point = [10, 0.25]
[[boundary]]
group = "arch_x0"
displacement = [0, 0]
[[boundary]]
group = "arch_x1"
ux = 0
force = [0, {-force}]
"""


def arch_force(sag):
    """By the theory of shallow arches, summed over the symmetric buckling modes. `sag` is a share of the height."""
    roots = np.sort([*(2 * pi * np.arange(1, 400, 2))])  # the other modes do not move the crown
    rise, first = 2, roots[0]

    def force_and_mismatch(thrust):  # N², in EI / l²
        compliance = (8 / roots**2 / (roots**2 - thrust)).sum()
        force = (first**2 / (first**2 - thrust) - 1 + sag) / compliance
        amplitudes = -4 * force / roots**2 / (roots**2 - thrust)
        amplitudes[0] += first**2 / (first**2 - thrust) / 2
        return force, 12 * rise**2 * (first**2 / 16 - (amplitudes**2 * roots**2).sum() / 4) - thrust

    low, high = -200.0, 200.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if force_and_mismatch(middle)[1] > 0 else (low, middle)
    return ARCH_UNIT * force_and_mismatch(low)[0]


def clamped_hot_bar(material):
    """Its temperature is 300 sin(πt) nearly everywhere, and it has no frame near the peak."""
    analysis = 'type = "transient"\nend_time = 1\ntime_step = 0.125\noutput_interval = 1'
    heat = "\nexpansion = 1e-5\nconductivity = 1e8\ndensity = 1\nspecific_heat = 1"
    return bar(material + heat, analysis, at_end('ux = 0\ntemperature = "300 * sin(pi * t)"'), "thermoelasticity")


SPINNING = """
[mesh]
box = { size = [2, 0.2], cells = [4, 1], type = "quad8" }
[analysis]
physics = "elasticity"
plane = "stress"
type = "transient"
large_deformation = true
end_time = 1.5707963267949
[[material]]
young = 1e6
poisson = 0.3
density = 1
[initial]
velocity = ["0.1 - y", "x - 1"]
[[probe]]
name = "end"
point = [2, 0.1]
"""


def lever(pivot="", more=""):
    """A stiff bar of 2 by 0.2, on a rigid arm of length 1 that turns about its other end."""
    return f"""
[mesh]
box = {{ size = [2, 0.2], cells = [2, 1], type = "quad8" }}
[analysis]
physics = "elasticity"
plane = "stress"
large_deformation = true
[[material]]
young = 1e9
poisson = 0.3
density = 1
[[rigid]]
group = "xmin"
name = "pivot"
point = [-1, 0.1]
displacement = [0, 0]
{pivot}
{more}
"""


LEVER_MASS, LEVER_ARM = 0.4, 2
LEVER_INERTIA = LEVER_MASS * (LEVER_ARM**2 + 4.04 / 12)


def pendulum(settings):
    """A static step holds it 60° from its lowest place, and a dynamic one lets it go."""
    held = step("", "increments = { first = 1 }") + f'[[step.rigid]]\nname = "pivot"\nrz = {-pi / 6}\n'
    return lever(more="[[load]]\ngravity = [0, -10]\n" + held + step("", f'type = "transient"\n{settings}'))


# Half of a truss of two bars, pinned at rigid ends. The bar has a length of 1, an area of 1 and a slope of 3 in 4.
TRUSS_MESH = msh(bar=((1, 1), lambda x, y: (0.8 * x - 0.6 * (y - 0.5), 0.6 * x + 0.8 * (y - 0.5))))
TRUSS = """
[mesh]
file = "truss.msh"
order = 2
[analysis]
physics = "elasticity"
plane = "stress"
large_deformation = true
arc_length = { load_factor = 2 }
[[material]]
young = 24
poisson = 0
[[rigid]]
group = "bar_x0"
displacement = [0, 0]
[[rigid]]
group = "bar_x1"
name = "top"
ux = 0
force = [0, -1]
"""


class Stepping(ProgramTest):
    def last_step(self, text, *options, ranks=1):
        return self.solve(self.write(text), *options, ranks=ranks)["steps"][-1]

    def history(self, *columns):
        table = read_history(self.folder / "case.csv")
        return [table[column] for column in columns]

    def stop_short(self, text, phrase, ranks=1):
        """Returns the incomplete step."""
        done = self.run_tessera("solve", self.write(text), ranks=ranks)
        self.assertEqual(done.returncode, 3, done.stdout + done.stderr)
        self.assertEqual(done.stderr.count("tessera: error"), 1, done.stderr)
        self.assertIn(phrase, done.stderr)
        return json.loads((self.folder / "case.json").read_text())["steps"][-1]


class Paths(Stepping):
    def test_a_peak_of_the_load_between_frames_is_not_missed(self):
        load = at_end('force = ["300 * sin(pi * t^1.3)", 0]')
        last = self.last_step(bar(HARDENING, "output_interval = 1", load), ranks=2)
        self.assertAlmostEqual(last["probes"]["end"]["displacement"][0], 100 / 20e3, delta=1e-7)
        self.assertAlmostEqual(last["extremes"]["von_mises"]["max"], 300, delta=1e-3)
        self.assertEqual(list(read_series(self.folder / "case.vtkhdf")["times"]), [0, 1])

    def test_each_step_starts_from_the_one_before(self):
        steps = step("force = [300, 0]") + step("force = [100, 0]") + step("ux = 0.005") + step("ux = 0.006") + step()
        self.last_step(bar(HARDENING, more=steps), ranks=3)
        time, end, reaction = self.history("time", "end.displacement.x", "xmin.reaction.x")
        stress = np.interp(time, range(6), [0, 300, 100, 0, 200, 0])
        plastic = np.maximum.accumulate(np.maximum(stress - 200, 0)) / 20e3
        np.testing.assert_allclose(-reaction, stress, atol=1e-3)
        np.testing.assert_allclose(end, stress / 200e3 + plastic, atol=1e-8)

    def test_a_steady_load_stays_beside_a_like_one_in_time(self):
        def pulls(*forces):
            return step("", "time_step = 0.5") + "".join(
                at_end(f"force = {force}", "step.boundary") for force in forces
            )

        steps = pulls([100, 0]) + pulls('[100, "0 * t"]') + pulls([100, 0], '["40 * t", 0]')
        steps += pulls([100, 0], '["40 + 20 * t", 0]') + pulls('["50 * t", 0]') + pulls([50, 0], '["10 * t", 0]')
        self.last_step(bar(HARDENING, more=steps))
        (reaction,) = self.history("xmin.reaction.x")
        np.testing.assert_allclose(-reaction, [0, 50, 100, 100, 100, 120, 140, 150, 160, 25, 50, 55, 60], atol=1e-3)

    def test_a_steady_temperature_stays_beside_one_in_time(self):
        warm = step("", "time_step = 0.5") + "[[step.load]]\ntemperature = 50\n"
        steps = at_end("ux = 0") + 2 * warm + '[[step.load]]\ntemperature = "10 * t"\n'
        self.last_step(bar(HARDENING + "\nexpansion = 1e-5", more=steps))
        np.testing.assert_allclose(self.history("xmin.reaction.x")[0], [0, 50, 100, 110, 120], atol=1e-3)

    def test_a_sheet_that_thins_under_a_pressure_keeps_its_frames(self):
        """Its thickness has changed by 1% at a stress of about 580."""
        for analysis in "", 'type = "transient"\nend_time = 1\ntime_step = 0.1':
            text = bar(
                HARDENING + "\ndensity = 1e-6",
                f"large_deformation = true\n{analysis}",
                at_end('pressure = "-1100 * t"'),
            )
            last = self.stop_short(text, "the thickness of cell", 2)
            self.assertAlmostEqual(last["incomplete"]["reached"], 0.5)
            self.assertAlmostEqual(read_series(self.folder / "case.vtkhdf")["times"][-1], 0.5)

    def test_loads_that_cease_to_balance_leave_their_frames(self):
        loads = at_end("force = [0, 4]") + '[[boundary]]\ngroup = "ymax"\npressure = 0.4'
        last = self.stop_short(strip(loads).replace("displacement = [0, 0]", "ux = 0"), "no longer balance", 2)
        self.assertAlmostEqual(last["incomplete"]["reached"], 0.9)
        self.assertEqual(len(read_series(self.folder / "case.vtkhdf")["times"]), 10)

    def test_the_shortest_increment_may_be_the_whole_step(self):
        text = bar(
            'law = "mises"\nyield_stress = 250', "increments = { first = 1, smallest = 1 }", at_end("force = [400, 0]")
        )
        self.stop_short(text, "an increment of 100%")

    def test_temperatures_of_a_heat_step_come_in_gradually(self):
        material = HARDENING + "\nexpansion = 1e-5\nconductivity = 1"
        self.last_step(bar(material, more=at_end("ux = 0\ntemperature = 210"), physics="thermoelasticity"))
        time, reaction = (values[1:] for values in self.history("time", "xmin.reaction.x"))
        strain = 210e-5 * time
        np.testing.assert_allclose(reaction, np.minimum(200e3 * strain, 200 + (strain - 1e-3) * 200e3 / 11), rtol=1e-5)

    def test_a_load_beyond_collapse_ends_at_the_limit(self):
        last = self.stop_short(
            bar('law = "mises"\nyield_stress = 250', more=at_end("force = [400, 0]")), "beyond 62.", 2
        )
        self.assertAlmostEqual(last["incomplete"]["reached"], 250 / 400, delta=1e-4)
        self.assertLess(last["newton_iterations"], 150)
        self.assertGreaterEqual(len(read_series(self.folder / "case.vtkhdf")["times"]), 7)

    def test_a_cell_that_must_turn_inside_out_is_named(self):
        rubber = bar("", "large_deformation = true", at_end("ux = -2") + '[[boundary]]\ngroup = "ymax"\nuy = 0')
        last = self.stop_short(rubber.replace("[2, 1]", "[1, 1]").replace('"stress"', '"strain"'), "turned inside out")
        self.assertLessEqual(last["incomplete"]["reached"], 0.5)


class Newton(Stepping):
    def test_the_units_change_nothing(self):
        found = []
        for length, young in (1, 1.2e6), (1e-4, 1.2e15):
            force = 2 * length**2 * young / 1.2e6
            text = strip(at_end(f"force = [0, {force}]"), "increments = { first = 0.5 }", length, young)
            last = self.last_step(text)
            np.testing.assert_allclose(
                last["probes"]["end"]["displacement"][:2], [-1.6064 * length, 4.9346 * length], rtol=3e-3
            )
            found.append(last["newton_iterations"])
        self.assertLessEqual(abs(found[0] - found[1]), 1)

    def test_unloading_goes_back_to_nothing(self):
        quick = "increments = { first = 0.5 }"
        last = self.last_step(strip(step("force = [0, 1]", quick) + step("", quick)), *MULTIGRID, ranks=2)
        np.testing.assert_allclose(last["probes"]["end"]["displacement"], 0, atol=1e-6)
        self.assertEqual(last["cutbacks"], 0)

    def test_a_rigid_rotation_leaves_no_stress(self):
        turn = '["x * (cos(3 * t) - 1) - y * sin(3 * t)", "x * sin(3 * t) + y * (cos(3 * t) - 1)"]'
        last = self.last_step(strip("").replace("[0, 0]", turn).replace("[30, 1]", "[5, 1]"))
        end = [10 * (cos(3) - 1) - 0.05 * np.sin(3), 10 * np.sin(3) + 0.05 * (cos(3) - 1), 0]
        np.testing.assert_allclose(last["probes"]["end"]["displacement"], end, atol=1e-5)
        self.assertLess(last["extremes"]["von_mises"]["max"], 1e-7 * 1.2e6)


class Turns(Stepping):
    """A whole turn leaves the supports where they were."""

    def test_a_rod_is_twisted_by_a_whole_turn_in_one_increment(self):
        c, s = "(cos(2 * pi * t) - 1)", "sin(2 * pi * t)"
        circle = f'[0, "(y - 3) * {c} - (z - 3) * {s}", "(y - 3) * {s} + (z - 3) * {c}"]'
        rigid = '[[rigid]]\ngroup = "xmax"\ndisplacement = [0, 0, 0]\nrotation = ["2 * pi", 0, 0]'
        for end, ranks in (rigid, 1), (at_end(f"displacement = {circle}"), 2):
            last = self.last_step(rod(end, "time_step = 1"), ranks=ranks)
            np.testing.assert_allclose(last["probes"]["middle"]["displacement"], [0, 6, 6], atol=0.05)

    def test_a_turn_that_cannot_be_divided_ends_the_step(self):
        self.stop_short(
            lever("rz = 6.3").replace("= true", "= true\nincrements = { first = 1, smallest = 1 }"),
            "6.3 radians at once",
        )
        dynamics = '= true\ntype = "transient"\nend_time = 1\ntime_step = 1'
        self.stop_short(lever('rz = "2 * pi * t^2"').replace("= true", dynamics), "Shorten the fixed")
        circle = at_end('displacement = [0, "cos(2 * pi * t) - 1", "sin(2 * pi * t)"]')
        self.stop_short(rod(circle).replace("= true", dynamics), "round a circle")


class Stability(Stepping):
    def test_a_rod_that_was_bent_far_springs_back(self):
        steps = '[[rigid]]\ngroup = "xmax"\n[[step]]\n[[step.rigid]]\ngroup = "xmax"\nrotation = [0, 3, 0]\n[[step]]'
        np.testing.assert_allclose(self.last_step(rod(steps))["probes"]["middle"]["displacement"], 0, atol=1e-4)

    def test_a_column_under_a_pressure_stops_where_it_would_flutter(self):
        """Beck's load is 20.05 EI / L², or 8.13 times Euler's. The symmetric part is indefinite from 4 times."""
        last = self.stop_short(strip(at_end(f"pressure = {100 * EULER}")), "loses its stability")
        self.assertAlmostEqual(10 * last["incomplete"]["reached"], 8.13, delta=0.1)

    def test_a_bar_that_creeps_under_a_pulling_pressure_stays_straight(self):
        """Its true stress is constant, so its strain is A σⁿ t. Exact tangents would magnify rounding into a bend."""
        text = '[mesh]\nbox = { size = [8, 1, 1], cells = [4, 1, 1], type = "hex20" }\n[analysis]\n'
        text += 'physics = "elasticity"\nlarge_deformation = true\ntype = "creep"\nend_time = 1\n[[material]]\n'
        text += (
            'young = 500\npoisson = 0.3\nlaw = "mises"\ncreep = [0.25, 7, 0]\n[[boundary]]\ngroup = "xmin"\nux = 0\n'
        )
        text += at_end("pressure = -1") + '[[probe]]\nname = "end"\npoint = [8, 0.5, 0.5]\n'
        summary = self.solve(self.write(text + '[[probe]]\nname = "root"\npoint = [0, 0.5, 0.5]\n'))
        self.assertIn("a pressure pulls", summary["warnings"][-1])
        end, root = (summary["steps"][-1]["probes"][name]["displacement"] for name in ("end", "root"))
        np.testing.assert_allclose(np.subtract(end, root), [8 * np.expm1(0.252), 0, 0], atol=2e-3)

    def test_a_straight_column_stops_at_its_buckling_load(self):
        last = self.stop_short(strip(at_end(f"force = [{-1.5 * EULER}, 0]")), "loses its stability")
        self.assertAlmostEqual(1.5 * last["incomplete"]["reached"], 1, delta=3e-3)

    def test_fixed_increments_keep_a_column_straight_and_name_its_buckling_load(self):
        summary = self.solve(self.write(strip(at_end(f"force = [{-1.5 * EULER}, 0]"), "time_step = 0.25")))
        (warning,) = summary["warnings"]
        percent = float(re.search(r"at (\S+)% of the step the body loses its stability", warning)[1])
        self.assertAlmostEqual(1.5 * percent / 100, 1, delta=3e-3)
        self.assertAlmostEqual(summary["steps"][-1]["probes"]["end"]["displacement"][1], 0, delta=1e-4)

    def test_a_column_on_its_unstable_path_does_not_bend_against_a_side_force(self):
        pressed, pushed = (f"force = [{-1.5 * EULER}, {side}]" for side in (0, 0.05))
        steps = step(pressed, "time_step = 0.25") + step(pushed, "time_step = 0.25")
        self.assertEqual(self.stop_short(strip(steps), "loses its stability")["incomplete"]["reached"], 0)
        late = at_end(f'force = ["{-1.5 * EULER} * min(2 * t, 1)", "0.1 * max(t - 0.5, 0)"]')
        last = self.stop_short(strip(late, "time_step = 0.25"), "loses its stability")
        self.assertAlmostEqual(last["probes"]["end"]["displacement"][1], 0, delta=1e-3)

    def test_a_column_with_an_imperfection_bends_its_way_even_in_one_increment(self):
        for increments in "increments = { first = 1 }", "time_step = 1":
            text = strip(at_end(f"force = [{-1.1517 * EULER}, {1e-3 * EULER}]"), increments)
            end = self.last_step(text)["probes"]["end"]["displacement"]
            np.testing.assert_allclose(end[:2], [-2.590, 5.932], rtol=0.02)  # the elastica whose tip turns by 60°

    def test_a_support_that_buckles_a_straight_column_gives_a_warning(self):
        (warning,) = self.solve(self.write(strip(at_end("ux = -1e-3"))))["warnings"]
        percent = float(re.search(r"at (\S+)% of the step the body loses its stability", warning)[1])
        self.assertAlmostEqual(12 * percent / 100 / (4 * EULER), 1, delta=0.01)  # its end cannot turn

    def test_an_arch_does_not_snap_through_unseen(self):
        self.write(ARCH_MESH, "arch.msh")
        peak = max(map(arch_force, np.linspace(0.3, 0.7, 41)))
        for times, analysis in (
            (1.3, ""),
            (4, "increments = { first = 1 }"),
            (1.3, "time_step = 0.1"),
            (4, "time_step = 1"),
        ):
            last = self.stop_short(arch(analysis, times * peak), "of its loads")
            self.assertAlmostEqual(times * last["incomplete"]["reached"], 1, delta=0.015)

    def test_arc_length_follows_an_arch_through_both_limit_points(self):
        self.write(ARCH_MESH, "arch.msh")
        peak = max(map(arch_force, np.linspace(0.3, 0.7, 41)))
        last = self.last_step(arch("arc_length = { load_factor = 2 }", peak), ranks=2)
        factor, end = self.history("model.load_factor", "end.displacement.y")
        np.testing.assert_allclose(factor[1:-1], [arch_force(-sag / 0.2) / peak for sag in end[1:-1]], atol=0.03)
        self.assertEqual(last["load_factor"], 2)
        self.assertAlmostEqual(last["peak_load_factor"], 1, delta=0.015)
        self.assertAlmostEqual(
            factor[end < -0.2].min(), min(map(arch_force, np.linspace(1, 1.8, 41))) / peak, delta=0.01
        )

    def test_arc_length_goes_on_along_a_plateau(self):
        text = bar(
            'law = "mises"\nyield_stress = 250', "arc_length = { displacement = 0.02 }", at_end("force = [100, 0]")
        )
        last = self.last_step(text)
        self.assertAlmostEqual(last["load_factor"], 2.5, delta=1e-5)
        self.assertTrue(0.02 <= last["extremes"]["displacement"]["max"] < 0.025)

    def test_arc_length_turns_the_rigid_ends_of_a_truss(self):
        self.write(TRUSS_MESH, "truss.msh")
        self.last_step(TRUSS, ranks=2)
        factor, sag, angle = self.history("model.load_factor", "top.displacement.y", "top.rotation.z")
        height = 0.6 + sag
        np.testing.assert_allclose(factor, 24 * (0.6**2 - height**2) / 2 * height, atol=1e-4)
        np.testing.assert_allclose(angle, np.arctan2(height, 0.8) - np.arctan(0.75), atol=1e-5)
        self.assertLess(factor.min(), -0.5)

    def test_arc_length_starts_where_an_initial_stress_has_taken_the_body(self):
        more = at_end("force = [100, 0]") + "[[initial_state]]\nstress = [150, 0, 0, 0, 0, 0]\n"
        self.last_step(bar(HARDENING, "arc_length = { load_factor = 1 }", more))
        factor, end = self.history("model.load_factor", "end.displacement.x")
        np.testing.assert_allclose(end[1:], (100 * factor[1:] - 150) / 200e3, atol=1e-9)
        self.assertLess(len(factor), 8)


class Time(Stepping):
    def test_stress_relaxes_in_a_creep_step_alone(self):
        steps = step("ux = 1e-3", "end_time = 1000") + step("ux = 1e-3", 'type = "creep"\nend_time = 1000')
        self.last_step(bar(CREEPING, more=steps), ranks=2)
        time, reaction = self.history("time", "xmin.reaction.x")
        relaxed = 1 / np.sqrt(200.0**-2 + 2 * 200e3 * 1e-12 * np.maximum(time - 1000, 0))
        np.testing.assert_allclose(-reaction, np.minimum(0.2 * time, relaxed), atol=3)

    def test_a_body_spins_through_a_right_angle(self):
        for fixed in "", "time_step = 0.02\n":
            last = self.last_step(SPINNING.replace("end_time", fixed + "end_time"), ranks=2)
            np.testing.assert_allclose(last["probes"]["end"]["displacement"], [-1, 1, 0], atol=3e-3)
            self.assertAlmostEqual(last["energies"]["kinetic"], 0.4 * (4 + 0.04) / 24, delta=2e-4)

    def test_a_pendulum_swings_on_from_where_a_static_step_held_it(self):
        weight = 10 * LEVER_MASS
        quarter = 1.685750 * np.sqrt(LEVER_INERTIA / (weight * LEVER_ARM))  # with the elliptic integral K(sin 30°)
        for fixed, ranks in ("", 1), (f"time_step = {quarter / 60}", 2):
            last = self.last_step(pendulum(f"end_time = {quarter}\n{fixed}"), ranks=ranks)
            self.assertAlmostEqual(last["probes"]["pivot"]["rotation"][2], -pi / 2, delta=1e-3)
            self.assertAlmostEqual(last["energies"]["kinetic"], weight * LEVER_ARM / 2, delta=4e-3)
            pull = weight * (1 + LEVER_MASS * LEVER_ARM**2 / LEVER_INERTIA)
            self.assertAlmostEqual(last["reactions"]["pivot"][1], pull, delta=5e-3 * pull)

    def test_a_lever_keeps_its_spin_whether_it_is_free_or_driven(self):
        spin = '[initial]\nvelocity = ["0.1 - y", "x + 1"]'
        analysis = 'type = "transient"\nend_time = 4\ntime_step = 0.05\nlarge_deformation'
        for pivot in "", 'rz = "t"':
            last = self.last_step(lever(pivot, spin).replace("large_deformation", analysis))
            self.assertAlmostEqual(last["probes"]["pivot"]["rotation"][2], 4, delta=0.01)
            self.assertAlmostEqual(last["energies"]["kinetic"] / (LEVER_INERTIA / 2), 1, delta=3e-3)
            pull = np.hypot(*self.history("pivot.reaction.x", "pivot.reaction.y"))
            np.testing.assert_allclose(
                pull[-20:], LEVER_MASS * LEVER_ARM, rtol=0.01
            )  # it starts unstretched, and rings

    def test_a_creep_step_has_its_load_at_once_also_after_dynamics(self):
        steps = step("", 'type = "transient"\nend_time = 1\ntime_step = 1')
        steps += step("force = [100, 0]", 'type = "creep"\nend_time = 100\ntime_step = 50')
        last = self.last_step(bar(CREEPING + "\ndensity = 1", more=steps))
        self.assertAlmostEqual(last["probes"]["end"]["displacement"][0], 5e-4 + 1e-4, delta=1e-9)

    def test_a_sudden_force_overshoots_into_yield(self):
        # A heavy end on a light bar. Under 3/4 of the yield force, the work of the force takes it to twice the yield.
        material = 'law = "mises"\nhardening = [[0, 200], [1, 200.01]]\ndensity = 1e-6'
        mesh = msh(bar=((1, 1), lambda x, y: (x, y)), end=((1, 1), lambda x, y: (1 + x, y)))
        text = bar(material + '\ngroup = "bar"', 'type = "transient"\nend_time = 0.012\ntime_step = 1e-4')
        text = text.replace('box = { size = [1, 1], cells = [2, 1], type = "quad8" }', 'file = "two.msh"\norder = 2')
        text = text.replace("xmin", "bar_x0").replace("ymin", "bar_y0").replace("poisson = 0.3", "poisson = 0")
        text += '[[material]]\ngroup = "end"\nyoung = 2e9\npoisson = 0\ndensity = 1\n'
        text += '[[tie]]\ngroup = "bar_x1"\nto = "end_x0"\n[[load]]\ngroup = "end"\ngravity = [150, 0]\n'
        self.write(mesh, "two.msh")
        self.last_step(text)
        self.assertAlmostEqual(self.history("end.displacement.x")[0].max(), 2e-3, delta=4e-5)

    def test_heat_between_frames_leaves_a_residual_stress(self):
        last = self.last_step(clamped_hot_bar('law = "mises"\nhardening = [[0, 400], [0.1, 2400]]'), ranks=2)
        self.assertAlmostEqual(last["probes"]["end"]["stress"][0], 200 / 1.1, delta=0.01)


class Restarts(Resuming):
    def test_steps_with_history(self):
        two = "increments = { first = 0.5 }"
        self.solve_in_turns(self.write(bar(HARDENING, more=step("ux = 0.004", two) + step("", two))), 4)

    def test_a_static_step_that_takes_over_from_dynamics(self):
        steps = step("force = [300, 0]", 'type = "transient"\nend_time = 1e-3\ntime_step = 1e-3')
        steps += step("force = [350, 0]", "time_step = 0.25")
        self.solve_in_turns(self.write(bar(HARDENING + "\ndensity = 0.1", more=steps)), 5)

    def test_a_rigid_body_that_swings(self):
        """With a stiffer bar, rounding stops Newton's method where other ranks give velocities that differ by 1e-6."""
        text = pendulum("end_time = 0.25\ntime_step = 0.1").replace("young = 1e9", "young = 1e7")
        self.solve_in_turns(self.write(text), 4, "--rtol", 1e-10)

    def test_arc_length(self):
        self.write(TRUSS_MESH, "truss.msh")
        self.solve_in_turns(self.write(TRUSS.replace("load_factor = 2", "load_factor = 0.4")), 3)

    def test_heat_that_drives_a_history(self):
        """With the full conductivity, the heat flux across the bar would be a large multiple of rounding."""
        self.solve_in_turns(self.write(clamped_hot_bar(HARDENING).replace("0.125", "0.25").replace("1e8", "100")), 4)

    def test_dynamics(self):
        self.solve_in_turns(
            self.write(SPINNING.replace("end_time = 1.5707963267949", "end_time = 0.3\ntime_step = 0.1")), 3
        )


class Hinges(Stepping):
    """A cantilever of 8 by 1 that does not harden. Its plastic moment in plane strain is Y h² / (2 √3)."""

    def cantilever(self, steps):
        text = '[mesh]\nbox = { size = [8, 1], cells = [16, 2], type = "quad4" }\n[analysis]\nphysics = "elasticity"\n'
        text += 'plane = "strain"\n[[material]]\nyoung = 200e3\npoisson = 0.3\nlaw = "mises"\nyield_stress = 200\n'
        return text + '[[boundary]]\ngroup = "xmin"\ndisplacement = [0, 0]\n' + steps

    def test_a_failed_increment_leaves_no_trace_in_the_incompatible_modes(self):
        last = self.last_step(self.cantilever(step("uy = 1", "increments = { first = 1, largest = 1 }")))
        self.assertGreater(last["cutbacks"], 0)
        self.assertAlmostEqual(last["reactions"]["xmax"][1] * 8 / (200 / 2 / np.sqrt(3)), 1.1, delta=0.2)

    def test_supports_may_take_it_further_than_its_size_and_hold_it_there(self):
        last = self.last_step(self.cantilever(step("uy = 9", "increments = { first = 0.002 }") + step("uy = 9")))
        self.assertAlmostEqual(last["reactions"]["xmax"][1] * 8 / (200 / 2 / np.sqrt(3)), 1.1, delta=0.2)


class Refusals(ProgramTest):
    def test_arc_length_that_begins_beyond_its_end_keeps_the_step_before(self):
        text = bar(HARDENING, more=step("ux = 0.1") + step("ux = 1", "arc_length = { displacement = 0.05 }"))
        done = self.run_tessera("solve", self.write(text))
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("has passed", done.stderr)
        first = json.loads((self.folder / "case.json").read_text())["steps"][0]
        self.assertAlmostEqual(first["probes"]["end"]["displacement"][0], 0.1)

    def test_keys_that_do_not_suit_the_step(self):
        force, arc = at_end("force = [1, 0]"), step("ux = 1", "arc_length = { load_factor = 1 }")
        for text, phrase in [
            (bar("", "end_time = 2", force), "the solid is nonlinear"),
            (bar("", 'type = "creep"\nend_time = 2', force), "`law`"),
            (bar(HARDENING, "arc_length = {}", force), "`load_factor`"),
            (bar(HARDENING, "arc_length = { load_factor = 1 }", at_end('force = ["t", 0]')), "one factor"),
            (bar(HARDENING, more=arc + step()), "must be the last"),
            (bar(HARDENING + "\ndensity = 1", more=step("", 'type = "transient"\nend_time = 1') + arc), "at rest"),
            (bar("", "large_deformation = true", step("ux = 1", "large_deformation = false")), "stays on"),
            (SPINNING.replace("end_time", "damping = { stiffness = 1 }\nend_time"), "damping"),
        ]:
            with self.subTest(phrase):
                self.fail_with(2, phrase, "solve", self.write(text))
