#include "solvers/multigrid/coarsening.hpp"

#include "solvers/assembly.hpp"

namespace tessera {

AssembledLevel assembled_level(const ElementSystem& system) {
  BlockMatrix<double> part;
  Modes modes;
  system.layout.comm().together([&] {
    part = assemble(system);
    uncouple(part, system.fixed);
    modes =
        rigid_modes(system.points, system.dim, system.layout.owned(), system.width, system.fixed, system.box.centre());
  });
  return {sum_to_owners(std::move(part), system.layout, system.layout), std::move(modes)};
}

std::optional<DistributedMatrix> aggregate_modes(AssembledLevel& level) {
  const Layout& nodes = level.matrix.columns;
  const BlockMatrix<double>& rows = level.matrix.rows;
  // A high threshold coarsens slowly, which is what thin parts need. It is lowered only if the level barely shrinks.
  for (const float threshold : {0.1F, 0.05F, 0.02F, 0.0F}) {
    Graph aggregates;
    nodes.comm().together([&] { aggregates = aggregate(rows, threshold, nodes.first()); });
    Layout layout(nodes.comm(), aggregates.column_count, {});
    if (4 * layout.total() * level.modes.count > 3 * level.total_size()) continue;
    return DistributedMatrix{tentative_prolongator(std::move(aggregates), rows.width, level.modes), std::move(layout)};
  }
  return std::nullopt;
}

Coarsening coarsen(const DistributedMatrix& matrix, DistributedMatrix tentative, const Buffer<double>& inverse,
                   double largest) {
  Coarsening result{.prolongator = product(matrix, tentative)};
  smooth_prolongator(result.prolongator.rows, tentative.rows, inverse, 4 / (3 * largest));
  tentative = {};
  const DistributedMatrix half = product(matrix, result.prolongator);
  result.restriction = transposed(result.prolongator.rows);
  result.matrix = sum_to_owners(product(result.restriction, half.rows), result.prolongator.columns, half.columns);
  return result;
}

}  // namespace tessera
