// From a matrix's graph of nodes to the plan of its factor, on the host.
#pragma once

#include <memory>

#include "kernels/factor/factor_plan.hpp"
#include "solvers/direct/metis.hpp"

namespace tessera {

HostGraph host_copy(const Graph& graph);

/// Nested dissection on the host's threads; the plan does not depend on their number. The graph is symmetric.
std::shared_ptr<const FactorPlan> plan_factor(const HostGraph& graph, int width);

}  // namespace tessera
