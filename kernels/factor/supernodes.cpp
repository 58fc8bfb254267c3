#include "kernels/factor/supernodes.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/device/threads.hpp"

namespace tessera {
namespace {

constexpr Index none = -1;

/// A graph with its nodes named by their places in an order.
class OrderedGraph {
 public:
  OrderedGraph(const GraphView& graph, std::span<const Index> order)
      : offsets_(graph.offsets),
        nodes_(order.begin(), order.end()),
        places_(order.size()),
        earlier_counts_(order.size()),
        neighbours_(Device(), graph.offsets[graph.rows]) {
    for (Index place = 0; place < size(); ++place) places_[nodes_[place]] = place;
    parallel_for(graph.rows, [&](Count node) {
      Index *first = neighbours_.data() + offsets_[node], *last = first + graph.length(node);
      std::copy(graph.columns + offsets_[node], graph.columns + offsets_[node + 1], first);
      const Index* later = std::partition(first, last, [&](Index other) { return places_[other] < places_[node]; });
      earlier_counts_[node] = static_cast<Index>(later - first);
    });
  }

  [[nodiscard]] Index size() const { return static_cast<Index>(places_.size()); }
  [[nodiscard]] const std::vector<Index>& places() const { return places_; }
  /// Of any two neighbours, the same must stay the earlier.
  void reorder(const std::vector<Index>& new_places) {
    for (Index node = 0; node < size(); ++node) nodes_[places_[node] = new_places[places_[node]]] = node;
  }

  template <class Visit>
  void for_earlier(Index place, const Visit& visit) const {
    const Index node = nodes_[place];
    for (Count k = offsets_[node]; k < offsets_[node] + earlier_counts_[node]; ++k)
      visit(places_[neighbours_.data()[k]]);
  }
  /// It may visit the place itself too.
  template <class Visit>
  void for_later(Index place, const Visit& visit) const {
    const Index node = nodes_[place];
    for (Count k = offsets_[node] + earlier_counts_[node]; k < offsets_[node + 1]; ++k)
      visit(places_[neighbours_.data()[k]]);
  }

 private:
  const Count* offsets_;
  std::vector<Index> nodes_, places_, earlier_counts_;
  Buffer<Index> neighbours_;  // each node's earlier ones come first
};

/// A column's parent is the first later one that it fills in (Liu, 1986).
std::vector<Index> elimination_tree(const OrderedGraph& graph) {
  std::vector<Index> parents(graph.size(), none), shortcuts = parents;
  for (Index row = 0; row < graph.size(); ++row) {
    graph.for_earlier(row, [&](Index column) {
      while (column != none && column < row) {
        const Index next = std::exchange(shortcuts[column], row);
        if (next == none) parents[column] = row;
        column = next;
      }
    });
  }
  return parents;
}

/// A tree in which each subtree is a run of places that ends with its root.
struct PostorderedTree {
  std::vector<Index> new_places, parents, first_descendants;

  explicit PostorderedTree(const std::vector<Index>& old_parents)
      : new_places(old_parents.size()), parents(old_parents.size()), first_descendants(old_parents.size()) {
    const auto count = static_cast<Index>(old_parents.size());
    std::vector<Index> sizes(count, 1), ends(count);
    for (Index place = 0; place < count; ++place) {
      if (old_parents[place] != none) sizes[old_parents[place]] += sizes[place];
    }
    Index end_of_roots = count;
    for (Index place = count - 1; place >= 0; --place) {
      const Index parent = old_parents[place];
      Index& end = parent == none ? end_of_roots : ends[parent];
      const Index moved = new_places[place] = ends[place] = end - 1;
      end -= sizes[place];
      first_descendants[moved] = end;
      parents[moved] = parent == none ? none : new_places[parent];
    }
  }
};

/// The nodes in each column of L, with the diagonal. A row of L is a subtree: this marks +1 at its leaves and -1 where
/// their paths meet, and then sums upwards (Gilbert, Ng and Peyton, 1994).
std::vector<Index> column_lengths(const OrderedGraph& graph, const PostorderedTree& tree) {
  std::vector<Index> lengths(graph.size()), last_leaves(graph.size(), none), tops(graph.size());
  std::iota(tops.begin(), tops.end(), 0);
  const auto top_of = [&](Index place) {
    while (tops[place] != place) place = tops[place] = tops[tops[place]];
    return place;
  };
  for (Index column = 0; column < graph.size(); ++column) {
    const Index first = tree.first_descendants[column], parent = tree.parents[column];
    if (first == column) ++lengths[column];
    graph.for_later(column, [&](Index row) {
      if (row == column || last_leaves[row] >= first) return;
      ++lengths[column];
      if (const Index before = std::exchange(last_leaves[row], column); before != none) --lengths[top_of(before)];
    });
    if (parent == none) continue;
    --lengths[parent];
    tops[column] = parent;
  }
  for (Index column = 0; column < graph.size(); ++column) {
    if (tree.parents[column] != none) lengths[tree.parents[column]] += lengths[column];
  }
  return lengths;
}

/// Whether zeros cost less than a front of its own, whose update has to be scattered. All are in unknowns.
bool is_worth_joining(Count zeros, Count outer) { return zeros <= 192 + 4 * outer; }

/// For each column, the last one of its supernode.
std::vector<Index> join_columns(const std::vector<Index>& parents, const std::vector<Index>& lengths, Count width) {
  const auto count = static_cast<Index>(parents.size());
  std::vector<Index> lasts(count), own(count), children;
  for (Index column = count - 1; column >= 0; --column) {
    const bool goes_on = parents[column] == column + 1 && lengths[column] == lengths[column + 1] + 1;
    ++own[lasts[column] = goes_on ? lasts[column + 1] : column];
    if (!goes_on && parents[column] != none) children.push_back(column);
  }
  // Each parent in turn takes what it can of its children, the most alike first.
  std::ranges::sort(children, {}, [&](Index last) { return std::tuple(lasts[parents[last]], -lengths[last], last); });
  std::vector<Index> joined(count, none);
  for (const Index child : children) {
    const Index parent = lasts[parents[child]];
    const Count zeros = Count{own[child]} * (own[parent] + lengths[parent] - lengths[child]);
    if (!is_worth_joining(zeros * width * width, (lengths[child] - 1) * width)) continue;
    own[parent] += own[child];
    joined[child] = parent;
  }
  for (Index column = count - 1; column >= 0; --column)
    lasts[column] = lasts[joined[column] != none ? joined[column] : lasts[column]];
  return lasts;
}

/// A boundary has the later neighbours of its own nodes, and what its children's boundaries have beyond those nodes.
void find_boundaries(const OrderedGraph& graph, std::vector<Supernode>& list) {
  parallel_runs(
      std::ssize(list),
      [&](Count first, Count last) {
        std::vector<bool> is_seen(graph.size());
        for (Supernode& supernode : std::span(list).subspan(first, last - first)) {
          const Index end = supernode.first + supernode.count;
          for (Index place = supernode.first; place < end; ++place) {
            graph.for_later(place, [&](Index other) {
              if (other < end || is_seen[other]) return;
              is_seen[other] = true;
              supernode.boundary.push_back(other);
            });
          }
          for (const Index other : supernode.boundary) is_seen[other] = false;
          std::ranges::sort(supernode.boundary);
        }
      },
      std::ssize(list) / 64 + 64);
  std::vector<Index> owners, merged;
  for (Index number = 0; number < std::ssize(list); ++number) owners.resize(owners.size() + list[number].count, number);
  for (const Supernode& child : list) {
    if (child.boundary.empty()) continue;
    Supernode& parent = list[owners[child.boundary.front()]];
    merged.clear();
    std::set_union(std::ranges::lower_bound(child.boundary, parent.first + parent.count), child.boundary.end(),
                   parent.boundary.begin(), parent.boundary.end(), std::back_inserter(merged));
    parent.boundary = merged;
  }
}

}  // namespace

Supernodes find_supernodes(const GraphView& graph, std::span<const Index> order, int width) {
  const auto count = static_cast<Index>(order.size());
  OrderedGraph ordered(graph, order);
  const PostorderedTree tree(elimination_tree(ordered));
  ordered.reorder(tree.new_places);
  const std::vector<Index> lasts = join_columns(tree.parents, column_lengths(ordered, tree), width);

  Supernodes found;
  std::vector<Index> next(count), places(count);
  for (const Index last : lasts) ++next[last];
  for (Index last = 0, first = 0; last < count; ++last) {
    if (next[last] == 0) continue;
    found.list.push_back({first, next[last]});
    first += std::exchange(next[last], first);
  }
  for (Index column = 0; column < count; ++column) places[column] = next[lasts[column]]++;
  ordered.reorder(places);
  find_boundaries(ordered, found.list);
  found.places = ordered.places();
  return found;
}

}  // namespace tessera
