#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/factor/factor_plan.hpp"

namespace tessera {

/// A part of a panel, which one item of a solve multiplies by.
struct PanelTile {
  Index front;
  int row, column;
};

/// The forward and backward sweeps through a factor, batch by batch.
class FrontSolves {
 public:
  /// So many right-hand sides share one pass over the factor.
  static constexpr int sides_at_once = 8;

  FrontSolves(Device device, const FactorPlan& plan);

  /// x = A⁻¹ b for `count` vectors that follow each other in memory; x may be b. `places` is the plan's, on the device.
  void solve(const FactorView& factor, const Index* places, const double* b, double* x, int count);

 private:
  /// A batch's tiles of X come first, and then those of its outer rows.
  struct TileRange {
    Count first, first_outer, last;
  };

  template <int Sides>
  void sweep(const FactorView& factor, double* vectors) const;

  Device device_;
  Count unknowns_;
  std::vector<TileRange> ranges_;
  Buffer<PanelTile> tiles_;
  Buffer<double> vectors_;  // three, each [unknown in the order of elimination][side]
};

}  // namespace tessera
