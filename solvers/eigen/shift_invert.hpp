// The lowest eigenpairs above a bound, by Lanczos searches at rising shifts (Grimes, Lewis and Simon, 1994). A factor's
// negative pivots count the eigenvalues under its shift, which proves that none has been missed. Everything is
// collective.
#pragma once

#include "solvers/base/reporter.hpp"
#include "solvers/eigen/block_lanczos.hpp"

namespace tessera {

class ShiftInvert {
 public:
  /// Eigenvalues well under a positive `lowest` are left out. The pencil and the factor must outlive it.
  ShiftInvert(const Pencil& pencil, ShiftedFactor& factor, double lowest, double tolerance);

  /// How many eigenvalues are under this one, and if W is no mass, positive.
  std::optional<int> count_under(double value);

  /// A later call goes on from what this one found. Returns nothing if the factor is too inexact to serve, and throws
  /// if the pencil has too few pairs.
  std::optional<Eigenpairs> find(PairCount count, Reporter& reporter);

  /// The eigenvalues under `lowest` that find() leaves out.
  [[nodiscard]] int skipped() const { return skipped_ + hidden_; }
  [[nodiscard]] int steps() const { return lanczos_.steps(); }

 private:
  /// A shift, and the eigenvalues under it but for those that are only counted.
  struct Census {
    double shift;
    int count;
  };

  void start_under(double bound);
  void start_under_all();
  /// The first shift may have been too near an eigenvalue, or the rigid motions. Returns false if that is not the
  /// cause.
  bool move_start();
  /// Until so many are proven, or all. Returns false if the factor cannot serve.
  bool extend_to(int wanted, Reporter& reporter);
  /// May move the shift a little, off an eigenvalue.
  Census census_at(double shift);
  /// Moves `proven_` up to a shift if all under it are found, or else notes that some are not.
  void probe(double shift);
  [[nodiscard]] std::vector<double> sorted_values() const;
  [[nodiscard]] int found_under(double shift) const;
  /// After a search that found enough. Returns false if they end inside a cluster.
  bool prove(int wanted, double next);
  /// After a slow search.
  void approach(double next);
  [[nodiscard]] Eigenpairs lowest_pairs(int count) const;

  const Pencil* pencil_;
  ShiftedFactor* factor_;
  BlockLanczos lanczos_;
  double typical_ = 0;            // |λ| of a rough vector
  double ceiling_;                // no eigenvalue beyond it counts
  bool is_singular_ = false;      // at every shift, as when a free motion has no mass
  int skipped_ = 0, hidden_ = 0;  // those under the bound that are only counted, and those that are found too
  double proven_ = 0;             // all under it have been found
  int proven_count_ = 0;          // the lowest that are known to have none missing among them
  std::optional<Census> unmet_;   // the lowest that has more than have been found
};

}  // namespace tessera
