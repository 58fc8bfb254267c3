// Newton's method on one connectivity: (k(T) T')' = 0 along a rod, with k = 1 + T, T(0) = 0 and T(1) = 1.
//
//   mpirun -n 2 tessera-example-newton
//
// T + T^2 / 2 is linear in x, so T = sqrt(1 + 3 x) - 1, which linear elements give exactly at the nodes.
// The tangent is unsymmetric. Each step brings new values, and Tessera numbers the nodes only once.
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <tessera/tessera.hpp>
#include <vector>

namespace {

constexpr int elements = 200, steps = 5;

/// The flux through an element is n (T_b - T_a) k((T_a + T_b) / 2).
void add_tangent(tessera::Solver& solver, const std::vector<int>& nodes, const std::vector<double>& temperature) {
  for (std::size_t a = 0; a + 1 < nodes.size(); ++a) {
    const double t_a = temperature[a], t_b = temperature[a + 1];
    const double flux = elements * (t_b - t_a) * (1 + (t_a + t_b) / 2);
    const double k_a = elements * (1 + t_a), k_b = elements * (1 + t_b);
    solver.add_elements(2, std::array{nodes[a], nodes[a + 1]}, std::array{k_a, -k_a, -k_b, k_b},
                        std::array{flux, -flux});
  }
}

bool heat_rod(int rank, int ranks) {
  const int first = rank * elements / ranks, last = (rank + 1) * elements / ranks;
  std::vector<int> nodes(last - first + 1);
  std::iota(nodes.begin(), nodes.end(), first);
  const auto position = [&](std::size_t a) { return static_cast<double>(nodes[a]) / elements; };
  std::vector<double> temperature(nodes.size());
  for (std::size_t a = 0; a < nodes.size(); ++a) temperature[a] = position(a);

  tessera::Solver solver(MPI_COMM_WORLD, 1);
  solver.fix(std::array{0, elements}, 0);
  tessera_report report{};
  for (int step = 0; step < steps; ++step) {
    solver.clear(TESSERA_MATRIX + TESSERA_LOADS);
    add_tangent(solver, nodes, temperature);
    report = solver.solve();
    const std::vector<double> change = solver.solution(nodes);
    for (std::size_t a = 0; a < nodes.size(); ++a) temperature[a] += change[a];
  }

  int wrong = 0;
  for (std::size_t a = 0; a < nodes.size(); ++a)
    wrong += std::abs(temperature[a] + 1 - std::sqrt(1 + 3 * position(a))) < 1e-10 ? 0 : 1;
  std::printf("Rank %d: %d wrong nodes after %d steps and %d numbering\n", rank, wrong, steps, report.numberings);
  return wrong == 0 && report.numberings == 1 && report.unsymmetric != 0;
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool is_right = false;
  try {
    is_right = heat_rod(rank, ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
