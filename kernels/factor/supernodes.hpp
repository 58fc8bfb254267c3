// Which nodes of a sparse symmetric matrix can be eliminated together, and what that fills in.
#pragma once

#include <vector>

#include "kernels/algebra/graph.hpp"

namespace tessera {

struct Supernode {
  Index first = 0, count = 0;   ///< their places in the order of elimination
  std::vector<Index> boundary;  ///< ascending: the later places that they are coupled to, once the earlier are gone
};

struct Supernodes {
  std::vector<Index> places;    ///< of each node
  std::vector<Supernode> list;  ///< ascending by place
};

/// The graph is symmetric, and on the host. `order` lists its nodes; the places fill in the same entries, and a few
/// zeros more where that joins small supernodes. A node has `width` unknowns.
Supernodes find_supernodes(const GraphView& graph, std::span<const Index> order, int width);

}  // namespace tessera
