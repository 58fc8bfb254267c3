#include "kernels/factor/factor_plan.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tessera {
namespace {

/// A wide supernode becomes a chain of fronts, which store little more than its triangle.
std::vector<Supernode> split_wide(std::vector<Supernode> supernodes, Index most_nodes) {
  std::vector<Supernode> pieces;
  for (Supernode& whole : supernodes) {
    for (Index left = (whole.count + most_nodes - 1) / most_nodes; left > 1; --left) {
      Supernode& piece = pieces.emplace_back(Supernode{whole.first, whole.count / left});
      whole.first += piece.count;
      whole.count -= piece.count;
      piece.boundary.resize(whole.count);
      std::iota(piece.boundary.begin(), piece.boundary.end(), whole.first);
      piece.boundary.insert(piece.boundary.end(), whole.boundary.begin(), whole.boundary.end());
    }
    pieces.push_back(std::move(whole));
  }
  return pieces;
}

/// 0 for a leaf of the tree, and else one more than the highest child's.
std::vector<int> heights_of(const std::vector<Supernode>& pieces) {
  std::vector<Index> owners;
  for (Index k = 0; k < std::ssize(pieces); ++k) owners.resize(owners.size() + pieces[k].count, k);
  std::vector<int> heights(pieces.size());
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    if (pieces[k].boundary.empty()) continue;
    int& of_parent = heights[owners[pieces[k].boundary.front()]];
    of_parent = std::max(of_parent, heights[k] + 1);
  }
  return heights;
}

Count strips_for(Count rows) { return (rows + strip_rows - 1) / strip_rows; }

void append_front(FactorPlan& plan, const Supernode& piece) {
  Front& front = plan.fronts.back();
  front.first_node = piece.first;
  front.own = piece.count * plan.width;
  front.outer = static_cast<int>(piece.boundary.size()) * plan.width;
  std::fill_n(plan.front_of.begin() + piece.first, piece.count, static_cast<Index>(plan.fronts.size() - 1));
  plan.boundary.insert(plan.boundary.end(), piece.boundary.begin(), piece.boundary.end());
  const double own = front.own, outer = front.outer;
  plan.size.entries += own * ((own + 1) / 2 + outer);
  plan.size.operations += own * (own * own / 3 + own * outer + outer * outer);
  const Count tiles = strips_for(front.outer);
  plan.fronts.push_back({.panel = front.panel + Count{front.leading()} * front.own,
                         .boundary = std::ssize(plan.boundary),
                         .first_strip = front.first_strip + strips_for(front.leading()),
                         .first_tile = front.first_tile + tiles * (tiles + 1) / 2});
}

/// Calls visit(contribution) for each, by source, with no `rows`.
template <class Visit>
void for_each_contribution(const FactorPlan& plan, const Visit& visit) {
  for (Index source = 0; source + 1 < std::ssize(plan.fronts); ++source) {
    const Index* boundary = plan.boundary.data() + plan.fronts[source].boundary;
    const int count = plan.fronts[source].outer / plan.width;
    for (int first = 0, last = 0; first < count; first = last) {
      const Index target = plan.front_of[boundary[first]];
      const Index end = plan.fronts[target].first_node + plan.fronts[target].own / plan.width;
      last = static_cast<int>(std::lower_bound(boundary + first, boundary + count, end) - boundary);
      visit(Contribution{source, target, first, last, 0});
    }
  }
}

void list_contributions(FactorPlan& plan) {
  std::vector<Index> next(plan.fronts.size());
  for_each_contribution(plan, [&](const Contribution& part) { ++next[part.target]; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  plan.first_contributions = next;
  plan.contributions.resize(next.back());
  plan.contribution_of.reserve(plan.boundary.size());
  for_each_contribution(plan, [&](Contribution part) {
    part.rows = plan.target_rows - part.first;
    plan.target_rows += plan.fronts[part.source].outer / plan.width - part.first;
    plan.contribution_of.resize(plan.contribution_of.size() + part.last - part.first, next[part.target]);
    plan.contributions[next[part.target]++] = part;
  });
}

}  // namespace

FactorPlan::FactorPlan(Supernodes supernodes, int node_width)
    : width(node_width), places(std::move(supernodes.places)), front_of(places.size()), fronts(1) {
  const std::vector<Supernode> pieces = split_wide(std::move(supernodes.list), most_own / width);
  const std::vector<int> heights = heights_of(pieces);
  std::vector<Index> sorted(pieces.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](Index k) { return std::tuple(heights[k], -pieces[k].count, k); });
  for (Index number = 0; number < std::ssize(sorted); ++number) {
    const bool is_first = number == 0 || heights[sorted[number]] != heights[sorted[number - 1]];
    if (is_first || number - batches.back().first == most_in_batch) batches.push_back({number, number});
    ++batches.back().last;
    append_front(*this, pieces[sorted[number]]);
  }
  list_contributions(*this);
  constexpr Count bytes_for_each_unknown = 220;  // a solve's vectors, the pivots, and the tables of nodes and fronts
  size.bytes = static_cast<double>(8 * fronts.back().panel + 4 * target_rows + 8 * std::ssize(boundary) +
                                   std::ssize(contributions) * Count{sizeof(Contribution)} +
                                   bytes_for_each_unknown * unknowns());
}

}  // namespace tessera
