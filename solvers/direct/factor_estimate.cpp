#include "solvers/direct/factor_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/direct/ordering.hpp"
#include "solvers/matrix/assembly.hpp"

namespace tessera {
namespace {

/// Of a body whose first cut has so many unknowns. A cube takes 8 s³ operations and 11 s² entries, and a sheet more.
FactorSize size_for_cut(double cut, const ElementSystem& system) {
  const double entries = 10 * cut * cut + 30 * system.width * static_cast<double>(system.total_size());
  return {entries, 8 * cut * cut * cut, 8 * entries};
}

/// A breadth-first search of one connected part. Each level's nodes that touch the next make a cut.
class LevelSweep {
 public:
  explicit LevelSweep(const GraphView& graph) : graph_(graph), levels_(graph.rows, unreached) {}

  /// The nodes in the smallest cut that leaves over 30% of the part on either side; 0 if it has been swept.
  Count narrowest_from(Index start) {
    if (levels_[start] != unreached) return 0;
    queue_.assign(1, start);
    levels_[start] = 0;
    std::vector<Count> cuts;
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      const Index node = queue_[next], level = levels_[node];
      bool touches_next = false;
      for (Count k = graph_.offsets[node]; k < graph_.offsets[node + 1]; ++k) {
        const Index other = graph_.columns[k];
        if (levels_[other] == unreached) {
          levels_[other] = level + 1;
          queue_.push_back(other);
        }
        touches_next = touches_next || levels_[other] > level;
      }
      cuts.resize(level + 1);
      cuts.back() += touches_next ? 1 : 0;
    }
    cuts.back() = std::ranges::count_if(queue_, [&](Index node) { return levels_[node] == levels_[queue_.back()]; });
    const auto level_at = [&](std::size_t tenths) {
      return cuts.begin() + levels_[queue_[queue_.size() * tenths / 10]];
    };
    return *std::min_element(level_at(3), level_at(7) + 1);
  }

 private:
  static constexpr Index unreached = -1;

  GraphView graph_;
  std::vector<Index> levels_, queue_;
};

}  // namespace

FactorSize least_factor_size(const ElementSystem& system) {
  return size_for_cut(0.5 * system.width * std::sqrt(static_cast<double>(system.layout.total())), system);
}

FactorSize estimate_factor_size(const ElementSystem& system) {
  constexpr double share_of_level = 0.7;  // the levels are curved, and METIS finds a flatter cut
  const Communicator& comm = system.layout.comm();
  double cubes = 0;
  comm.together([&] {
    const Graph pairs = system.matrix ? Graph() : pairs_of(system);
    const Graph& graph = system.matrix ? *system.matrix->graph : pairs;
    const HostGraph copy = system.device.is_cuda() ? host_copy(graph) : HostGraph();
    LevelSweep sweep(system.device.is_cuda() ? copy.view() : graph.view());
    for (Index node = 0; node < graph.rows(); ++node) cubes += std::pow(sweep.narrowest_from(node), 3);
  });
  // The ranks' parts are joined as in a sheet.
  return size_for_cut(share_of_level * system.width * std::cbrt(comm.sum(cubes) * std::sqrt(comm.size())), system);
}

}  // namespace tessera
