// A front's part of a solve is four products. Forwards, y = S Xᵀ b on its own unknowns, and b -= L₂₁ y on the outer
// ones. Backwards, y -= S L₂₁ᵀ x, and x = X y.
#include "kernels/factor/front_solves.hpp"

#include <algorithm>

#include "kernels/device/for_each.hpp"

namespace tessera {
namespace {

void multiply_tiles(Device device, const TileProducts& products) {
  if (products.count == 0) return;
  TESSERA_RETURN_IF_CUDA(device, multiply_tiles(device, products));
  cpu::multiply_tiles(products);
}

/// Between the caller's vectors and those of a solve. An item is an unknown of the caller's.
struct Reorder {
  const Index* places;
  int width, count, sides;
  Count unknowns;
  const double* from;
  double* to;
  bool is_inwards;

  TESSERA_HOST_DEVICE void operator()(Count i) const {
    const Count inner = (Count{places[i / width]} * width + i % width) * sides;
    for (int s = 0; s < count; ++s) {
      const Count outer = s * unknowns + i;
      to[is_inwards ? inner + s : outer] = from[is_inwards ? outer : inner + s];
    }
  }
};

}  // namespace

FrontSolves::FrontSolves(Device device, const FactorPlan& plan) : device_(device), unknowns_(plan.unknowns()) {
  const TileShape shape = device.is_cuda() ? tile_on_gpu : tile_on_cpu;
  std::vector<PanelTile> tiles;
  const auto list = [&](const FrontBatch& batch, bool is_outer) {
    for (Index number = batch.first; number < batch.last; ++number) {
      const Front& front = plan.fronts[number];
      for (int column = 0; column < front.own; column += shape.columns) {
        const int end = is_outer ? front.outer : std::min(column + shape.columns, front.own);
        for (int row = 0; row < end; row += shape.rows) tiles.push_back({number, row, column});
      }
    }
    return std::ssize(tiles);
  };
  for (const FrontBatch& batch : plan.batches)
    ranges_.push_back({std::ssize(tiles), list(batch, false), list(batch, true)});
  tiles_ = {device, tiles};
}

void FrontSolves::sweep(const FactorView& factor, int sides) {
  double *b = vectors_.data(), *y = b + unknowns_ * sides, *x = y + unknowns_ * sides;
  const auto run = [&](const TileRange& range, bool is_outer, bool is_transposed, const double* from, double* to) {
    const Count first = is_outer ? range.first_outer : range.first, last = is_outer ? range.last : range.first_outer;
    multiply_tiles(device_, {factor, tiles_.data() + first, last - first, is_outer, is_transposed, sides, from, to});
  };
  for (const TileRange& range : ranges_) {
    run(range, false, true, b, y);
    run(range, true, false, y, b);
  }
  for (Count batch = std::ssize(ranges_) - 1; batch >= 0; --batch) {
    run(ranges_[batch], true, true, x, y);
    run(ranges_[batch], false, false, y, x);
  }
}

void FrontSolves::solve(const FactorView& factor, const Index* places, const double* b, double* x, int count) {
  for (int first = 0; first < count;) {
    const int sides = count - first > 1 ? sides_at_once : 1, taken = std::min(sides, count - first);
    const Count size = unknowns_ * sides;
    if (vectors_.size() < 3 * size) {
      vectors_ = {};
      vectors_ = {device_, 3 * size};
    }
    double* vectors = vectors_.data();
    device_.zero(vectors, 3 * size * sizeof(double));
    for_each(device_, unknowns_,
             Reorder{places, factor.width, taken, sides, unknowns_, b + first * unknowns_, vectors, true});
    sweep(factor, sides);
    for_each(device_, unknowns_,
             Reorder{places, factor.width, taken, sides, unknowns_, vectors + 2 * size, x + first * unknowns_, false});
    first += taken;
  }
}

}  // namespace tessera
