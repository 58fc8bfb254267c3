#include "solvers/direct/ordering.hpp"

#include <algorithm>
#include <array>
#include <numeric>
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
std::array<Region, 2> divide(const HostGraph& graph, std::span<const Index> nodes, Count first,
                             std::span<const std::uint8_t> sides, std::vector<Index>& order) {
  std::array<Region, 2> halves;
  std::vector<Index> numbers(nodes.size()), cut;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    std::vector<Index>& list = sides[k] == 2 ? cut : halves.at(sides[k]).nodes;
    numbers[k] = static_cast<Index>(list.size());
    list.push_back(nodes[k]);
  }
  halves[0].first = first;
  halves[1].first = first + std::ssize(halves[0].nodes);
  std::ranges::copy(cut, order.begin() + halves[1].first + std::ssize(halves[1].nodes));
  run_tasks(2, [&](Count side) {
    HostGraph& half = halves.at(side).graph;
    half.columns.reserve(halves.at(side).nodes.size() * (graph.columns.size() / std::max<std::size_t>(nodes.size(), 1) + 1));
    for (Index k = 0; k < std::ssize(nodes); ++k) {
      if (sides[k] != side) continue;
      for (const Index other : graph.row(k)) {
        if (sides[other] == side && other != k) half.columns.push_back(numbers[other]);
      }
      half.offsets.push_back(std::ssize(half.columns));
    }
  });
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

/// The first cuts give the threads regions of their own.
std::vector<Index> dissect(const HostGraph& graph) {
  constexpr Count least_regions = 48, least_nodes_to_share = 2000;
  const Count most_nodes = std::max(graph.rows() / least_regions, least_nodes_to_share);
  std::vector<Index> order(graph.rows());
  std::vector<Region> regions;
  regions.push_back(without_hubs(graph, order));
  while (!regions.empty()) {
    std::vector<std::vector<Region>> halves(regions.size());
    run_tasks(std::ssize(regions), [&](Count number) {
      const Region region = std::move(regions[number]);
      if (region.graph.rows() > most_nodes && !region.graph.columns.empty()) {
        auto [left, right] = divide(region.graph, region.nodes, region.first, metis_bisect(region.graph), order);
        if (!left.nodes.empty() && !right.nodes.empty()) {
          halves[number].push_back(std::move(left));
          halves[number].push_back(std::move(right));
          return;
        }
      }
      Count place = region.first;
      for (const Index k : metis_order(region.graph)) order[place++] = region.nodes[k];
    });
    regions.clear();
    for (std::vector<Region>& pair : halves) std::ranges::move(pair, std::back_inserter(regions));
  }
  return order;
}

}  // namespace

HostGraph host_copy(const Graph& graph) { return {graph.offsets.download(), graph.columns.download()}; }

std::shared_ptr<const FactorPlan> plan_factor(const HostGraph& graph, int width) {
  return std::make_shared<const FactorPlan>(find_supernodes(graph.view(), dissect(graph), width), width);
}

}  // namespace tessera
