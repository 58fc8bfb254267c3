#include "solvers/memory_estimate.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/quadrature.hpp"

namespace tessera {
namespace {

/// A cell's share of the matrix blocks in a large mesh: each pair of nodes is split among the cells that have it.
double blocks_per_cell(CellType type) {
  const ReferenceCell& cell = reference_cell(type);
  const std::array<double, 3> cells_around{cell.dim == 2 ? 5.0 : (cell.is_simplex() ? 24.0 : 8.0),
                                           cell.dim == 2 ? 2.0 : (cell.is_simplex() ? 5.0 : 4.0), 2.0};
  double blocks = 0;
  for (const Corners a : cell.supports) {
    for (const Corners b : cell.supports) {
      const auto holder = std::ranges::find_if(cell.entities, [&](const Entity& entity) {
        return ((a | b) & ~entity.corners) == 0 && (entity.dim > 0 || std::has_single_bit(entity.corners));
      });
      blocks += holder == cell.entities.end() ? 1 : 1 / cells_around[holder->dim];
    }
  }
  return blocks;
}

}  // namespace

MemoryEstimate estimate_memory(const Mesh& mesh, int width, Backend backend) {
  double connectivity = 0, points = 0, linear_entries = 0;
  for (const CellBlock& block : mesh.blocks) {
    const ReferenceCell& cell = block.reference();
    const auto cells = static_cast<double>(mesh.comm.sum(block.size()));
    const auto rule = quadrature(cell.shape, stiffness_degree(block.type, false, false));
    connectivity += cells * cell.node_count;
    points += cells * (block.type == CellType::tet10 ? 1 : static_cast<double>(rule.weights.size()));
    linear_entries += cells * width * width * blocks_per_cell(linear_type(cell.shape));
  }
  // The factors count the arrays that each item takes part in. The device's peak is in the first Galerkin product, or
  // else in the solve.
  const auto nodes = static_cast<double>(mesh.layout.total()), unknowns = nodes * width;
  const double on_host = 90e6 * mesh.comm.size() + 130 * nodes + 60 * unknowns + 8 * connectivity;
  const double throughout = 24 * nodes + 50 * unknowns + 14 * connectivity + 72 * points;
  const double on_device =
      throughout + std::max(34 * linear_entries, 110 * unknowns + 36 * points + 12 * linear_entries);
  return backend == Backend::cuda ? MemoryEstimate{on_host, on_device} : MemoryEstimate{on_host + 0.8 * on_device, 0};
}

bool factorisation_fits(const ElementSystem& system) {
  const Communicator& comm = system.layout.comm();
  const double machine = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double available = comm.size() * comm.min(machine / node_placement(comm).size);
  // Nested dissection fills in n^(4/3) entries of a solid, and about n of a plane.
  const auto unknowns = static_cast<double>(system.total_size());
  const bool is_solid = system.dim != 2;
  return (3000 + (is_solid ? 220 * std::cbrt(unknowns) : 0)) * unknowns < available / 2;
}

}  // namespace tessera
