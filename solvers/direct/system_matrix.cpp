#include "solvers/direct/system_matrix.hpp"

#include <utility>

#include "solvers/matrix/assembly.hpp"
#include "solvers/matrix/links.hpp"

namespace tessera {

SystemMatrix::SystemMatrix(const ElementSystem& system, std::span<const Connectivity> further) : system_(&system) {
  system.layout.comm().together([&] {
    pairs_ = system.matrix ? system.matrix->graph : std::make_shared<const Graph>(pairs_of(system, false, further));
  });
}

DistributedMatrix SystemMatrix::assemble(const Addition& add, bool with_system) {
  const ElementSystem& system = *system_;
  BlockMatrix<double> part;
  system.layout.comm().together([&] {
    part = matrix_on(pairs_, system.width, system.width);
    with_system ? reassemble(system, part) : part.values.zero();
    if (add) add(part);
  });
  patterns_.rewind();
  DistributedMatrix whole = sum_to_owners(std::move(part), system.layout, system.layout, patterns_);
  if (!system.has_links) return whole;
  return galerkin_product(whole, link_matrix(system), patterns_);
}

SystemMatrix::Planned SystemMatrix::assemble_and_plan(const Addition& add, const RootPlan& known) {
  if (system_->has_links || system_->layout.comm().size() > 1) {
    DistributedMatrix matrix = assemble(add);
    RootPlan plan = PendingPlan(*matrix.rows.graph, matrix.columns, system_->width, known).get();
    return {std::move(matrix), std::move(plan)};
  }
  PendingPlan pending(*pairs_, system_->layout, system_->width, known);
  return {assemble(add), pending.get()};
}

}  // namespace tessera
