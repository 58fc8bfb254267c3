#include "solvers/memory_estimate.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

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
  double connectivity = 0, quadratic_entries = 0, linear_entries = 0;
  for (const CellBlock& block : mesh.blocks) {
    const auto cells = static_cast<double>(mesh.comm.sum(block.size()));
    connectivity += cells * block.reference().node_count;
    linear_entries += cells * width * width * blocks_per_cell(linear_type(block.reference().shape));
    if (block.reference().order == 2) quadratic_entries += cells * width * width * blocks_per_cell(block.type);
  }
  // The factors count the arrays that each item takes part in. PETSc's aggregation holds the linear matrix several
  // times.
  const auto unknowns = static_cast<double>(mesh.layout.total() * width);
  const double at_start = 90e6 * mesh.comm.size();
  const double on_host = at_start + 100 * unknowns + 16 * connectivity + 50 * linear_entries;
  const double on_device = 220 * unknowns + 6 * connectivity + 20 * linear_entries;
  if (backend == Backend::cuda) return {on_host, on_device};
  return {on_host + on_device + (8 + 4.0 / (width * width)) * quadratic_entries, 0};
}

bool factorisation_fits(const ElementSystem& system) {
  const Communicator& comm = system.layout.comm();
  const double machine = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double available = comm.size() * comm.min(machine / node_placement(comm).size);
  // Nested dissection fills in n^(4/3) entries of a solid, and about n of a plane.
  const auto unknowns = static_cast<double>(system.total_size());
  const bool is_solid = reference_cell(system.blocks.front().type).dim == 3;
  return (3000 + (is_solid ? 220 * std::cbrt(unknowns) : 0)) * unknowns < available / 2;
}

}  // namespace tessera
