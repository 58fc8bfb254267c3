#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/factor/factor_plan.hpp"
#include "kernels/factor/panel_tiles.hpp"

namespace tessera {

/// The forward and backward sweeps through a factor, batch by batch.
class FrontSolves {
 public:
  FrontSolves(Device device, const FactorPlan& plan);

  /// x = A⁻¹ b for `count` vectors that follow each other in memory; x may be b. `places` is the plan's, on the device.
  void solve(const FactorView& factor, const Index* places, const double* b, double* x, int count);

 private:
  /// A batch's tiles of X come first, and then those of its outer rows.
  struct TileRange {
    Count first, first_outer, last;
  };

  void sweep(const FactorView& factor, int sides);

  Device device_;
  Count unknowns_;
  std::vector<TileRange> ranges_;
  Buffer<PanelTile> tiles_;
  Buffer<double> vectors_;  // three, each [unknown in the order of elimination][side]
};

}  // namespace tessera
