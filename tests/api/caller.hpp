// A small finite-element code of its own, as a caller of the library would have.
#pragma once

#include <gmock/gmock.h>
#include <tessera/tessera.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#define ASSERT_OK(call) ASSERT_EQ((call), TESSERA_OK) << tessera_last_error()
#define EXPECT_FAILS(call, status, phrase) \
  EXPECT_EQ((call), (status));             \
  EXPECT_THAT(tessera_last_error(), testing::HasSubstr(phrase))

namespace caller {

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

using Solver = std::unique_ptr<tessera_solver, void (*)(tessera_solver*)>;

/// With no GPU the CUDA tests skip, or fail if TESSERA_REQUIRE_GPU=1.
class OnEachBackend : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    tessera_solver* solver = nullptr;
    const tessera_status status = tessera_solver_create(MPI_COMM_WORLD, 1, options().c_str(), &solver);
    tessera_solver_destroy(solver);
    if (status == TESSERA_OK) return;
    const char* required = std::getenv("TESSERA_REQUIRE_GPU");
    ASSERT_TRUE(status == TESSERA_OUT_OF_RESOURCE && (required == nullptr || std::string(required) != "1"))
        << tessera_last_error();
    GTEST_SKIP() << tessera_last_error();
  }

  static std::string options(const std::string& more = "") { return std::string("backend=") + GetParam() + " " + more; }

  static Solver create(int width, const std::string& more = "", MPI_Comm comm = MPI_COMM_WORLD) {
    tessera_solver* solver = nullptr;
    EXPECT_EQ(tessera_solver_create(comm, width, options("rtol=1e-11 coarse_size=100 " + more).c_str(), &solver),
              TESSERA_OK)
        << tessera_last_error();
    return {solver, tessera_solver_destroy};
  }
};

#define CALLER_ON_EACH_BACKEND(Suite)                                               \
  struct Suite : OnEachBackend {}; /* NOLINT(bugprone-macro-parentheses): a name */ \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), [](const auto& test) { return test.param; })

inline tessera_report report_of(const Solver& solver) {
  tessera_report report{};
  EXPECT_EQ(tessera_solver_get_report(solver.get(), &report), TESSERA_OK);
  return report;
}

/// -div(C grad u) + wind ∂u/∂x - shift u on the unit square, in quad4 or quad9 cells. C couples the `width` unknowns.
/// Each rank has a run of the cells. The loads are those for which a linear field is the exact solution.
struct Square {
  int side = 24, order = 1, width = 1;
  double conductivity = 1, wind = 0, shift = 0;
  MPI_Comm comm = MPI_COMM_WORLD;

  [[nodiscard]] int across() const { return side * order + 1; }
  [[nodiscard]] int nodes_each() const { return (order + 1) * (order + 1); }
  [[nodiscard]] std::array<double, 2> position(int node) const {
    const int row = node / across();
    return {node % across() / (across() - 1.0), row / (across() - 1.0)};
  }
  [[nodiscard]] bool is_outer(int node) const {
    const auto [x, y] = position(node);
    return x == 0 || x == 1 || y == 0 || y == 1;
  }
  [[nodiscard]] double exact(int node, int unknown) const {
    return 1 + unknown + 2 * position(node)[0] - unknown * position(node)[1];
  }
  /// With gaps, negative and beyond 32 bits.
  [[nodiscard]] static std::int64_t number(int node) { return (node - 100) * (std::int64_t{1} << 26); }

  /// Where node a of a cell lies in it, in VTK's order.
  [[nodiscard]] std::array<int, 2> offset(int a) const {
    constexpr std::array<std::array<int, 2>, 9> places{
        {{0, 0}, {2, 0}, {2, 2}, {0, 2}, {1, 0}, {2, 1}, {1, 2}, {0, 1}, {1, 1}}};
    return {places.at(a)[0] * order / 2, places.at(a)[1] * order / 2};
  }

  /// Of this rank's cells, one after another.
  [[nodiscard]] std::vector<int> nodes() const {
    std::vector<int> all;
    for (int cell = side * side * rank_in(comm) / size_of(comm);
         cell < side * side * (rank_in(comm) + 1) / size_of(comm); ++cell) {
      for (int a = 0; a < nodes_each(); ++a)
        all.push_back((cell / side * order + offset(a)[1]) * across() + cell % side * order + offset(a)[0]);
    }
    return all;
  }

  [[nodiscard]] double mass(int i, int j) const {
    constexpr std::array<std::array<double, 3>, 3> quadratic{{{4, 2, -1}, {2, 16, 2}, {-1, 2, 4}}};
    return (order == 1 ? (i == j ? 2 : 1) / 6.0 : quadratic.at(i).at(j) / 30) / side;
  }
  [[nodiscard]] double stiffness(int i, int j) const {
    constexpr std::array<std::array<double, 3>, 3> quadratic{{{7, -8, 1}, {-8, 16, -8}, {1, -8, 7}}};
    return (order == 1 ? (i == j ? 1 : -1) : quadratic.at(i).at(j) / 3) * side;
  }

  /// Column-major. The wind is for quad4 alone.
  [[nodiscard]] std::vector<double> matrix() const {
    std::vector<double> k;
    for (int column = 0; column < nodes_each() * width; ++column) {
      for (int row = 0; row < nodes_each() * width; ++row) {
        const auto [i, j] = offset(row / width);
        const auto [m, n] = offset(column / width);
        const bool is_same = row % width == column % width;
        const double diffusion = stiffness(i, m) * mass(j, n) + mass(i, m) * stiffness(j, n);
        k.push_back(conductivity * (is_same ? 1 : 0.1) * diffusion +
                    (is_same ? (wind * (m - 0.5) - shift * mass(i, m)) * mass(j, n) : 0));
      }
    }
    return k;
  }

  /// ∫ N (wind ∂u/∂x - shift u) on the cell with these nodes.
  [[nodiscard]] std::vector<double> load(const int* cell) const {
    std::vector<double> f(static_cast<std::size_t>(nodes_each()) * width);
    for (int row = 0; row < nodes_each() * width; ++row) {
      for (int b = 0; b < nodes_each(); ++b) {
        f[row] += mass(offset(row / width)[0], offset(b)[0]) * mass(offset(row / width)[1], offset(b)[1]) *
                  (2 * wind - shift * exact(cell[b], row % width));
      }
    }
    return f;
  }

  /// One call for each element.
  void add_elements(const Solver& solver, const char* cell_type = nullptr) const {
    const std::vector<int> all = nodes();
    const std::vector<double> k = matrix();
    for (std::size_t first = 0; first < all.size(); first += nodes_each()) {
      std::vector<std::int64_t> numbers(nodes_each());
      for (int a = 0; a < nodes_each(); ++a) numbers[a] = number(all[first + a]);
      ASSERT_OK(tessera_solver_add_elements(solver.get(), 1, nodes_each(), TESSERA_INT64, numbers.data(), k.data(),
                                            load(&all[first]).data(), cell_type));
    }
  }

  void fix_outline(const Solver& solver, double factor = 1) const {
    for (const int node : nodes()) {
      for (int unknown = 0; is_outer(node) && unknown < width; ++unknown) {
        const std::int64_t own = number(node);
        const double value = factor * exact(node, unknown);
        ASSERT_OK(tessera_solver_fix(solver.get(), 1, TESSERA_INT64, &own, unknown, &value));
      }
    }
  }

  /// At the nodes of this rank's cells, which go by `name`.
  void expect_exact(const Solver& solver, double factor = 1, std::int64_t (*name)(int) = number) const {
    const std::vector<int> all = nodes();
    std::vector<std::int64_t> numbers(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) numbers[i] = name(all[i]);
    std::vector<double> u(all.size() * width);
    ASSERT_OK(tessera_solver_get_solution(solver.get(), std::ssize(all), TESSERA_INT64, numbers.data(), u.data()));
    double error = 0;
    for (int i = 0; i < std::ssize(u); ++i) error += std::abs(u[i] - factor * exact(all[i / width], i % width));
    EXPECT_LE(error, 1e-8 * static_cast<double>(u.size()));
  }
};

}  // namespace caller
