// An element system's matrix under its links, Tᵀ K T, assembled for a factor. Everything is collective.
#pragma once

#include "solvers/direct/root_factor.hpp"
#include "solvers/matrix/element_system.hpp"

namespace tessera {

/// The system must outlive it. The rows of fixed and dependent entries mean nothing.
class SystemMatrix {
 public:
  /// Adds to this rank's part of K, before the links.
  using Addition = std::function<void(BlockMatrix<double>& part)>;

  /// The pattern also has the pairs of nodes in `further` elements.
  explicit SystemMatrix(const ElementSystem& system, std::span<const Connectivity> further = {});

  /// With the system's values as they are now, unless it is not `with_system`. All have one pattern.
  DistributedMatrix assemble(const Addition& add = {}, bool with_system = true);

  struct Planned {
    DistributedMatrix matrix;
    RootPlan plan;
  };
  /// Where the pattern is known before the values, the two are made side by side.
  Planned assemble_and_plan(const Addition& add = {}, const RootPlan& known = {});

 private:
  const ElementSystem* system_;
  std::shared_ptr<const Graph> pairs_;
  PatternCache patterns_{true};
};

}  // namespace tessera
