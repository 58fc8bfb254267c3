#include "solvers/direct/ordering.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>

#include "kernels/device/threads.hpp"

namespace tessera {
namespace {

/// Some nodes, their edges among each other, and where their run of the order starts.
struct Region {
  HostGraph graph;
  std::vector<Index> nodes;
  Count first = 0;
};

/// Returns the nodes of sides 0 and 1, and puts those of side 2 at the end of the region's run.
std::vector<Region> divide(const HostGraph& graph, std::span<const Index> nodes, Count first,
                           std::span<const std::uint8_t> sides, std::vector<Index>& order) {
  std::vector<Region> halves(2);
  std::vector<Index> numbers(nodes.size()), cut;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    std::vector<Index>& list = sides[k] == 2 ? cut : halves.at(sides[k]).nodes;
    numbers[k] = static_cast<Index>(list.size());
    list.push_back(nodes[k]);
  }
  halves[0].first = first;
  halves[1].first = first + std::ssize(halves[0].nodes);
  std::ranges::copy(cut, order.begin() + halves[1].first + std::ssize(halves[1].nodes));
  for (std::uint8_t side = 0; side < 2; ++side) {
    HostGraph& half = halves.at(side).graph;
    half.columns.reserve(halves.at(side).nodes.size() *
                         (graph.columns.size() / std::max<std::size_t>(nodes.size(), 1) + 1));
    for (Index k = 0; k < std::ssize(nodes); ++k) {
      if (sides[k] != side) continue;
      for (const Index other : graph.row(k)) {
        if (sides[other] == side && other != k) half.columns.push_back(numbers[other]);
      }
      half.offsets.push_back(std::ssize(half.columns));
    }
  }
  return halves;
}

/// A hub, such as a rigid body's point, joins so many nodes that it hides the cuts. It goes last.
Region without_hubs(const HostGraph& graph, std::vector<Index>& order) {
  const Count most = std::max<Count>(10 * std::ssize(graph.columns) / std::max<Count>(graph.rows(), 1), 200);
  std::vector<std::uint8_t> sides(graph.rows());
  std::vector<Index> nodes(graph.rows());
  std::iota(nodes.begin(), nodes.end(), 0);
  for (const Index node : nodes) sides[node] = std::ssize(graph.row(node)) > most ? 2 : 0;
  return std::move(divide(graph, nodes, 0, sides, order)[0]);
}

/// Cuts a large region and returns the halves, or orders a small one and returns nothing.
std::vector<Region> advance(const Region& region, Count most_nodes, std::vector<Index>& order) {
  if (region.graph.rows() > most_nodes && !region.graph.columns.empty()) {
    std::vector<Region> halves = divide(region.graph, region.nodes, region.first, metis_bisect(region.graph), order);
    if (!halves[0].nodes.empty() && !halves[1].nodes.empty()) return halves;
  }
  Count place = region.first;
  for (const Index k : metis_order(region.graph)) order[place++] = region.nodes[k];
  return {};
}

/// Regions that wait for a thread. The largest goes first.
class RegionQueue {
 public:
  /// Waits for one. Returns nothing once all are done.
  std::optional<Region> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !waiting_.empty() || under_way_ == 0; });
    if (waiting_.empty()) return std::nullopt;
    ++under_way_;
    return std::move(waiting_.extract(std::prev(waiting_.end())).mapped());
  }

  /// Ends the work on a region, which has left these.
  void finish(std::vector<Region> left) {
    const std::scoped_lock lock(mutex_);
    --under_way_;
    changed_.notify_all();
    for (Region& region : left) waiting_.emplace(region.graph.rows(), std::move(region));
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Count, Region> waiting_;
  int under_way_ = 1;  // the whole graph
};

/// The first cuts give the threads regions of their own. The very first leaves the pool free for other work.
std::vector<Index> dissect(const HostGraph& graph) {
  constexpr Count least_regions = 24, least_nodes_to_share = 2000;
  const Count most_nodes = std::max(graph.rows() / least_regions, least_nodes_to_share);
  std::vector<Index> order(graph.rows());
  RegionQueue queue;
  queue.finish(advance(without_hubs(graph, order), most_nodes, order));
  run_tasks(graph.rows() > most_nodes ? host_threads() : 0, [&](Count /*thread*/) {
    while (const std::optional<Region> region = queue.take()) {
      std::vector<Region> halves;
      try {
        halves = advance(*region, most_nodes, order);
      } catch (...) {
        queue.finish({});
        throw;
      }
      queue.finish(std::move(halves));
    }
  });
  return order;
}

}  // namespace

HostGraph host_copy(const Graph& graph) { return {graph.offsets.download(), graph.columns.download()}; }

std::shared_ptr<const FactorPlan> plan_factor(const HostGraph& graph, int width) {
  return std::make_shared<const FactorPlan>(find_supernodes(graph.view(), dissect(graph), width), width);
}

}  // namespace tessera
