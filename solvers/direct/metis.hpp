// METIS, made safe to call from several threads. The graphs are symmetric, and no node is its own neighbour.
#pragma once

#include <vector>

#include "kernels/algebra/graph.hpp"

namespace tessera {

struct HostGraph {
  std::vector<Count> offsets{0};
  std::vector<Index> columns;

  [[nodiscard]] Count rows() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] GraphView view() const { return {rows(), offsets.data(), columns.data()}; }
  [[nodiscard]] std::span<const Index> row(Count node) const {
    return {columns.data() + offsets[node], columns.data() + offsets[node + 1]};
  }
};

/// For each node, 0 or 1 for its half, or 2 if it is in the cut between them.
std::vector<std::uint8_t> metis_bisect(const HostGraph& graph);

/// The nodes in an order that fills in little.
std::vector<Index> metis_order(const HostGraph& graph);

}  // namespace tessera
