// A model from mesh arrays: a 4 by 1 plate in plane stress, pulled at one end.
//
//   mpirun -n 2 tessera-example-model
//
// Under a stress s, the displacement is (s x / E, -nu s y / E), and the support's reaction is -s times the area.
#include <array>
#include <cmath>
#include <cstdio>
#include <tessera/tessera.hpp>

namespace {

constexpr int columns = 40, rows = 10;
constexpr double side = 0.1, stress = 100, young = 200e3, poisson = 0.25;

int node(int i, int j) { return 1 + i + j * (columns + 1); }

/// Each rank gives some of the cells, and their nodes.
void add_mesh(tessera::Simulation& plate, int rank, int ranks) {
  for (int j = rank; j < rows; j += ranks) {
    for (int i = 0; i < columns; ++i) {
      const std::array cell{node(i, j), node(i + 1, j), node(i + 1, j + 1), node(i, j + 1)};
      const double left = i * side, right = (i + 1) * side, low = j * side, high = (j + 1) * side;
      plate.add_nodes(cell, 2, std::array{left, low, right, low, right, high, left, high});
      plate.add_cells("quad4", cell);
    }
    plate.add_cells("line2", std::array{node(0, j), node(0, j + 1)}, "support");
    plate.add_cells("line2", std::array{node(columns, j), node(columns, j + 1)}, "end");
  }
}

bool pull_plate(int rank, int ranks) {
  tessera::Simulation plate(MPI_COMM_WORLD, "rtol=1e-10");
  add_mesh(plate, rank, ranks);
  plate.add("analysis", "physics = 'elasticity', plane = 'stress'");
  plate.add("material", "young = " + std::to_string(young) + ", poisson = " + std::to_string(poisson));
  plate.add("boundary", "group = 'support', ux = 0");
  plate.add("boundary", "where = 'y < 1e-9', uy = 0");
  plate.add("boundary", "group = 'end', traction = [" + std::to_string(stress) + ", 0]");
  plate.solve();

  const auto corner = plate.field("displacement", 3, std::array{node(columns, rows)});
  const double reaction = plate.value("support", "reaction", 3)[0];
  if (rank == 0) std::printf("The corner moves by (%g, %g), and the reaction is %g\n", corner[0], corner[1], reaction);
  const auto is_near = [](double value, double exact) { return std::abs(value / exact - 1) < 1e-7; };
  return is_near(corner[0], 4 * stress / young) && is_near(corner[1], -poisson * stress / young) &&
         is_near(reaction, -stress);
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool is_right = false;
  try {
    is_right = pull_plate(rank, ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
