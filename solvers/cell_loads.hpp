#pragma once

#include <vector>

#include "mesh/node_shares.hpp"
#include "solvers/body.hpp"

namespace tessera {

/// A step's loads on cells: gravity, body forces, heat sources and thermal strain. The body and step must outlive it.
class CellLoads {
 public:
  /// Throws if a load's cells lack the density or the expansion that it needs.
  CellLoads(const Body& body, const Step& step);

  /// Collective. Adds this rank's share.
  void add_to(std::vector<double>& load) const;

  /// The normal stress that warming takes away at point q of a cell.
  [[nodiscard]] double thermal_stress(const CellBlock& block, Count cell, const BasisView& basis, int q) const;
  /// How many threads may call thermal_stress() at once: a field that varies is for one thread only.
  [[nodiscard]] int thermal_threads() const { return rises_vary_ ? 1 : host_threads(); }

 private:
  template <class Law>
  void add_sources(const CellSet& set, const NodeShares& shares, std::vector<double>& load) const;
  template <class Law>
  void add_thermal_strain(const CellSet& set, const NodeShares& shares, std::vector<double>& load) const;
  [[nodiscard]] Point source_at(Index label, const Point& x) const;

  const Body* body_;
  std::vector<std::vector<const Load*>> sources_;  // [label]
  std::vector<std::vector<const Field*>> rises_;   // [label]
  bool sources_vary_ = false, rises_vary_ = false;
};

}  // namespace tessera
