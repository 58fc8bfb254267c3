#include <cmath>

#include "solvers/petsc/device_vec.hpp"
#include "solvers/petsc/direct.hpp"
#include "solvers/petsc/host_matrix.hpp"
#include "solvers/terms/body_system.hpp"
#include "solvers/terms/loading.hpp"
#include "tests/support/models.hpp"

namespace tessera {
namespace {

TESSERA_ON_EACH_BACKEND(LinearSolve);

/// Sets PETSc options for as long as it lives.
class PetscOptionsScope {
 public:
  explicit PetscOptionsScope(const std::string& options) {
    check(PetscOptionsCreate(&options_));
    check(PetscOptionsInsertString(options_, options.c_str()));
    check(PetscOptionsPush(options_));
  }
  PetscOptionsScope(const PetscOptionsScope&) = delete;
  PetscOptionsScope& operator=(const PetscOptionsScope&) = delete;
  ~PetscOptionsScope() {
    static_cast<void>(PetscOptionsPop());
    static_cast<void>(PetscOptionsDestroy(&options_));
  }

 private:
  PetscOptions options_ = nullptr;
};

Model cantilever(double young = 200, double load = 1) {
  Model model = basic_model(Physics::elasticity);
  model.materials[0].young = young;
  clamp(model, "xmin");
  model.steps[0].loads = {{.body_force = constant_vector({0, 0, -load})}};
  return model;
}

constexpr SolverOptions three_levels{.solver = SolverKind::multigrid, .coarse_size = 200};

TEST_P(LinearSolve, MultigridIterationsBarelyGrowWithTheMesh) {
  const SolveReport coarse = solve(unit_box(CellType::tet10, 5), cantilever(), device(), three_levels).result.solve;
  const SolveReport fine = solve(unit_box(CellType::tet10, 14), cantilever(), device(), three_levels).result.solve;
  EXPECT_EQ(coarse.levels, 3);
  EXPECT_GE(fine.levels, 4);
  EXPECT_LE(fine.residual, 1e-8);
  EXPECT_LE(fine.iterations, 30);
  EXPECT_LE(fine.iterations, coarse.iterations + 8);
}

TEST_P(LinearSolve, UnitsChangeNeitherTheAnswerNorTheWork) {
  const Solved unit = solve(unit_box(CellType::tet10, 4), cantilever(1, 1), device(), three_levels);
  for (const auto& [length, young, load] : {std::tuple(0x1p-20, 2e11, 1.0), {0x1p10, 1e-6, 1e-150}}) {
    const Mesh mesh = moved(unit_box(CellType::tet10, 4), [scale = length](const Point& x) { return scale * x; });
    const Solved scaled = solve(mesh, cantilever(young, load), device(), three_levels);
    std::vector<double> displacement = scaled.field("displacement");
    for (double& value : displacement) value *= young / (load * length * length);
    EXPECT_LT(relative_difference(displacement, unit.field("displacement")), 1e-7);
    EXPECT_NEAR(scaled.result.solve.iterations, unit.result.solve.iterations, 1);
  }
}

TEST_P(LinearSolve, KrylovVectorsNeverLeaveTheDevice) {
  for (const char* method : {"cg", "gmres", "fgmres", "bcgs", "pipecg"}) {
    const PetscOptionsScope options(std::string("-ksp_type ") + method);
    const Count before = device_vec_downloads();
    EXPECT_LE(solve(unit_box(CellType::tet10, 4), cantilever(), device(), three_levels).result.solve.residual, 1e-8);
    EXPECT_EQ(device_vec_downloads(), before) << method;
  }
}

TEST_P(LinearSolve, PetscsOwnPreconditionersWork) {
  const std::vector<double> expected = solve(unit_box(CellType::hex8, 5), cantilever()).field("displacement");
  const Count before = device_vec_downloads();
  for (const char* choice :
       {"-pc_type none", "-pc_type jacobi", "-pc_type pbjacobi", "-pc_type sor", "-pc_type bjacobi",
        "-pc_type asm -ksp_type gmres", "-pc_type gamg", "-pc_type redundant -ksp_type preonly",
        "-pc_type jacobi -ksp_type minres", "-pc_type bjacobi -ksp_type gmres"}) {
    const PetscOptionsScope options(choice);
    const Solved solved = solve(unit_box(CellType::hex8, 5), cantilever(), device(), {.rtol = 1e-10});
    EXPECT_EQ(solved.result.solve.solver, SolverKind::petsc);
    EXPECT_LT(relative_difference(solved.field("displacement"), expected), 1e-8) << choice;
  }
  EXPECT_GT(device_vec_downloads(), before);
}

#if defined(PETSC_HAVE_HYPRE)
TEST_P(LinearSolve, HypreWorks) {
  Model model = basic_model(Physics::heat);
  fix_surface(model, [](const Point& x) { return x; });
  const PetscOptionsScope options("-pc_type hypre -ksp_max_it 30");
  EXPECT_LT(solve(distorted_box(CellType::hex8, 8), model, device(), {})
                .error("temperature", [](const Point& x) { return std::vector{x[0]}; }),
            1e-7);
}
#endif

TEST_P(LinearSolve, AnOffsetInTheTemperaturesDoesNotSpoilTheFlux) {
  // A degree across foam between two copper blocks, in kelvin: b is 1e8 times the heat that flows.
  Mesh mesh = unit_box(CellType::tet10, 6);
  add_cell_group(mesh, "foam", [](const Point& x) { return std::abs(x[0] - 0.5) < 1.0 / 6; });
  for (const bool convection : {false, true}) {
    Model model = basic_model(Physics::heat);
    model.materials = {{.conductivity = 400}, {.group = "foam", .conductivity = 0.004}};
    for (const auto& [group, temperature] : {std::pair("xmin", 294.0), {"xmax", 293.0}}) {
      if (convection) {
        add_boundary(model, group).convection = {1000, temperature};
      } else {
        add_boundary(model, group).fixed[0] = temperature;
      }
    }
    const double flux = 1 / (2 / (3 * 400.0) + 1 / (3 * 0.004) + (convection ? 2 / 1000.0 : 0));
    const Solved solved = solve(mesh, model, device(), three_levels);
    EXPECT_LT(solved.error("heat_flux", [&](const Point& /*x*/) { return std::vector{flux, 0.0, 0.0}; }), 1e-4 * flux);
  }
}

TEST_P(LinearSolve, RoundingInAStoredMatrixDoesNotBendAThinPlate) {
  Model model = cantilever(200, 1e-12);
  model.materials[0].poisson = 0;
  model.probes = {{.point = {1000, 50, 0.25}}};
  const Mesh mesh = make_box(world(), {{1000, 100, 0.5}, {100, 4, 1}, CellType::hex20}, "plate");
  const double deflection = 1e-12 * 0.5 * std::pow(1000, 4) / (8 * 200 * 0.125 / 12), weight = 1e-12 * 1000 * 100 * 0.5;
  for (const OperatorForm form : {OperatorForm::assembled, OperatorForm::element, OperatorForm::matrix_free}) {
    const Solved solved = solve(mesh, model, device(), {.form = form, .solver = SolverKind::direct});
    EXPECT_NEAR(solved.probe(0, "displacement")[2], -deflection, 2e-4 * deflection);
    EXPECT_NEAR(solved.reaction("xmin")[2], weight, 1e-5 * weight);
  }
}

TEST_P(LinearSolve, ALoosePetscToleranceCannotPassForConvergence) {
  const PetscOptionsScope options("-ksp_rtol 1e-2");
  EXPECT_LE(solve(unit_box(CellType::tet10, 4), cantilever(), device(), three_levels).result.solve.residual, 1e-8);
}

TEST_P(LinearSolve, OnlyAutoFallsBack) {
  const PetscOptionsScope options("-ksp_max_it 3");
  expect_error(Status::no_solution, {"did not converge", "3 iterations"},
               [] { solve(unit_box(CellType::tet10, 4), cantilever(), device(), three_levels); });
  const SolveReport report = solve(unit_box(CellType::tet10, 12), cantilever(), device(), {}).result.solve;
  EXPECT_TRUE(report.fallback);
  EXPECT_EQ(report.solver, SolverKind::direct);
  EXPECT_GT(report.iterations, 3);  // those of multigrid count
}

TEST_P(LinearSolve, AutoSoonFactorsASmallModelOnWhichMultigridIsSlow) {
  const Mesh mesh = make_box(world(), {{2000, 1, 1}, {100, 1, 1}, CellType::hex20}, "bar");
  const SolveReport report = solve(mesh, cantilever(), device(), {.coarse_size = 1000}).result.solve;
  EXPECT_EQ(report.solver, SolverKind::direct);
  EXPECT_LT(report.iterations, 200);
}

TEST_P(LinearSolve, AutoChangesOverOnAThinPlateAndStaysOnABlock) {
  const auto report_for = [&](double thickness, Count layers, const Procedure& procedure) {
    Model model = cantilever();
    model.steps[0].procedure = procedure;
    const Count side = layers > 1 ? layers : 50;
    return solve(make_box(world(), {{1, 1, thickness}, {side, side, layers}, CellType::hex20}, "box"), model, device(),
                 {})
        .result.solve;
  };
  const SolveReport thin = report_for(2e-3, 1, Static());
  EXPECT_EQ(thin.solver, SolverKind::direct);
  EXPECT_LT(thin.iterations, 60);  // multigrid alone takes hundreds
  EXPECT_EQ(report_for(2e-3, 1, Modal{.modes = {.count = 3}}).solver, SolverKind::direct);
  EXPECT_EQ(report_for(1, 18, Static()).solver, SolverKind::multigrid);
}

TEST_P(LinearSolve, MultigridsLastLevelMayBeASparseFactor) {
  const Mesh mesh = unit_box(CellType::hex8, 16);
  Model model = basic_model(Physics::elasticity);
  add_rollers(model);
  model.materials[0].poisson = 0;
  add_boundary(model, "xmax").pressure = -basic_young;
  const Solved solved = solve(mesh, model, device(), {.solver = SolverKind::multigrid, .coarse_size = 20'000});
  EXPECT_EQ(solved.result.solve.levels, 1);
  EXPECT_LE(solved.result.solve.iterations, 2);
  EXPECT_LT(solved.error("displacement", [](const Point& x) { return std::vector{x[0], 0.0, 0.0}; }), 1e-9);
}

TEST_P(LinearSolve, AZeroPivotIsNamed) {
  Mesh mesh = unit_box(CellType::hex8, 2);
  add_cell_group(mesh, "mist", [](const Point& x) { return x[0] < 0.5; });
  Model model = cantilever();
  model.materials.push_back({.group = "mist", .young = 1e-18, .poisson = 0.3});
  expect_error(Status::no_solution, {"zero pivot at node ", "), along "}, [&] { solve(mesh, model, device(), {}); });
}

TEST_P(LinearSolve, AutoFactorsASmallModelAtOnce) {
  const SolveReport small = solve(unit_box(CellType::tet10, 3), cantilever(), device(), {}).result.solve;
  const SolveReport large = solve(unit_box(CellType::tet10, 12), cantilever(), device(), {}).result.solve;
  EXPECT_EQ(small.solver, SolverKind::direct);
  EXPECT_EQ(large.solver, SolverKind::multigrid);
  EXPECT_EQ(large.precision, Precision::single);
  EXPECT_FALSE(small.fallback || large.fallback);
}

TEST_P(LinearSolve, APenaltySizedCoefficientDoesNotFoolTheResidual) {
  // The convection rows are 1e20 times the others, so the plain residual is tiny from the first iteration on.
  Model model = basic_model(Physics::heat);
  add_boundary(model, "xmin").convection = {1e20, 1};
  add_boundary(model, "xmax").fixed[0] = 3;
  const PetscOptionsScope options("-pc_type jacobi");
  const Solved solved = solve(unit_box(CellType::hex8, 6), model, device(), {});
  EXPECT_LT(solved.error("temperature", [](const Point& x) { return std::vector{1 + 2 * x[0]}; }), 1e-6);
}

TEST_P(LinearSolve, ASlenderBeamConvergesAtTheRoundingFloor) {
  Model model = cantilever(200, 1e-6);
  model.materials[0].poisson = 0;
  model.probes = {{.point = {300, 0.5, 0.5}}};
  const Mesh mesh = make_box(world(), {{300, 1, 1}, {100, 1, 1}, CellType::hex20}, "beam");
  const Solved solved = solve(mesh, model, device(), {.solver = SolverKind::direct});
  EXPECT_TRUE(solved.result.solve.at_rounding_floor);
  EXPECT_GT(solved.result.solve.residual, 1e-8);
  const double deflection = 1e-6 * std::pow(300, 4) / (8 * 200 / 12.0);  // q L⁴ / 8 E I
  EXPECT_NEAR(solved.probe(0, "displacement")[2], -deflection, 1e-3 * deflection);
}

TEST_P(LinearSolve, ALargeAxialLoadDoesNotHideAnErrorInBending) {
  constexpr double length = 3000, side_load = 1e-12;
  Model model = cantilever(200, side_load);
  model.materials[0].poisson = 0;
  add_boundary(model, "xmax").pressure = -1;
  model.probes = {{.point = {length, 0.5, 0.5}}};
  const Mesh mesh = make_box(world(), {{length, 1, 1}, {600, 1, 1}, CellType::hex20}, "beam");
  const double deflection = side_load * std::pow(length, 4) / (8 * 200 / 12.0);
  EXPECT_NEAR(solve(mesh, model, device(), {.solver = SolverKind::direct}).probe(0, "displacement")[2], -deflection,
              1e-3 * deflection);
}

TEST_P(LinearSolve, ASmallResidualDoesNotHideBendingInAHeatedBar) {
  Model model = basic_model(Physics::elasticity);
  clamp(model, "xmin");
  model.steps[0].loads = {{.temperature = 1}};
  model.probes = {{.point = {3000, 0.5, 0.5}}};
  const Mesh mesh = make_box(world(), {{3000, 1, 1}, {600, 1, 1}, CellType::hex8}, "bar");
  const Solved solved = solve(mesh, model, device(), {.solver = SolverKind::multigrid, .coarse_size = 1000});
  const std::vector<double>& tip = solved.probe(0, "displacement");
  EXPECT_LT(std::hypot(tip[1], tip[2]), 3e-6 * tip[0]);  // 0, by symmetry
}

TEST_P(LinearSolve, AStressThatRoundingSpoilsIsRefused) {
  Mesh mesh = unit_box(CellType::hex8, 4);
  add_cell_group(mesh, "pad", [](const Point& x) { return x[0] < 0.25; });
  const auto on_pad = [&](double young, double offset) {
    Model model = basic_model(Physics::elasticity);
    model.materials = {{.young = young, .poisson = 0}, {.group = "pad", .young = 1, .poisson = 0}};
    add_boundary(model, "xmin").fixed = {offset, 0, 0};
    add_boundary(model, "xmax").pressure = 0.01;
    return solve(mesh, model, device(), {}).error("von_mises", [](const Point& /*x*/) { return std::vector{0.01}; });
  };
  EXPECT_LT(on_pad(1e10, 0), 1e-6);
  EXPECT_LT(on_pad(1, 1e8), 1e-6);
  expect_error(Status::no_solution, {"cannot resolve the stress"}, [&] { on_pad(1e14, 0); });
  expect_error(Status::no_solution, {"cannot resolve the stress"}, [&] { on_pad(1, 1e12); });
}

TEST_P(LinearSolve, ABodyThatIsOnlyMovedHasNoStressToResolve) {
  Model model = basic_model(Physics::elasticity);
  add_boundary(model, "xmin").fixed = {1, 2, 3};
  for (const SolverOptions& options : {three_levels, SolverOptions{}}) {
    EXPECT_LT(solve(unit_box(CellType::tet10, 3), model, device(), options)
                  .error("displacement", [](const Point& /*x*/) { return std::vector{1.0, 2.0, 3.0}; }),
              1e-12);
  }
}

#if defined(PETSC_HAVE_MUMPS)
TEST_P(LinearSolve, MumpsGetsMoreRoomWhenItsGuessFallsShort) {
  const PreparedMesh prepared = prepare(unit_box(CellType::tet10, 6), {});
  const Model model = cantilever();
  const Body body(prepared, model);
  Reporter silent;
  const ElementSystem system = make_element_system(device(), body, make_conditions(body, model.steps[0], silent));
  const OwnedMat matrix = to_petsc(ConstrainedMatrix(system, OperatorForm::automatic));
  OwnedPc pc;
  Mat factor = nullptr;
  check(PCCreate(MPI_COMM_WORLD, pc.put()));
  check(PCSetOperators(pc, matrix, matrix));
  use_factorisation(pc, PCCHOLESKY);
  check(PCFactorSetUpMatSolverType(pc));
  check(PCFactorGetMatrix(pc, &factor));
  check(MatMumpsSetIcntl(factor, 14, -60));
  set_up(pc);

  OwnedVec x, b;
  double error = 0;
  check(MatCreateVecs(matrix, x.put(), b.put()));
  check(VecSet(x, 1));
  check(MatMult(matrix, x, b));
  check(PCApply(pc, b, x));
  check(VecShift(x, -1));
  check(VecNorm(x, NORM_INFINITY, &error));
  EXPECT_LT(error, 1e-10);
}
#endif

TEST_P(LinearSolve, AModelThatIsSingularToRoundingNeverCounts) {
  Mesh mesh = unit_box(CellType::hex8, 4);
  add_cell_group(mesh, "mist", [](const Point& x) { return x[0] < 0.25; });
  Model model = cantilever();
  model.materials.push_back({.group = "mist", .young = 1e-18, .poisson = 0.3});
  for (const SolverKind solver : {SolverKind::automatic, SolverKind::direct}) {
    expect_error(Status::no_solution, {""}, [&] { solve(mesh, model, device(), {.solver = solver}); });
  }
}

TEST_P(LinearSolve, OverflowIsNeverConverged) {
  expect_error(Status::no_solution, {"overflowed"},
               [] { solve(unit_box(CellType::hex8, 2), cantilever(1e-100, 1e250), device()); });
}

TEST_P(LinearSolve, TheFactorisationWorksWithoutMumps) {
  const PreparedMesh prepared = prepare(unit_box(CellType::tet4, 3), {});
  const Model model = cantilever();
  const Body body(prepared, model);
  Reporter silent;
  const ElementSystem system = make_element_system(device(), body, make_conditions(body, model.steps[0], silent));
  ConstrainedMatrix stiffness(system, OperatorForm::assembled);
  const std::vector<double> expected = random_values(system.owned_size());
  Buffer<double> x(device(), expected), b(device(), x.size());
  stiffness.apply(x.data(), b.data());
  x.zero();
  DirectInverse(device(), to_petsc(stiffness), false).apply(b.data(), x.data());
  EXPECT_LT(relative_difference(x.download(), expected), 1e-11);
}

TEST_P(LinearSolve, DeviceVectorsBehaveLikeOrdinaryOnes) {
  const auto exercise = [](Vec x) {
    OwnedVec y, ordinary;
    PetscInt size = 0;
    double* values = nullptr;
    check(VecDuplicate(x, y.put()));
    check(VecGetLocalSize(x, &size));
    check(VecCreateMPI(MPI_COMM_WORLD, size, PETSC_DETERMINE, ordinary.put()));
    check(VecSet(ordinary, 3));
    check(VecGetArray(x, &values));
    std::ranges::copy(random_values(size, world().rank()), values);
    check(VecRestoreArray(x, &values));
    std::vector<double> results(6);
    check(VecNorm(x, NORM_2, results.data()));  // cached, and must not outlive the changes below
    check(VecCopy(ordinary, y));
    check(VecAXPBY(y, 2, -1, x));
    check(VecShift(y, 0.5));
    check(VecPointwiseDivide(x, x, y));
    check(VecSwap(x, y));
    check(VecReciprocal(x));
    check(VecAXPBYPCZ(x, 1, 2, 3, y, ordinary));
    check(VecScale(x, -2));
    check(VecNorm(x, NORM_2, &results[1]));
    check(VecNorm(x, NORM_1, &results[2]));
    check(VecNorm(x, NORM_INFINITY, &results[3]));
    check(VecMax(y, nullptr, &results[4]));
    check(VecDot(x, y, &results[5]));
    return results;
  };
  const Count size = world().rank() == 1 ? 0 : 37;
  OwnedVec ordinary;
  check(VecCreateMPI(MPI_COMM_WORLD, petsc_int(size), PETSC_DETERMINE, ordinary.put()));
  EXPECT_LT(relative_difference(exercise(make_device_vec(device(), world(), size, 1)), exercise(ordinary)), 1e-14);
}

}  // namespace
}  // namespace tessera
