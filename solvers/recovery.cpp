#include "solvers/recovery.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mesh/router.hpp"
#include "solvers/set_geometry.hpp"

namespace tessera {
namespace {

/// [corner][point]: the least-squares fit by the corner functions; a constant if there are too few points for them.
DenseMatrix corner_fit(CellType type, int degree) {
  const Basis tables(linear_type(reference_cell(type).shape), degree);
  const BasisView& corners = tables.view();
  DenseMatrix values(corners.points, corners.nodes), weighted(corners.nodes, corners.points);
  for (int q = 0; q < corners.points; ++q) {
    for (int a = 0; a < corners.nodes; ++a) {
      values(q, a) = corners.value(q, a);
      weighted(a, q) = corners.points < corners.nodes ? 1.0 / corners.points : corners.weights[q] * values(q, a);
    }
  }
  return corners.points < corners.nodes ? weighted : inverse(weighted * values) * weighted;
}

/// A matrix without its zeros.
class SparseRows {
 public:
  explicit SparseRows(const DenseMatrix& matrix) : rows_(matrix.rows()) {
    for (int i = 0; i < matrix.rows(); ++i) {
      for (int j = 0; j < matrix.columns(); ++j) {
        if (matrix(i, j) != 0) rows_[i].emplace_back(j, matrix(i, j));
      }
    }
  }

  [[nodiscard]] Tensor row_times(std::size_t row, const std::vector<Tensor>& values) const {
    Tensor sum{};
    for (const auto& [column, weight] : rows_[row]) sum += weight * values[column];
    return sum;
  }

 private:
  std::vector<std::vector<std::pair<int, double>>> rows_;
};

template <class Law>
Tensor reported(const typename Law::Strain& stress, double thermal, const Formulation& formulation) {
  Tensor result{};
  std::ranges::copy(stress, result.begin());
  if (formulation.physics == Physics::heat) return Tensor{} - result;  // heat flows down the gradient
  for (int i = 0; i < 3; ++i) result[i] -= thermal;
  if (formulation.space == Space::plane_stress) result[2] = 0;
  return result;
}

/// One thread's values at the points of one cell after another.
template <class Law>
class PointValues {
 public:
  PointValues(const Body& body, const SetGeometry& geometry, const CellLoads& loads, const std::vector<double>& u)
      : body_(&body),
        geometry_(&geometry),
        loads_(&loads),
        u_(u.data()),
        at_(geometry.basis().points),
        values_(at_.size()) {}

  const std::vector<Tensor>& sample(const CellBlock& block, Index cell) {
    const BasisView& basis = geometry_->basis();
    const auto nodes = block.nodes_of(cell);
    geometry_->evaluate(nodes, at_);
    const MaterialConstants& constants = body_->constants[body_->material_of(block, cell)];
    const auto unknown = [&](int a, int c) { return u_[Count{nodes[a]} * Law::width + c]; };
    for (int q = 0; q < basis.points; ++q) {
      const auto stress = Law::stress(constants, strain_at<Law>(basis, q, at_[q], unknown));
      values_[q] = reported<Law>(stress, loads_->thermal_stress(block, cell, basis, q), body_->formulation);
    }
    return values_;
  }

  /// Over the cell last sampled.
  [[nodiscard]] Tensor mean() const {
    Tensor integral{};
    double volume = 0;
    for (std::size_t q = 0; q < at_.size(); ++q) {
      integral += at_[q].weight * values_[q];
      volume += at_[q].weight;
    }
    return 1 / volume * integral;
  }

 private:
  const Body* body_;
  const SetGeometry* geometry_;
  const CellLoads* loads_;
  const double* u_;
  std::vector<PointGeometry<Law::dim>> at_;
  std::vector<Tensor> values_;
};

}  // namespace

double von_mises(const Tensor& s) {
  const Point differences{s[0] - s[1], s[1] - s[2], s[2] - s[0]}, shears{s[3], s[4], s[5]};
  return std::sqrt(dot(differences, differences) / 2 + 3 * dot(shears, shears));
}

Recovery::Recovery(const Body& body, const CellLoads& loads, const std::vector<double>& u) : body_(&body) {
  body.mesh.comm.together([&] {
    firsts_.resize(body.mesh.points.size());
    parallel_for(std::ssize(firsts_), [&](Count node) { firsts_[node] = {}; });
    if (body.constants.size() > 1) cell_means_.resize(body.mesh.cell_count());
    const NodeShares shares(body.mesh, loads.thermal_threads());
    with_law(body.formulation, [&]<class Law>(Law) {
      for (const CellSet& set : body.sets) add_cells<Law>(set, shares, loads, u);
    });
  });
  sum_over_ranks();
  for (const std::span<Entry> entries : {std::span(firsts_), std::span(others_)}) {
    parallel_for(std::ssize(entries), [&](Count e) { entries[e].sum = 1.0 / entries[e].count * entries[e].sum; });
  }
}

void Recovery::add_value(Index node, Index material, const Tensor& value, LaterEntries& later) {
  Entry& first = firsts_[node];
  if (first.material < 0) first.material = material;
  Entry& target = first.material == material ? first : later[node * std::ssize(body_->constants) + material];
  target.sum += value;
  ++target.count;
}

template <class Law>
void Recovery::add_cells(const CellSet& set, const NodeShares& shares, const CellLoads& loads,
                         const std::vector<double>& u) {
  const Mesh& mesh = body_->mesh;
  const CellBlock& block = mesh.blocks[set.block];
  const SetGeometry geometry(*body_, set, set.degree);
  const SparseRows to_corners(corner_fit(block.type, set.degree)), to_nodes(corner_interpolation(block.type));
  Count first_cell = 0;
  for (Index b = 0; b < set.block; ++b) first_cell += mesh.blocks[b].size();

  std::vector<LaterEntries> later(shares.size());
  shares.for_each([&](const NodeShare& share) {
    PointValues<Law> values(*body_, geometry, loads, u);
    std::vector<Tensor> at_corners(block.reference().corner_count);
    shares.visit_cells(share, set.block, set.cells, [&](Index cell, std::span<const Index> nodes) {
      const std::vector<Tensor>& at_points = values.sample(block, cell);
      if (!cell_means_.empty() && share.has(nodes.front())) cell_means_[first_cell + cell] = values.mean();
      for (std::size_t c = 0; c < at_corners.size(); ++c) at_corners[c] = to_corners.row_times(c, at_points);
      const Index material = body_->material_of(block, cell);
      for (std::size_t a = 0; a < nodes.size(); ++a) {
        if (share.has(nodes[a])) add_value(nodes[a], material, to_nodes.row_times(a, at_corners), later[share.number]);
      }
    });
  });
  const Count materials = std::ssize(body_->constants);
  for (const LaterEntries& of_share : later) {
    for (const auto& [key, part] : of_share) {
      Entry& total = find_or_add(static_cast<Index>(key / materials), static_cast<Index>(key % materials));
      total.sum += part.sum;
      total.count += part.count;
    }
  }
}

/// Ghosts send their entries to their owners, and get the totals back.
void Recovery::sum_over_ranks() {
  const Layout& layout = body_->mesh.layout;
  struct Message {
    Global node;
    Entry entry;
  };
  std::vector<Message> messages;
  std::vector<int> owners;
  for (auto node = static_cast<Index>(layout.owned()); node < layout.local(); ++node) {
    for (Index e = node; e >= 0; e = entry(e).next) {
      messages.push_back({layout.global_of(node), entry(e)});
      owners.push_back(layout.owner_of(layout.global_of(node)));
    }
  }
  const Router router(layout.comm(), owners);
  const auto entry_for = [&](const Message& message) -> Entry& {
    return find_or_add(layout.local_of(message.node), message.entry.material);
  };
  messages = router.send(messages);
  for (const Message& message : messages) {
    entry_for(message).sum += message.entry.sum;
    entry_for(message).count += message.entry.count;
  }
  for (Message& message : messages) message.entry = entry_for(message);
  for (const Message& message : router.reply(messages)) {
    entry_for(message).sum = message.entry.sum;
    entry_for(message).count = message.entry.count;
  }
}

Index Recovery::find(Index node, Index material) const {
  Index e = node;
  while (e >= 0 && entry(e).material != material) e = entry(e).next;
  return e;
}

Recovery::Entry& Recovery::find_or_add(Index node, Index material) {
  Entry& first = firsts_[node];
  if (first.material < 0) first.material = material;
  if (const Index e = find(node, material); e >= 0) return e == node ? first : others_[e - firsts_.size()];
  const Index next = std::exchange(first.next, static_cast<Index>(firsts_.size() + others_.size()));
  return others_.emplace_back(Entry{.material = material, .next = next});
}

Tensor Recovery::worst_at(Index node) const {
  if (firsts_[node].next < 0) return firsts_[node].sum;
  std::vector<Candidate> candidates;
  for (Index e = node; e >= 0; e = entry(e).next) candidates.push_back({entry(e).material, entry(e).sum});
  return candidates[worst_of(candidates)].value;
}

std::size_t Recovery::worst_of(const std::vector<Candidate>& candidates) const {
  const auto severity = [&](const Candidate& candidate) {
    return body_->formulation.physics == Physics::heat ? norm(candidate.value) : von_mises(candidate.value);
  };
  const double largest = severity(std::ranges::max(candidates, {}, severity));
  const auto rank = [&](const Candidate& candidate) {
    return std::pair(severity(candidate) < largest * (1 - 1e-6), candidate.material);
  };
  return std::ranges::min_element(candidates, {}, rank) - candidates.begin();
}

}  // namespace tessera
