// Natural frequencies and buckling factors against closed forms.
#include <numbers>

#include "solvers/eigen/spectrum.hpp"
#include "tests/support/models.hpp"

namespace tessera {
namespace {

using std::numbers::pi;

TESSERA_ON_EACH_BACKEND(ModeSteps);

constexpr SolverOptions deep_for_modes{.solver = SolverKind::multigrid, .coarse_size = 100};
constexpr std::array both_for_modes{deep_for_modes, SolverOptions{.solver = SolverKind::direct}};

Model mode_model(const Procedure& procedure, int modes, Space space = Space::solid) {
  Model model = basic_model(Physics::elasticity, space);
  model.materials[0].poisson = 0;
  model.steps[0].procedure = procedure;
  model.steps[0].modes().count = modes;
  return model;
}

Mesh bar(CellType type, double length, double side, Count cells, Count across = 1) {
  return make_box(world(), {.size = {length, side, side}, .cells = {cells, across, across}, .type = type}, "box");
}

void expect_eigenvalues(const Solved& solved, const std::vector<double>& exact, double tolerance) {
  ASSERT_EQ(solved.result.modes.size(), exact.size());
  for (std::size_t k = 0; k < exact.size(); ++k) {
    const double scale = exact[k] != 0 ? exact[k] : 1e-4 * exact.back();
    EXPECT_NEAR(solved.result.modes[k].eigenvalue, exact[k], tolerance * scale) << "mode " << k + 1;
    EXPECT_LE(solved.result.modes[k].residual, 1e-5);
  }
  EXPECT_FALSE(solved.result.solve.fallback);
}

TEST(Spectrum, OfASecondDifferenceIsSines) {
  constexpr int n = 17;
  DenseMatrix matrix(n, n);
  for (int k = 0; k < n * n; ++k) {  // in a shuffled order, so that it is not tridiagonal
    const int gap = std::abs(k / n * 5 % n - k % n * 5 % n);
    matrix(k / n, k % n) = gap == 0 ? 2 : (gap == 1 ? -1 : 0);
  }
  const Spectrum spectrum = spectrum_of(world(), matrix);
  const DenseMatrix turned = spectrum.vectors * matrix * transposed(spectrum.vectors);
  for (int k = 0; k < n * n; ++k)
    EXPECT_NEAR(turned(k / n, k % n), k / n == k % n ? 2 + 2 * std::cos(pi * (k % n + 1) / (n + 1)) : 0, 1e-13);
  EXPECT_NEAR(spectrum.values[0], turned(0, 0), 1e-13);
}

TEST_P(ModeSteps, ARodHasQuarterWavesWithTheirEffectiveMasses) {
  for (const SolverOptions& options : both_for_modes) {
    Model model = mode_model(Modal(), 3);
    clamp(model, "xmin");
    add_boundary(model, "body").fixed = {std::nullopt, 0, 0};
    model.probes.push_back({.point = {10, 0.1, 0.1}});
    const Solved solved = solve(bar(CellType::tet10, 10, 0.2, 40), model, device(), options);
    const auto exact = [](int odd) { return basic_young / basic_density * std::pow(odd * pi / 20, 2); };
    expect_eigenvalues(solved, {exact(1), exact(3), exact(5)}, 1e-4);
    const double mass = basic_density * 0.4;
    EXPECT_NEAR(solved.result.total_masses[0], mass, 1e-12);
    EXPECT_NEAR(std::pow(solved.result.modes[1].participation[0], 2), 8 * mass / (9 * pi * pi), 1e-5);
    EXPECT_NEAR(solved.probe(0, "mode_1")[0], std::sqrt(2 / mass), 1e-5);
  }
}

TEST_P(ModeSteps, AFreeBeamHasSixZerosAndThenPairs) {
  for (const SolverOptions& options : both_for_modes) {
    const Solved solved = solve(bar(CellType::hex20, 10, 0.1, 40), mode_model(Modal(), 10), device(), options);
    const auto exact = [](double root) { return basic_young * 0.01 / 12 / basic_density * std::pow(root / 10, 4); };
    expect_eigenvalues(solved, {0, 0, 0, 0, 0, 0, exact(4.730041), exact(4.730041), exact(7.853205), exact(7.853205)},
                       4e-3);
  }
}

TEST_P(ModeSteps, ShiftAndInvertFindsEveryOneOfEqualFrequencies) {
  Mesh mesh = bar(CellType::hex8, 5, 1, 30);
  remove_cells(mesh, [](const Point& x) { return std::fmod(x[0], 1) > 5.0 / 6; });
  Model model = mode_model(Modal(), 7);
  add_boundary(model, "body").fixed = {std::nullopt, 0, 0};
  model.steps[0].boundaries.push_back(
      {.where = formula_of([](const Point& x) { return std::abs(x[0] - std::round(x[0])) < 1e-9; }), .fixed = {0}});
  const Solved solved = solve(mesh, model, device(), {.solver = SolverKind::direct});
  const auto exact = [](int odd) {
    return 6 * 36 * basic_young / basic_density * (1 - std::cos(odd * pi / 10)) / (2 + std::cos(odd * pi / 10));
  };
  const double first = exact(1), second = solved.result.modes[5].eigenvalue;
  expect_eigenvalues(solved, {first, first, first, first, first, second, second}, 1e-9);
  EXPECT_GT(second, 1.1 * first);
}

// The eigenvalues of a chain of linear cells with a consistent mass are known exactly.
TEST_P(ModeSteps, ARangeWithNoCountMayLieBeyondTheThousandthMode) {
  constexpr int cells = 1500, first = 1200, count = 5;
  const auto exact = [](int mode) {
    const double cosine = std::cos((2 * mode - 1) * pi / (2 * cells));
    return 6 * basic_young / basic_density * (1 - cosine) / (2 + cosine);
  };
  Model model = mode_model(Modal(), 0, Space::plane_stress);
  clamp(model, "xmin");
  add_boundary(model, "body").fixed = {std::nullopt, 0};
  model.steps[0].modes().range = {std::sqrt(exact(first)) / (2 * pi) * (1 - 1e-6),
                                  std::sqrt(exact(first + count - 1)) / (2 * pi) * (1 + 1e-6)};
  // So thin that the modes which shear it are all higher.
  const Mesh mesh = make_box(world(), {.size = {cells, 0.1}, .cells = {cells, 1}, .type = CellType::quad4}, "box");
  const Solved solved = solve(mesh, model, device(), {.solver = SolverKind::direct});
  expect_eigenvalues(solved, {exact(first), exact(first + 1), exact(first + 2), exact(first + 3), exact(first + 4)},
                     1e-9);
  EXPECT_EQ(solved.result.modes_below, first - 1);
  model.steps[0].modes().range.lowest = 0;
  expect_error(Status::no_solution, {"1204 modes lie from 0 to", "Narrow it"},
               [&] { solve(mesh, model, device(), {.solver = SolverKind::direct}); });
}

// The force falls from a compression P at the free end by q for each length, so the slope obeys Airy's equation. It is
// flat where the moment is 0, so that P / (E I q²)^⅓ is the first zero of Ai'(-x), times the factor^(-⅓).
TEST_P(ModeSteps, AColumnThatIsMostlyInTensionBucklesAtItsEnd) {
  constexpr double side = 0.01, compressed = 1, pull = 1e-9, airy_zero = 1.018793;
  Model model = mode_model(Buckling(), 1);
  clamp(model, "xmin");
  add_boundary(model, "xmax").traction = constant_vector({-pull * compressed, 0, 0});
  model.steps[0].loads = {{.body_force = constant_vector({pull, 0, 0})}};
  const double exact = std::pow(airy_zero / compressed, 3) * basic_young * side * side / 12 / pull;
  for (const SolverOptions& options :
       {SolverOptions{.coarse_size = 500}, SolverOptions{.solver = SolverKind::direct}}) {
    const Solved solved = solve(bar(CellType::hex20, 10, side, 400), model, device(), options);
    EXPECT_NEAR(solved.result.modes.at(0).eigenvalue, exact, 1e-3 * exact);
  }
}

TEST_P(ModeSteps, AMassOnAMasslessRodHasOneModeAndNoMore) {
  const Mesh mesh = bar(CellType::hex8, 2, 1, 6, 2);
  Model model = mode_model(Modal(), 1);
  model.materials[0].density = 0;
  clamp(model, "xmin");
  model.rigid_groups.push_back({"rigid", "end", "xmax"});
  model.steps[0].rigid_conditions.push_back({.group = 0, .displacement = {std::nullopt, 0, 0}});
  if (world().is_root()) model.masses.push_back({rigid_node(0), 5});
  expect_eigenvalues(solve(mesh, model, device(), deep_for_modes), {basic_young / 2 / 5}, 1e-9);
  model.steps[0].modes().count = 2;
  expect_error(Status::no_solution, {"only 1 modes, not 2"}, [&] { solve(mesh, model, device(), deep_for_modes); });
}

TEST_P(ModeSteps, AThinRingBreathes) {
  const Mesh ring =
      moved(unit_box(CellType::quad8, 2), [](const Point& x) { return Point{9.95 + x[0] / 10, x[1] / 10, 0}; });
  Model model = mode_model(Modal(), 1, Space::axisymmetric);
  add_boundary(model, "body").fixed[1] = 0;
  expect_eigenvalues(solve(ring, model, device(), deep_for_modes), {basic_young / basic_density / 100}, 1e-4);
}

TEST_P(ModeSteps, AColumnBucklesAtEulersLoadsWhateverTheLoadsScale) {
  const double euler = pi * pi * basic_young * std::pow(0.1, 4) / 12 / 400;
  for (const double load : {1e-12, 1e9}) {
    for (const SolverOptions& options : both_for_modes) {
      Model model = mode_model(Buckling(), 3);
      clamp(model, "xmin");
      add_boundary(model, "xmax").force = constant_vector({-load, 0, 0});
      const Solved solved = solve(bar(CellType::hex20, 10, 0.1, 30), model, device(), options);
      expect_eigenvalues(solved, {euler / load, euler / load, 9 * euler / load}, 2e-3);
      EXPECT_NEAR(std::ranges::max(solved.field("mode_3")), 1, 1e-12);
    }
  }
}

TEST_P(ModeSteps, APressureOnAColumnsFreeEndKeepsItsDirection) {
  for (const CellType type : {CellType::quad8, CellType::hex20}) {
    Model model = mode_model(Buckling(), 1, type == CellType::quad8 ? Space::plane_stress : Space::solid);
    clamp(model, "xmin");
    add_boundary(model, "xmax").pressure = 1;
    expect_eigenvalues(solve(bar(type, 10, 0.1, 30), model, device(), deep_for_modes),
                       {pi * pi * basic_young * 0.01 / 12 / 400}, 2e-3);
  }
}

TEST_P(ModeSteps, ABarInTensionHasNoFactor) {
  Model model = mode_model(Buckling(), 1, Space::plane_stress);
  clamp(model, "xmin");
  add_boundary(model, "xmax").force = constant_vector({1, 0, 0});
  expect_error(Status::no_solution, {"0 of the 1 buckling factors are positive"},
               [&] { solve(bar(CellType::quad8, 10, 1, 8), model, device()); });
}

// A pressure that kept its direction would give 4 EI / R³.
TEST_P(ModeSteps, ARingUnderAPressureThatFollowsItBucklesAtLevysLoad) {
  const auto curved = [](const Point& x) {
    const double r = 9.95 + x[0] / 10;
    return Point{r * std::cos(x[1] * pi / 2), r * std::sin(x[1] * pi / 2), x[2] / 10};
  };
  for (const CellType type : {CellType::quad9, CellType::hex27}) {
    Model model = mode_model(Buckling(), 1, type == CellType::quad9 ? Space::plane_stress : Space::solid);
    add_boundary(model, "xmax").pressure = 1;
    add_boundary(model, "ymin").fixed = {std::nullopt, 0};
    add_boundary(model, "ymax").fixed[0] = 0;
    if (type == CellType::hex27) add_boundary(model, "body").fixed[2] = 0;
    const Mesh ring = moved(make_box(world(), {.cells = {1, 80, 1}, .type = type}, "box"), curved);
    expect_eigenvalues(solve(ring, model, device(), both_for_modes[1]), {3 * basic_young * 1e-3 / 12 / 1e3}, 0.01);
  }
}

// A beam that is guided at one end and pinned at the other keeps its shape, so ω² falls in proportion to the load.
TEST_P(ModeSteps, APrestressShiftsFrequenciesAndFactors) {
  const double wave = pi / 20, inertia = 1e-3 / 12, euler = basic_young * inertia * wave * wave;
  for (int k = 0; k < 6; ++k) {
    const double share = std::array{-3.0, 0.5, 1.5}.at(k / 2);
    const SolverOptions& options = both_for_modes.at(k % 2);
    Model model = mode_model(Modal(), 1, Space::plane_stress);
    add_boundary(model, "xmin").fixed[0] = 0;
    add_boundary(model, "xmax").fixed[1] = 0;
    Step second = model.steps[0];
    add_boundary(model, "xmax").force = constant_vector({-share * euler, 0, 0});
    model.steps[0].procedure = Static();
    second.modes().is_prestressed = true;
    model.steps.push_back(second);
    const Mesh beam = bar(CellType::quad8, 10, 0.1, 40);
    const double unloaded = basic_young * inertia * std::pow(wave, 4) / (basic_density * 0.1);
    EXPECT_NEAR(solve(beam, model, device(), options).result.modes.at(0).eigenvalue, (1 - share) * unloaded,
                1e-3 * unloaded);

    model.steps[1].procedure = Buckling{second.modes()};
    model.steps[1].boundaries.push_back({.name = "end", .group = "xmax", .force = constant_vector({-euler, 0, 0})});
    if (share < 1) {
      expect_eigenvalues(solve(beam, model, device(), options), {1 - share}, 1e-3);
    } else {
      expect_error(Status::no_solution, {"the prestress alone buckles"},
                   [&] { solve(beam, model, device(), options); });
    }
  }
}

/// It moves only along its length, so its frequencies are n c / 2 L from n = 0, with a unit wave speed and length.
Model free_rod(int modes, ModeRange range) {
  Model model = mode_model(Modal(), modes, Space::plane_stress);
  model.materials[0].density = basic_young;
  model.steps[0].modes().range = range;
  add_boundary(model, "body").fixed = {std::nullopt, 0};
  return model;
}

TEST_P(ModeSteps, ARangeChoosesAmongTheModes) {
  const auto expect_orders = [&](const SolverOptions& options, int modes, ModeRange range, int first, int count) {
    const Solved solved = solve(bar(CellType::quad8, 1, 0.01, 60), free_rod(modes, range), device(), options);
    std::vector<double> exact;
    for (int n = first; n < first + count; ++n) exact.push_back(n * n * pi * pi);
    expect_eigenvalues(solved, exact, 1e-3);
    EXPECT_EQ(solved.result.modes_below, first);
  };
  for (const SolverOptions& options : both_for_modes) {
    expect_orders(options, 3, {.lowest = 1e-12}, 1, 3);
    expect_orders(options, 2, {.lowest = 4.2}, 9, 2);
    expect_orders(options, 5, {0.7, 1.7}, 2, 2);
    expect_orders(options, 0, {7.2, 8.7}, 15, 3);
  }
  expect_error(Status::no_solution, {"no frequency lies from 0.6 to 0.9"},
               [&] { solve(bar(CellType::quad8, 1, 0.01, 10), free_rod(3, {0.6, 0.9}), device()); });
  expect_error(Status::no_solution, {"only 0 modes are found from 1e+06 on"},
               [&] { solve(bar(CellType::quad8, 1, 0.01, 2), free_rod(3, {.lowest = 1e6}), device()); });
}

TEST_P(ModeSteps, AShapeWithAUnitPeakKeepsItsEffectiveMass) {
  Model model = free_rod(1, {});
  model.steps[0].as<Modal>().has_unit_peak = true;
  clamp(model, "xmin");
  const Solved solved = solve(bar(CellType::quad8, 1, 0.01, 20), model, device(), {});
  const Mode& mode = solved.result.modes[0];
  EXPECT_NEAR(std::ranges::max(solved.field("mode_1")), 1, 1e-12);
  EXPECT_NEAR(mode.mass, 1, 1e-4);  // half of the rod's
  EXPECT_NEAR(mode.participation[0], 4 / pi, 1e-4);
  EXPECT_NEAR(mode.effective_masses()[0], 2 * 8 / (pi * pi), 1e-4);
}

TEST_P(ModeSteps, APointMassThatNothingHoldsHasModesOfNoFrequency) {
  Model model = free_rod(3, {});
  clamp(model, "xmin");
  if (world().is_root()) {
    model.loose_nodes = {{5'000'000, {}}};
    model.masses = {{5'000'000, 7}};
  }
  const Solved solved = solve(bar(CellType::quad8, 1, 0.01, 20), model, device(), {});
  expect_eigenvalues(solved, {0, 0, pi * pi / 4}, 1e-4);
  EXPECT_NEAR(solved.result.modes[1].effective_masses()[1], 7, 1e-12);
}

TEST(ModeStep, NeedsADensityAndEnoughUnknowns) {
  Model model = mode_model(Modal(), 13);
  clamp(model, "xmin");
  expect_error(Status::no_solution, {"only 12 free unknowns"}, [&] { solve(unit_box(CellType::hex8, 1), model); });
  model.steps[0].modes().count = 12;
  EXPECT_EQ(solve(unit_box(CellType::hex8, 1), model).result.modes.size(), 12U);
  model.materials[0].density = {};
  expect_error(Status::bad_input, {"material: this material needs `density`"},
               [&] { solve(unit_box(CellType::hex8, 1), model); });
}

}  // namespace
}  // namespace tessera
