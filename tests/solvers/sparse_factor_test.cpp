#include "kernels/factor/sparse_factor.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <vector>

#include "solvers/direct/ordering.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/matrix/host_blocks.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/thread_count.hpp"

namespace tessera {
namespace {

TESSERA_ON_EACH_BACKEND(SparseFactors);

using NodePairs = std::vector<std::array<Index, 2>>;

/// The neighbours in a grid whose nodes are numbered from `first`.
NodePairs grid_pairs(Index side, Index layers = 1, Index first = 0) {
  NodePairs pairs;
  for (Index node = 0; node < side * side * layers; ++node) {
    if (node % side + 1 < side) pairs.push_back({first + node, first + node + 1});
    if (node / side % side + 1 < side) pairs.push_back({first + node, first + node + side});
    if (node / side / side + 1 < layers) pairs.push_back({first + node, first + node + side * side});
  }
  return pairs;
}

/// Nodes with random springs between some pairs, and a spring to the ground each, which may be negative.
struct SpringNetwork {
  SpringNetwork(Index nodes, const NodePairs& pairs, int width, double ground)
      : blocks{.height = width, .width = width} {
    const Count area = Count{width} * width;
    std::vector<std::map<Index, std::vector<double>>> rows(nodes);
    const auto block = [&](Index a, Index b) -> auto& { return rows[a].try_emplace(b, area).first->second; };
    for (Index node = 0; node < nodes; ++node) {
      for (Count i = 0; i < width; ++i) block(node, node)[i * (width + 1)] = ground;
    }
    for (const auto& [a, b] : pairs) {
      // Each end has a matrix E, and the energy is |Eₐ uₐ - E_b u_b|².
      const std::array ends{end_matrix(a, width), end_matrix(b, width)};
      const double stiffness = 1 + static_cast<double>(mix(a + b) % 10);
      for (const auto& [row, column] : {std::array{0, 0}, {0, 1}, {1, 0}, {1, 1}}) {
        const DenseMatrix part = transposed(ends.at(row)) * ends.at(column);
        std::vector<double>& values = block(row == 0 ? a : b, column == 0 ? a : b);
        for (Count k = 0; k < area; ++k) values[k] += (row == column ? 1 : -1) * stiffness * part(k / width, k % width);
      }
    }
    for (const auto& row : rows) {
      for (const auto& [column, values] : row) {
        blocks.columns.push_back(column);
        blocks.values.insert(blocks.values.end(), values.begin(), values.end());
      }
      blocks.end_row();
    }
  }

  static DenseMatrix end_matrix(Index node, int width) {
    const std::vector<double> values = random_values(Count{width} * width, node + 1);
    DenseMatrix matrix(width, width);
    for (int k = 0; k < width * width; ++k)
      matrix(k / width, k % width) = values[k] / 8 + (k % (width + 1) == 0 ? 1 : 0);
    return matrix;
  }

  [[nodiscard]] int size() const { return static_cast<int>(blocks.rows()) * blocks.width; }
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    const Count width = blocks.width;
    for (Count row = 0; row < blocks.rows(); ++row) {
      for (Count k = blocks.offsets[row] * width * width; k < blocks.offsets[row + 1] * width * width; ++k)
        visit(row * width + k / width % width, blocks.columns[k / width / width] * width + k % width, blocks.values[k]);
    }
  }
  [[nodiscard]] DenseMatrix dense() const {
    DenseMatrix matrix(size(), size());
    for_each_entry([&](Count row, Count column, double value) { matrix(row, column) = value; });
    return matrix;
  }
  /// For vectors that follow each other.
  [[nodiscard]] std::vector<double> times(const std::vector<double>& x) const {
    std::vector<double> y(x.size());
    for (Count first = 0; first < std::ssize(x); first += size())
      for_each_entry([&](Count row, Count column, double value) { y[first + row] += value * x[first + column]; });
    return y;
  }
  [[nodiscard]] std::shared_ptr<const FactorPlan> plan() const {
    return plan_factor({blocks.offsets, blocks.columns}, blocks.width);
  }
  [[nodiscard]] BlockMatrix<double> on(Device device) const { return upload(device, blocks, blocks.rows()); }

  HostBlocks blocks;
};

std::vector<double> solved_by(SparseFactor& factor, Device device, const std::vector<double>& b) {
  Buffer<double> x(device, b);
  factor.solve(x.data(), x.data(), static_cast<int>(x.size() / factor.plan().unknowns()));
  return x.download();
}

/// By LAPACK's eigenvectors of the dense matrix.
std::vector<double> dense_solution(const Spectrum& spectrum, const std::vector<double>& b) {
  std::vector<double> x(b.size());
  for (Count k = 0; k < std::ssize(b); ++k) {
    double share = 0;
    for (Count i = 0; i < std::ssize(b); ++i) share += spectrum.vectors(k, i) * b[i];
    for (Count i = 0; i < std::ssize(b); ++i) x[i] += share / spectrum.values[k] * spectrum.vectors(k, i);
  }
  return x;
}

TEST_P(SparseFactors, GiveTheDenseSolutionAndInertiaForEachWidth) {
  for (int width = 1; width <= 6; ++width) {
    const Index side = width == 1 ? 11 : 5, nodes = side * side * 3;
    SparseFactor factor(device(), SpringNetwork(nodes, grid_pairs(side, 3), width, 0).plan());
    for (const double ground : {0.01, -1.7, -23.3, -1000.0}) {  // one factor takes them all in turn
      const SpringNetwork network(nodes, grid_pairs(side, 3), width, ground);
      const Spectrum spectrum = spectrum_of(Communicator(), network.dense());
      const Pivots pivots = factor.factor(network.on(device()), PivotRule::indefinite);
      EXPECT_EQ(pivots.zero, 0);
      EXPECT_EQ(pivots.negative, std::ranges::count_if(spectrum.values, [](double value) { return value < 0; }));
      EXPECT_EQ(pivots.negative > 0, ground < 0);
      const std::vector<double> b = random_values(network.size());
      EXPECT_LT(relative_difference(solved_by(factor, device(), b), dense_solution(spectrum, b)),
                ground > 0 ? 1e-11 : 1e-8)
          << "width " << width << ", ground " << ground;
    }
  }
}

// A cut here has over 512 unknowns, so it is a chain of fronts.
TEST_P(SparseFactors, SolveManySidesWithWideFronts) {
  for (const auto& [width, side] : {std::pair(5, 12), std::pair(3, 15)}) {
    for (const double ground : {0.01, -0.9}) {
      const SpringNetwork network(side * side * side, grid_pairs(side, side), width, ground);
      for (int bytes = widest_vector_bytes(); bytes >= (device().is_cuda() ? widest_vector_bytes() : 16); bytes /= 2) {
        SparseFactor factor(device(), network.plan(), bytes);
        EXPECT_EQ(factor.factor(network.on(device()), PivotRule::indefinite).negative > 0, ground < 0);
        for (const int sides : {1, 3, 10}) {
          const std::vector<double> x = random_values(Count{sides} * network.size());
          EXPECT_LT(relative_difference(solved_by(factor, device(), network.times(x)), x), ground > 0 ? 1e-11 : 1e-8);
        }
      }
    }
  }
}

TEST_P(SparseFactors, LeaveOutOnePivotForEachFreeMotion) {
  // Two grids and 212 loose nodes, none of them held.
  NodePairs pairs = grid_pairs(12);
  for (const auto& pair : grid_pairs(12, 1, 200)) pairs.push_back(pair);
  const SpringNetwork network(500, pairs, 3, 0);
  SparseFactor factor(device(), network.plan());
  for (const PivotRule rule : {PivotRule::definite, PivotRule::semidefinite, PivotRule::indefinite}) {
    const Pivots pivots = factor.factor(network.on(device()), rule);
    EXPECT_EQ(pivots.zero, 3 * (2 + 212));
    EXPECT_EQ(pivots.negative, 0);
    const std::vector<double> b = network.times(random_values(network.size()));
    EXPECT_LT(relative_difference(network.times(solved_by(factor, device(), b)), b), 1e-12);
  }
}

TEST_P(SparseFactors, NameTheUnknownThatNothingHolds) {
  SpringNetwork network(100, grid_pairs(10), 3, 1);
  const Count loose = 3 * 37 + 1;
  Count place = 0;
  std::vector<double> values = network.blocks.values;
  network.for_each_entry(
      [&](Count row, Count column, double value) { values[place++] = row == loose || column == loose ? 0 : value; });
  network.blocks.values = values;
  SparseFactor factor(device(), network.plan());
  EXPECT_EQ(factor.factor(network.on(device()), PivotRule::definite).zero, 1);
  EXPECT_EQ(factor.weakest_pivot().unknown, loose);
  EXPECT_EQ(factor.weakest_pivot().share, 0);
}

TEST_P(SparseFactors, UncoupleHeldUnknowns) {
  const SpringNetwork network(100, grid_pairs(10), 2, 0);
  std::vector<std::uint8_t> held(network.size());
  std::vector<double> x = random_values(network.size());
  for (const int unknown : {0, 1, 31, 150}) x[unknown] = 0, held[unknown] = 1;
  std::vector<double> b = network.times(x);
  for (int unknown = 0; unknown < network.size(); ++unknown) {
    if (held[unknown] != 0) x[unknown] = b[unknown];
  }
  SparseFactor factor(device(), network.plan());
  const Buffer<std::uint8_t> flags(device(), held);
  EXPECT_EQ(factor.factor(network.on(device()), PivotRule::definite, flags.data()).zero, 0);
  EXPECT_LT(relative_difference(solved_by(factor, device(), b), x), 1e-12);
}

TEST_P(SparseFactors, TakeOneNodeAndNone) {
  const SpringNetwork network(1, {}, 2, 4);
  SparseFactor factor(device(), network.plan());
  factor.factor(network.on(device()), PivotRule::definite);
  EXPECT_EQ(solved_by(factor, device(), {2, 8}), (std::vector{0.5, 2.0}));
  const SpringNetwork nothing(0, {}, 3, 1);
  EXPECT_EQ(SparseFactor(device(), nothing.plan()).factor(nothing.on(device()), PivotRule::definite).zero, 0);
}

TEST(SparseFactor, HasTheSameBitsOnAnyThreads) {
  const SpringNetwork network(18 * 18 * 18, grid_pairs(18, 18), 3, 0.01);
  const auto solution = [&] {
    SparseFactor factor(Device(), network.plan());
    factor.factor(network.on(Device()), PivotRule::definite);
    return solved_by(factor, Device(), random_values(Count{9} * network.size()));
  };
  const std::vector<double> alone = on_threads(1, solution);
  for (const int threads : {2, 5}) EXPECT_TRUE(on_threads(threads, solution) == alone);
}

// George (1973) fills in 31/4 n log₂ k entries on a grid of k by k nodes with diagonal neighbours. This one has none.
TEST(SparseFactor, FillsInNoMoreThanNestedDissectionShould) {
  constexpr Index side = 128, hub = side * side;
  NodePairs pairs = grid_pairs(side);
  const FactorSize of_grid = SpringNetwork(hub + 1, pairs, 3, 1).plan()->size;
  EXPECT_LT(of_grid.entries, 9 * 0.6 * 7.75 * hub * 7);
  for (Index node = 0; node < hub; node += 7) pairs.push_back({node, hub});
  EXPECT_LT(SpringNetwork(hub + 1, pairs, 3, 1).plan()->size.operations, 1.3 * of_grid.operations);
}

TEST(SparseFactor, LeavesTheProcesssRandomNumbersAlone) {
  const auto next_after = [](bool orders) {
    srandom(5);
    if (orders) static_cast<void>(SpringNetwork(2500, grid_pairs(50), 1, 1).plan());
    return random();
  };
  EXPECT_EQ(next_after(true), next_after(false));
}

}  // namespace
}  // namespace tessera
