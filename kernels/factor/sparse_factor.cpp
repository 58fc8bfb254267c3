#include "kernels/factor/sparse_factor.hpp"

#include <algorithm>
#include <utility>

#include "kernels/device/for_each.hpp"
#include "kernels/device/team.hpp"
#include "kernels/factor/cpu_fronts.hpp"

namespace tessera {
namespace {

/// Where a node starts in the panel of a front that has it.
TESSERA_HOST_DEVICE int row_in(const FactorView& factor, const Front& front, Index place) {
  if (Count{place - front.first_node} * factor.width < front.own) return (place - front.first_node) * factor.width;
  const Index* boundary = factor.boundary + front.boundary;
  int found = 0;
  for (int left = front.outer / factor.width; left > 1; left -= left / 2)
    found += boundary[found + left / 2] <= place ? left / 2 : 0;
  return front.outer_row() + found * factor.width;
}

/// An item is a contribution.
struct FindTargetRows {
  FactorView factor;
  Team team;
  int* rows;

  TESSERA_HOST_DEVICE void operator()(Count index) const {
    const Contribution part = factor.contributions[team.item(index)];
    const Front source = factor.fronts[part.source], target = factor.fronts[part.target];
    for (int k = part.first + team.member(index); k < source.outer / factor.width; k += team.size())
      rows[part.rows + k] = row_in(factor, target, factor.boundary[source.boundary + k]);
  }
};

/// Copies a matrix's lower triangle into the panels. An item is a node, whose rows serve as its columns.
struct FillPanels {
  FactorView factor;
  Team team;
  GraphView graph;
  const double* values;
  const Index *places, *front_of;
  const std::uint8_t* held;

  [[nodiscard]] TESSERA_HOST_DEVICE bool is_held(Count node, int component) const {
    return held != nullptr && held[node * factor.width + component] != 0;
  }

  TESSERA_HOST_DEVICE void operator()(Count index) const {
    const Count node = team.item(index);
    const Index place = places[node];
    const Front front = factor.fronts[front_of[place]];
    const int width = factor.width, column = (place - front.first_node) * width;
    for (Count k = graph.offsets[node] + team.member(index); k < graph.offsets[node + 1]; k += team.size()) {
      const Index other = graph.columns[k];
      if (places[other] < place) continue;
      const int row = row_in(factor, front, places[other]);
      for (int j = 0; j < width; ++j) {
        for (int i = other == node ? j : 0; i < width; ++i) {
          if (!is_held(node, j) && !is_held(other, i))
            factor.column(front, column + j)[row + i] = values[(k * width + j) * width + i];
        }
      }
    }
    for (int j = 0; team.member(index) == 0 && j < width; ++j) {
      if (is_held(node, j)) factor.column(front, column + j)[column + j] = 1;
    }
  }
};

/// An item is an unknown, in the order of elimination.
struct KeepDiagonal {
  FactorView factor;
  const Index* front_of;

  TESSERA_HOST_DEVICE void operator()(Count unknown) const {
    const Front front = factor.fronts[front_of[unknown / factor.width]];
    const auto column = static_cast<int>(unknown - factor.first_unknown(front));
    factor.pivot_shares[unknown] = std::abs(factor.column(front, column)[column]);
  }
};

struct NegativeTerm {
  const std::int8_t* signs;
  TESSERA_HOST_DEVICE double operator()(Count i) const { return signs[i] < 0 ? 1 : 0; }
};

struct SmallTerm {
  const double* shares;
  double most;
  TESSERA_HOST_DEVICE double operator()(Count i) const { return shares[i] <= most ? 1 : 0; }
};

void eliminate(Device device, const FactorView& factor, const FactorPlan& plan, int vector_bytes) {
  TESSERA_RETURN_IF_CUDA(device, eliminate_fronts(device, factor, plan));
  cpu::eliminate_fronts(factor, plan, vector_bytes);
}

}  // namespace

SparseFactor::SparseFactor(Device device, std::shared_ptr<const FactorPlan> plan, int vector_bytes)
    : device_(device),
      vector_bytes_(vector_bytes),
      plan_(std::move(plan)),
      panels_(device, plan_->fronts.back().panel),
      pivot_shares_(device, plan_->unknowns()),
      signs_(device, plan_->unknowns()),
      target_rows_(device, plan_->target_rows),
      places_(device, plan_->places),
      front_of_(device, plan_->front_of),
      boundary_(device, plan_->boundary),
      contribution_of_(device, plan_->contribution_of),
      fronts_(device, plan_->fronts),
      contributions_(device, plan_->contributions),
      view_{.width = plan_->width,
            .fronts = fronts_.data(),
            .boundary = boundary_.data(),
            .contribution_of = contribution_of_.data(),
            .contributions = contributions_.data(),
            .target_rows = target_rows_.data(),
            .panels = panels_.data(),
            .signs = signs_.data(),
            .pivot_shares = pivot_shares_.data(),
            .rule = PivotRule::definite},
      solves_(device, *plan_) {
  const Team team(device, 32, 1);
  for_each(device, team.indices_for(std::ssize(plan_->contributions)),
           FindTargetRows{view_, team, target_rows_.data()});
}

Pivots SparseFactor::factor(const BlockMatrix<double>& matrix, PivotRule rule, const std::uint8_t* held) {
  view_.rule = rule;
  panels_.zero();
  const GraphView graph = matrix.graph->view();
  const Team team(device_, matrix.graph->entries() / std::max<Count>(graph.rows, 1), 2);
  for_each(device_, team.indices_for(graph.rows),
           FillPanels{view_, team, graph, matrix.values.data(), places_.data(), front_of_.data(), held});
  for_each(device_, signs_.size(), KeepDiagonal{view_, front_of_.data()});
  eliminate(device_, view_, *plan_, vector_bytes_);
  const auto count = [&](const auto& term) { return static_cast<Count>(sum_over(device_, signs_.size(), term)); };
  return {.negative = count(NegativeTerm{signs_.data()}),
          .zero = count(SmallTerm{pivot_shares_.data(), 0}),
          .weak = count(SmallTerm{pivot_shares_.data(), 1e-9})};
}

WeakestPivot SparseFactor::weakest_pivot() const {
  const std::vector<double> shares = pivot_shares_.download();
  if (shares.empty()) return {};
  const Count weakest = std::ranges::min_element(shares) - shares.begin(), width = plan_->width;
  const Count node = std::ranges::find(plan_->places, weakest / width) - plan_->places.begin();
  return {node * width + weakest % width, shares[weakest]};
}

}  // namespace tessera
