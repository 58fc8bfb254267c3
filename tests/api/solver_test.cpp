#include <cfenv>
#include <chrono>
#include <filesystem>
#include <map>
#include <thread>

#include "tests/api/caller.hpp"

namespace caller {
namespace {

CALLER_ON_EACH_BACKEND(SolverCalls);

void expect_solved(const Square& square, const Solver& solver, const char* cell_type = nullptr) {
  square.add_elements(solver, cell_type);
  square.fix_outline(solver);
  ASSERT_OK(tessera_solver_solve(solver.get()));
  square.expect_exact(solver);
}

TEST_P(SolverCalls, TakeOneToSixUnknownsAtANode) {
  for (int width = 1; width <= 6; ++width) {
    for (const int order : {1, 2}) {
      const Solver solver = create(width, "solver=multigrid");
      expect_solved({.order = order, .width = width}, solver, order == 2 ? "quad9" : "quad4");
      const tessera_report report = report_of(solver);
      EXPECT_GE(report.levels, order + 1);
      EXPECT_LE(report.iterations, 20) << width;
      EXPECT_EQ(report.fallback + report.unsymmetric + report.indefinite, 0);
    }
  }
}

TEST_P(SolverCalls, RunTheThreadsThatAreAskedForUntilTheLastHandleEnds) {
  const auto threads = [] { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")); };
  // A thread that has been joined may be listed for a moment longer.
  const auto falls_to = [&](auto count) {
    for (int wait = 0; wait < 5000 && threads() > count; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return threads() <= count;
  };
  Solver solver = create(2, "threads=9");
  expect_solved({.width = 2}, solver);
  const auto with_pool = threads();
  solver.reset();
  EXPECT_TRUE(falls_to(with_pool - 8));

  tessera_solver* refused = nullptr;
  EXPECT_FAILS(tessera_solver_create(MPI_COMM_WORLD, 1, "threads=0", &refused), TESSERA_BAD_INPUT,
               "threads=0: it must be a whole number, from 1");
}

TEST_P(SolverCalls, TakeLargeBatchesFromWhereTheContextComputes) {
  const Square square{.side = 200, .width = 2};
  const Solver solver = create(2);
  std::vector<std::int64_t> numbers;
  for (const int node : square.nodes()) numbers.push_back(Square::number(node));
  const std::vector<double> k = square.matrix();
  std::vector<double> matrices;
  for (std::size_t cell = 0; cell < numbers.size() / 4; ++cell) matrices.insert(matrices.end(), k.begin(), k.end());
  tessera_context* context = nullptr;
  void* there = nullptr;
  ASSERT_OK(tessera_context_create(std::string(GetParam()) == "cpu" ? TESSERA_BACKEND_CPU : TESSERA_BACKEND_CUDA, -1,
                                   &context));
  ASSERT_OK(tessera_allocate(context, matrices.size() * sizeof(double), &there));
  ASSERT_OK(tessera_copy(context, there, matrices.data(), matrices.size() * sizeof(double)));
  // A few from the host, then the rest, then a few more.
  std::int64_t first = 0;
  for (const std::int64_t count : {std::int64_t{3}, std::ssize(numbers) / 4 - 8, std::int64_t{5}}) {
    ASSERT_OK(tessera_solver_add_elements(solver.get(), count, 4, TESSERA_INT64, &numbers[4 * first],
                                          first == 0 ? matrices.data() : static_cast<double*>(there), nullptr, ""));
    first += count;
  }
  tessera_context_destroy(context);
  square.fix_outline(solver);
  ASSERT_OK(tessera_solver_solve(solver.get()));
  square.expect_exact(solver);
}

TEST_P(SolverCalls, APenaltyFixesValues) {
  for (const auto& [conductivity, order] : {std::pair(1.0, 1), {2e11, 1}, {1e-20, 2}}) {
    const Square square{.order = order, .conductivity = conductivity};
    const Solver solver = create(1, "solver=multigrid");
    square.add_elements(solver, order == 2 ? "quad9" : nullptr);
    for (const int node : square.nodes()) {
      const std::int64_t number = Square::number(node);
      const double penalty = 1e20, load = penalty * square.exact(node, 0);
      if (!square.is_outer(node)) continue;
      ASSERT_OK(tessera_solver_add_elements(solver.get(), 1, 1, TESSERA_INT64, &number, &penalty, &load, nullptr));
    }
    ASSERT_OK(tessera_solver_solve(solver.get()));
    square.expect_exact(solver);
    EXPECT_LE(report_of(solver).iterations, 40) << conductivity;
  }
}

TEST_P(SolverCalls, TakeEquationNumbersWithZeroForFixed) {
  // Two uncoupled unknowns under a unit source. The first is fixed at x = 0, and the second at x = 0 and x = 1.
  const Square square{.side = 30};
  const Solver solver = create(2, "numbering=equations solver=multigrid");
  const auto equation = [&](int node, int unknown) {
    const double x = square.position(node)[0];
    return x == 0 || (unknown == 1 && x == 1) ? 0 : 1 + node + 5000 * (1 - unknown);
  };
  const std::vector<double> scalar = square.matrix(), loads(8, 0.25 / (30 * 30));
  std::vector<double> k(64);
  for (int i = 0; i < 64; ++i) k[i] = i % 2 == i / 8 % 2 ? scalar[i / 16 * 4 + i % 8 / 2] : 0;
  const std::vector<int> nodes = square.nodes();
  std::vector<int> equations;
  std::vector<double> coordinates;
  for (const int node : nodes) {
    equations.insert(equations.end(), {equation(node, 0), equation(node, 1)});
    coordinates.insert(coordinates.end(), {square.position(node)[0], square.position(node)[1]});
  }
  for (std::size_t first = 0; first < equations.size(); first += 8) {
    ASSERT_OK(tessera_solver_add_elements(solver.get(), 1, 4, TESSERA_INT32, &equations[first], k.data(), loads.data(),
                                          nullptr));
  }
  ASSERT_OK(tessera_solver_set_coordinates(solver.get(), std::ssize(nodes), TESSERA_INT32, equations.data(), 2,
                                           coordinates.data()));
  ASSERT_OK(tessera_solver_solve(solver.get()));
  std::vector<double> u(equations.size(), -1);
  ASSERT_OK(tessera_solver_get_solution(solver.get(), std::ssize(u), TESSERA_INT32, equations.data(), u.data()));
  for (std::size_t i = 0; i < u.size(); ++i) {
    const double x = coordinates[i / 2 * 2];
    ASSERT_NEAR(u[i], i % 2 == 0 ? x - x * x / 2 : x * (1 - x) / 2, 1e-9);
  }
}

TEST_P(SolverCalls, TakeRowsWhoseFixedOnesAreIdentities) {
  const Square whole{.width = 2, .comm = MPI_COMM_SELF};
  const int rows = 2 * whole.across() * whole.across();
  std::vector<std::map<int, double>> matrix(rows);
  const std::vector<int> nodes = whole.nodes();
  const std::vector<double> k = whole.matrix();
  for (std::size_t first = 0; first < nodes.size(); first += 4) {
    for (int i = 0; i < 64; ++i)
      matrix[2 * nodes[first + i % 8 / 2] + i % 2][2 * nodes[first + i / 16] + i / 8 % 2] += k[i];
  }
  // From 1, and split within nodes.
  const int first = rows * rank_in() / size_of() + std::min(rank_in(), 1),
            last = std::min(rows * (rank_in() + 1) / size_of() + 1, rows);
  const Solver solver = create(2, "solver=multigrid");
  std::vector<int> offsets{1}, columns;
  std::vector<double> values;
  for (int row = first; row < last; ++row) {
    if (const int node = row / 2; whole.is_outer(node)) {
      matrix[row] = {{row, 1}};
      std::array<double, 2> load{};
      load.at(row % 2) = whole.exact(node, row % 2);
      const int number = node + 1;
      ASSERT_OK(tessera_solver_add_loads(solver.get(), 1, TESSERA_INT32, &number, load.data()));
    }
    for (const auto& [column, value] : matrix[row]) {
      columns.push_back(column + 1);
      values.push_back(value);
    }
    offsets.push_back(static_cast<int>(columns.size()) + 1);
  }
  ASSERT_OK(tessera_solver_add_rows(solver.get(), first + 1, last - first, 1, TESSERA_INT32, offsets.data(),
                                    columns.data(), values.data()));
  ASSERT_OK(tessera_solver_solve(solver.get()));
  whole.expect_exact(solver, 1, [](int node) { return std::int64_t{node} + 1; });
  EXPECT_EQ(report_of(solver).unsymmetric, 0);
}

TEST_P(SolverCalls, SolveAnUnsymmetricMatrix) {
  for (const char* choice : {"solver=multigrid", "solver=direct"}) {
    const Solver solver = create(2, choice);
    expect_solved({.width = 2, .wind = 15}, solver);
    EXPECT_EQ(report_of(solver).unsymmetric, 1);
    EXPECT_LE(report_of(solver).iterations, 60);
  }
}

TEST_P(SolverCalls, DetectAnIndefiniteMatrix) {
  // The lowest eigenvalues are 2π² and 5π².
  for (const Square& square : {Square{.shift = 30}, Square{.conductivity = -1}}) {
    const Solver automatic = create(1), multigrid = create(1, "solver=multigrid");
    expect_solved(square, automatic);
    EXPECT_EQ(report_of(automatic).direct, 1);
    EXPECT_EQ(report_of(automatic).indefinite, 1);
    square.add_elements(multigrid);
    square.fix_outline(multigrid);
    EXPECT_FAILS(tessera_solver_solve(multigrid.get()), TESSERA_NO_SOLUTION, "indefinite");
  }
}

TEST_P(SolverCalls, RefuseASingularMatrixWhoseLoadsBalance) {
  const Solver solver = create(2);
  Square{.width = 2}.add_elements(solver);
  const std::array numbers{Square::number(0), Square::number(7)};
  const std::array loads{1.0, 1.0, -1.0, -1.0};
  ASSERT_OK(tessera_solver_add_loads(solver.get(), 2, TESSERA_INT64, numbers.data(), loads.data()));
  ASSERT_OK(tessera_solver_fix(solver.get(), 1, TESSERA_INT64, numbers.data(), 0, nullptr));
  EXPECT_FAILS(tessera_solver_solve(solver.get()), TESSERA_NO_SOLUTION, "singular");
  EXPECT_FAILS(tessera_solver_get_solution(solver.get(), 0, TESSERA_INT64, nullptr, nullptr), TESSERA_BAD_INPUT,
               "no solution");
  ASSERT_OK(tessera_solver_fix(solver.get(), 1, TESSERA_INT64, numbers.data(), 1, nullptr));
  ASSERT_OK(tessera_solver_solve(solver.get()));
}

/// Springs from node `first` to `first + count`, on the root. The one after `broken` springs has no stiffness.
void add_bar(const Solver& solver, int first, int count, int broken = -1) {
  for (int e = 0; e < count && rank_in() == 0; ++e) {
    const double k = e == broken ? 0 : 1.1 + 0.3 * (e % 7);
    const std::array matrix{k, -k, -k, k};
    const std::array nodes{first + e, first + e + 1};
    ASSERT_OK(
        tessera_solver_add_elements(solver.get(), 1, 2, TESSERA_INT32, nodes.data(), matrix.data(), nullptr, nullptr));
  }
}

TEST_P(SolverCalls, RefuseALoosePartAtAnySize) {
  for (const char* choice : {"", "solver=multigrid", "solver=direct"}) {
    for (const int n : {10, 4000}) {
      const Solver solver = create(1, std::string("rtol=1e-8 ") + choice);
      const std::array nodes{0, n + 1, 2 * n};
      const std::array loads{0.0, -1.0, 1.0};
      ASSERT_OK(tessera_solver_fix(solver.get(), 1, TESSERA_INT32, nodes.data(), 0, nullptr));
      ASSERT_OK(tessera_solver_add_loads(solver.get(), 3, TESSERA_INT32, nodes.data(), loads.data()));
      add_bar(solver, 0, 2 * n);
      ASSERT_OK(tessera_solver_solve(solver.get()));
      ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_MATRIX));
      add_bar(solver, 0, 2 * n, n);
      EXPECT_FAILS(tessera_solver_solve(solver.get()), TESSERA_NO_SOLUTION, "singular");
    }
  }
}

TEST_P(SolverCalls, RefuseAPartThatLosesItsSpringToTheGround) {
  const Solver solver = create(1, "solver=multigrid");
  const auto assemble = [&](double stiffness) {
    const int node = 0;
    add_bar(solver, 0, 4000);
    ASSERT_OK(tessera_solver_add_elements(solver.get(), rank_in() == 0 ? 1 : 0, 1, TESSERA_INT32, &node, &stiffness,
                                          nullptr, nullptr));
  };
  assemble(1);
  ASSERT_OK(tessera_solver_solve(solver.get()));
  ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_MATRIX));
  assemble(0);
  EXPECT_FAILS(tessera_solver_solve(solver.get()), TESSERA_NO_SOLUTION, "singular");
}

TEST_P(SolverCalls, CompleteOneTriangleOnlyWhenTold) {
  const Square square{.side = 6, .width = 2};
  std::vector<std::int64_t> numbers;
  for (const int node : square.nodes()) numbers.push_back(Square::number(node));
  // The upper triangle, the lower one, and the upper one of the nodes' blocks.
  for (const auto& [sign, block] : {std::pair(1, 1), {-1, 1}, {1, 2}}) {
    std::vector<double> k = square.matrix();
    for (int i = 0; i < 64; ++i) k[i] = sign * (i % 8 / block - i / 8 / block) > 0 ? 0 : k[i];
    const Solver untold = create(2), told = create(2, "symmetric=yes");
    for (const Solver* solver : {&untold, &told}) {
      for (std::size_t first = 0; first < numbers.size(); first += 4)
        ASSERT_OK(tessera_solver_add_elements(solver->get(), 1, 4, TESSERA_INT64, &numbers[first], k.data(), nullptr,
                                              nullptr));
      square.fix_outline(*solver);
    }
    EXPECT_FAILS(tessera_solver_solve(untold.get()), TESSERA_BAD_INPUT, "symmetric=yes");
    ASSERT_OK(tessera_solver_solve(told.get()));
    square.expect_exact(told);
  }
  expect_solved(square, create(2, "symmetric=yes"));
  const Solver mistaken = create(1, "symmetric=yes");
  Square{.wind = 15}.add_elements(mistaken);
  EXPECT_FAILS(tessera_solver_solve(mistaken.get()), TESSERA_BAD_INPUT, "neither symmetric nor one triangle");
}

TEST_P(SolverCalls, TakeOneTriangleOfRows) {
  // The rows (2 -1) on and above the diagonal, under a load of 1 on the last.
  const auto solved = [&](int width, const char* choice) {
    const Solver solver = create(width, choice);
    for (int row = rank_in(); row < 4; row += size_of()) {
      const std::array offsets{0, row < 3 ? 2 : 1}, columns{row, row + 1};
      const std::array values{2.0, -1.0};
      tessera_solver_add_rows(solver.get(), row, 1, 0, TESSERA_INT32, offsets.data(), columns.data(), values.data());
    }
    const std::array nodes{0, 1, 2, 3};
    std::array u{0.0, 0.0, 0.0, 1.0};
    tessera_solver_add_loads(solver.get(), rank_in() == 0 ? 4 / width : 0, TESSERA_INT32, nodes.data(), u.data());
    if (tessera_solver_solve(solver.get()) != TESSERA_OK) return std::array<double, 4>{};
    tessera_solver_get_solution(solver.get(), 4 / width, TESSERA_INT32, nodes.data(), u.data());
    return u;
  };
  using testing::DoubleNear, testing::Pointwise;
  for (const int width : {1, 2, 4}) {
    EXPECT_THAT(solved(width, "symmetric=yes"), Pointwise(DoubleNear(1e-12), {0.2, 0.4, 0.6, 0.8}));
    EXPECT_THAT(solved(width, "symmetric=no"), Pointwise(DoubleNear(1e-12), {0.0625, 0.125, 0.25, 0.5}));
    solved(width, "");
    EXPECT_THAT(tessera_last_error(), testing::HasSubstr("only one side of its diagonal"));
  }
}

TEST_P(SolverCalls, GmresNoticesAStall) {
  const Square square{.side = 40, .wind = 1, .shift = 2000};
  const Solver multigrid = create(1, "solver=multigrid"), automatic = create(1);
  square.add_elements(multigrid);
  square.fix_outline(multigrid);
  EXPECT_FAILS(tessera_solver_solve(multigrid.get()), TESSERA_NO_SOLUTION,
               "against rtol=1e-11, and it has stalled. Try solver=direct");
  expect_solved(square, automatic);
  EXPECT_EQ(report_of(automatic).direct, 1);
  EXPECT_LT(report_of(automatic).iterations, 100);  // it does not wait for the stall
}

TEST_P(SolverCalls, ReuseWhatHasNotChanged) {
  const Solver solver = create(1, "solver=multigrid");
  const auto expect_built = [&](int numberings, int setups) {
    EXPECT_EQ(report_of(solver).numberings, numberings);
    EXPECT_EQ(report_of(solver).setups, setups);
  };
  expect_solved({}, solver);
  const int iterations = report_of(solver).iterations;
  Square{}.fix_outline(solver, -3);
  ASSERT_OK(tessera_solver_solve(solver.get()));
  Square{}.expect_exact(solver, -3);
  expect_built(1, 1);
  EXPECT_NEAR(report_of(solver).iterations, iterations, 1);
  const std::int64_t inner = Square::number(60);
  const double push = 1;
  ASSERT_OK(tessera_solver_add_loads(solver.get(), 1, TESSERA_INT64, &inner, &push));
  ASSERT_OK(tessera_solver_solve(solver.get()));
  ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_LOADS));
  ASSERT_OK(tessera_solver_solve(solver.get()));
  Square{}.expect_exact(solver, -3);
  expect_built(1, 1);

  ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_MATRIX + TESSERA_LOADS));
  expect_solved({.conductivity = 5, .shift = -40}, solver);
  expect_built(1, 2);
  ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_MATRIX + TESSERA_LOADS + TESSERA_FIXED));
  expect_solved({.side = 17}, solver);
  expect_built(2, 3);
}

TEST_P(SolverCalls, RefreshTheirValuesWhileTheSymmetryStays) {
  for (const auto& [is_direct, order] : {std::pair(false, 1), {false, 2}, {true, 1}}) {
    const Solver solver = create(1, is_direct ? "solver=direct" : "solver=multigrid");
    const auto setups_after = [&](Square square) {
      square.order = order;
      EXPECT_EQ(tessera_solver_clear(solver.get(), TESSERA_MATRIX + TESSERA_LOADS), TESSERA_OK);
      expect_solved(square, solver, order == 2 ? "quad9" : "quad4");
      EXPECT_EQ(report_of(solver).unsymmetric, square.wind != 0 ? 1 : 0);
      return report_of(solver).setups;
    };
    setups_after({});
    // Multigrid keeps its aggregates only once it knows that the values change.
    const int setups = setups_after({.conductivity = 5, .shift = -40});
    EXPECT_EQ(setups, is_direct ? 1 : 2);
    EXPECT_EQ(setups_after({.conductivity = 0.1, .shift = -3}), setups);
    if (order == 2) continue;  // which has no wind
    EXPECT_EQ(setups_after({.wind = 1}), setups + 1);
    EXPECT_EQ(setups_after({.conductivity = 3, .wind = 2}), setups + 1);
    EXPECT_EQ(report_of(solver).numberings, 1);
  }
}

TEST_P(SolverCalls, WorkOnAnyCommunicatorAndSideBySide) {
  MPI_Comm half{};
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, -rank_in(), &half);
  const Solver on_all = create(1), on_half = create(2, "", half);
  const Square tiny{.side = 1, .order = 2}, other{.side = 20 + rank_in() % 2, .width = 2, .comm = half};
  tiny.add_elements(on_all, "quad9");  // on one rank alone
  expect_solved(other, on_half);
  tiny.fix_outline(on_all);
  ASSERT_OK(tessera_solver_solve(on_all.get()));
  tiny.expect_exact(on_all);
  MPI_Comm_free(&half);
}

TEST_P(SolverCalls, EachRankMayNameItsOwnGpu) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT_NE(create(1, rank == 0 ? "gpu=0" : ""), nullptr);
  EXPECT_NE(create(1, "gpu=0", MPI_COMM_SELF), nullptr);
  const auto status_with = [](const char* option) {
    tessera_solver* solver = nullptr;
    const tessera_status status = tessera_solver_create(MPI_COMM_WORLD, 1, options(option).c_str(), &solver);
    tessera_solver_destroy(solver);
    return status;
  };
  EXPECT_EQ(status_with("gpu=-1"), TESSERA_BAD_INPUT);
  EXPECT_EQ(status_with("gpu=0.5"), TESSERA_BAD_INPUT);
  EXPECT_EQ(status_with("gpu=999"), std::string(GetParam()) == "cuda" ? TESSERA_BAD_INPUT : TESSERA_OK);
}

TEST_P(SolverCalls, SolveSmallSystemsOfEveryCharacter) {
  struct System {
    std::array<double, 4> matrix;
    std::array<double, 2> solution;
  };
  // Skew; indefinite with no energy in the constant; mixed units; a penalty whose unknown gives its reaction.
  for (const auto& [k, exact] : {System{{0, -1, 1, 0}, {2, 3}}, System{{1, 0.5, 0.5, -2}, {2, 3}},
                                 System{{1e10, 1, 1, 4e-10}, {1, 1e10}}, System{{1e20, -1, -1, 1}, {1e-20, 1}}}) {
    const Solver solver = create(1);
    const std::array nodes{1, 2};
    const std::array loads{k[0] * exact[0] + k[2] * exact[1], k[1] * exact[0] + k[3] * exact[1]};
    std::array<double, 2> u{};
    ASSERT_OK(tessera_solver_add_elements(solver.get(), rank_in() == 0 ? 1 : 0, 2, TESSERA_INT32, nodes.data(),
                                          k.data(), loads.data(), nullptr));
    ASSERT_OK(tessera_solver_solve(solver.get()));
    ASSERT_OK(tessera_solver_get_solution(solver.get(), 2, TESSERA_INT32, nodes.data(), u.data()));
    for (int i = 0; i < 2; ++i) EXPECT_NEAR(u.at(i) / exact.at(i), 1, 1e-9) << k[0];
  }
}

// In any order the first pivot is zero, or so small that the factor loses all its digits.
TEST_P(SolverCalls, SolveSaddlePointsThatNeedPivoting) {
  for (const double diagonal : {0.0, 1e-19}) {
    const Solver solver = create(1, "solver=direct");
    const std::array nodes{1, 2, 3};
    const std::array<double, 9> matrix{diagonal, 1, 2, 1, diagonal, 3, 2, 3, diagonal};
    const std::array loads{8.0, 10.0, 8.0};
    std::array<double, 3> u{};
    ASSERT_OK(tessera_solver_add_elements(solver.get(), rank_in() == 0 ? 1 : 0, 3, TESSERA_INT32, nodes.data(),
                                          matrix.data(), loads.data(), nullptr));
    ASSERT_OK(tessera_solver_solve(solver.get()));
    ASSERT_OK(tessera_solver_get_solution(solver.get(), 3, TESSERA_INT32, nodes.data(), u.data()));
    for (int i = 0; i < 3; ++i) EXPECT_NEAR(u.at(i), i + 1, 1e-10) << diagonal;
  }
}

TEST_P(SolverCalls, LeaveTheCallersArithmeticFlagsAlone) {
  std::feclearexcept(FE_ALL_EXCEPT);
  expect_solved({}, create(1));
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
}

TEST_P(SolverCalls, OneRanksSlipIsEveryRanksError) {
  const Square square;
  const Solver solver = create(1);
  EXPECT_FAILS(tessera_solver_solve(solver.get()), TESSERA_BAD_INPUT, "no rank has given");
  Square{.conductivity = NAN}.add_elements(solver);
  EXPECT_FAILS(tessera_solver_solve(solver.get()), TESSERA_BAD_INPUT, "NaN");
  const std::array<int, 4> again{1, 2, 3, 4};
  EXPECT_FAILS(tessera_solver_add_elements(solver.get(), 1, 4, TESSERA_INT32, again.data(), square.matrix().data(),
                                           nullptr, nullptr),
               TESSERA_BAD_INPUT, "TESSERA_LOADS");
  ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_MATRIX + TESSERA_LOADS));
  square.add_elements(solver);
  square.fix_outline(solver);
  const std::int64_t stray = 12345, corner = Square::number(0);
  const double one = 1, wrong = NAN;
  const bool slips = rank_in() == size_of() - 1;
  const auto expect_refused = [&](const char* phrase, const auto& slip) {
    if (slips) slip();
    EXPECT_FAILS(tessera_solver_solve(solver.get()), TESSERA_BAD_INPUT, phrase);
    ASSERT_OK(tessera_solver_clear(solver.get(), TESSERA_LOADS + TESSERA_FIXED));
    square.fix_outline(solver);
  };
  tessera_solver* own = solver.get();
  expect_refused("`matrices` is null",
                 [&] { tessera_solver_add_elements(own, 1, 1, TESSERA_INT64, &stray, nullptr, nullptr, nullptr); });
  expect_refused("has 10 nodes",
                 [&] { tessera_solver_add_elements(own, 1, 1, TESSERA_INT64, &stray, &one, nullptr, "tet10"); });
  expect_refused("no possible count", [&] { tessera_solver_add_loads(own, -1, TESSERA_INT64, &stray, &one); });
  expect_refused("nan", [&] { tessera_solver_add_loads(own, 1, TESSERA_INT64, &corner, &wrong); });
  expect_refused("no such unknown", [&] { tessera_solver_fix(own, 1, TESSERA_INT64, &corner, 1, &one); });
  expect_refused("loads node 12345", [&] { tessera_solver_add_loads(own, 1, TESSERA_INT64, &stray, &one); });
  expect_refused("fixes node 12345", [&] { tessera_solver_fix(own, 1, TESSERA_INT64, &stray, 0, &one); });
  expect_refused("Clear it",
                 [&] { tessera_solver_add_elements(own, 1, 1, TESSERA_INT64, &corner, &one, nullptr, nullptr); });
  if (size_of() > 1)
    expect_refused("two ranks fix", [&] { tessera_solver_fix(own, 1, TESSERA_INT64, &corner, 0, nullptr); });
  ASSERT_OK(tessera_solver_solve(own));
  square.expect_exact(solver);
  double value = 0;
  EXPECT_FAILS(tessera_solver_get_solution(own, 1, TESSERA_INT64, slips ? &stray : &corner, &value), TESSERA_BAD_INPUT,
               "12345");

  const std::array<double, 2> origin{};
  expect_refused("has no coordinates",
                 [&] { tessera_solver_set_coordinates(own, 1, TESSERA_INT64, &corner, 2, origin.data()); });
  tessera_solver* none = nullptr;
  EXPECT_FAILS(tessera_solver_create(MPI_COMM_WORLD, slips ? 7 : 3, nullptr, &none), TESSERA_BAD_INPUT, "1 to 6");
  EXPECT_FAILS(tessera_solver_create(MPI_COMM_WORLD, 1, slips ? "rtoll=1" : "", &none), TESSERA_BAD_INPUT, "rtol");
  EXPECT_FAILS(tessera_solver_solve(none), TESSERA_BAD_INPUT, "null");
}

}  // namespace
}  // namespace caller
