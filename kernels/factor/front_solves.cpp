// A front's part of a solve is four products. Forwards, y = S Xᵀ b on its own unknowns, and b -= L₂₁ y on the outer
// ones. Backwards, y -= S L₂₁ᵀ x, and x = X y.
#include "kernels/factor/front_solves.hpp"

#include <algorithm>

#include "kernels/device/for_each.hpp"
#include "kernels/device/team.hpp"

namespace tessera {
namespace {

/// On a GPU a warp takes a tile, with a few rows in each lane.
constexpr int lanes_on_gpu = 32, rows_on_gpu = 128, columns_on_gpu = 32, rows_on_cpu = 256, columns_on_cpu = 64;
#ifdef __CUDA_ARCH__
constexpr int row_step = lanes_on_gpu, rows_each = rows_on_gpu / lanes_on_gpu, tile_columns = columns_on_gpu;
#else
constexpr int row_step = 1, rows_each = rows_on_cpu, tile_columns = columns_on_cpu;
#endif

/// The rows of a tile that one member of a team takes.
template <bool IsOuter>
struct TileRows {
  TESSERA_HOST_DEVICE TileRows(const FactorView& factor, const PanelTile& tile, int member)
      : front(factor.fronts[tile.front]),
        first_row(tile.row + member),
        columns(std::min(front.own - tile.column, int{tile_columns})),
        end_row(IsOuter ? front.outer : tile.column + columns),
        first_column(factor.first_unknown(front) + tile.column),
        values(factor.column(front, tile.column) + (IsOuter ? front.outer_row() : 0) + first_row) {}

  /// A GPU's loops have a fixed length, so that their arrays stay in registers.
  [[nodiscard]] TESSERA_HOST_DEVICE int count() const {
    return row_step > 1 ? rows_each : std::min(end_row - first_row, int{rows_each});
  }
  [[nodiscard]] TESSERA_HOST_DEVICE bool has(int i) const { return row_step == 1 || first_row + i * row_step < end_row; }
  [[nodiscard]] TESSERA_HOST_DEVICE double at(int i, int column) const {
    return has(i) ? values[Count{column} * front.leading() + i * row_step] : 0;
  }
  [[nodiscard]] TESSERA_HOST_DEVICE Count unknown(const FactorView& factor, int i) const {
    const int row = first_row + i * row_step;
    if (!IsOuter) return factor.first_unknown(front) + row;
    return Count{factor.boundary[front.boundary + row / factor.width]} * factor.width + row % factor.width;
  }

  Front front;
  int first_row, columns, end_row;
  Count first_column;
  const double* values;
};

#ifdef __CUDA_ARCH__
#define TESSERA_UNROLL_ROWS _Pragma("unroll")
#else
#define TESSERA_UNROLL_ROWS
#endif

template <int Sides, bool IsOuter>
struct TileProducts {
  static constexpr int group = Sides == 1 ? 4 : 2;  ///< columns at a time, which keeps several loads in flight
  static constexpr double sign = IsOuter ? -1 : 1;

  FactorView factor;
  const PanelTile* tiles;
  Team team;
  const double* from;
  double* to;

  /// The tile times a vector on its columns, added to one on its rows.
  TESSERA_HOST_DEVICE void multiply(Count index) const {
    const TileRows<IsOuter> rows(factor, tiles[team.item(index)], team.member(index));
    Matrix<rows_each, Sides> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): only count() are used
    TESSERA_UNROLL_ROWS
    for (int i = 0; i < rows.count(); ++i) sums[i] = {};
    for (int first = 0; first < rows.columns; first += group) {
      Matrix<group, Sides> amounts{};
      std::array<int, group> columns{};
      TESSERA_UNROLL
      for (int j = 0; j < group; ++j) {
        columns[j] = std::min(first + j, rows.columns - 1);
        for (int s = 0; s < Sides; ++s)
          amounts[j][s] = first + j < rows.columns ? sign * from[(rows.first_column + columns[j]) * Sides + s] : 0;
      }
      TESSERA_UNROLL_ROWS
      for (int i = 0; i < rows.count(); ++i) {
        TESSERA_UNROLL
        for (int j = 0; j < group; ++j) {
          const double value = rows.at(i, columns[j]);
          for (int s = 0; s < Sides; ++s) sums[i][s] += value * amounts[j][s];
        }
      }
    }
    TESSERA_UNROLL_ROWS
    for (int i = 0; i < rows.count(); ++i) {
      if (rows.has(i)) accumulate(to + rows.unknown(factor, i) * Sides, sums[i].data(), Sides);
    }
  }

  /// S times its transpose times a vector on its rows, added to one on its columns.
  TESSERA_HOST_DEVICE void multiply_transposed(Count index) const {
    const TileRows<IsOuter> rows(factor, tiles[team.item(index)], team.member(index));
    Matrix<rows_each, Sides> amounts;  // NOLINT(cppcoreguidelines-pro-type-member-init): likewise
    TESSERA_UNROLL_ROWS
    for (int i = 0; i < rows.count(); ++i) {
      const Count unknown = rows.has(i) ? rows.unknown(factor, i) : 0;
      for (int s = 0; s < Sides; ++s) amounts[i][s] = rows.has(i) ? from[unknown * Sides + s] : 0;
    }
    for (int first = 0; first < rows.columns; first += group) {
      Matrix<group, Sides> sums{};
      TESSERA_UNROLL_ROWS
      for (int i = 0; i < rows.count(); ++i) {
        TESSERA_UNROLL
        for (int j = 0; j < group; ++j) {
          const double value = rows.at(i, std::min(first + j, rows.columns - 1));
          for (int s = 0; s < Sides; ++s) sums[j][s] += value * amounts[i][s];
        }
      }
      TESSERA_UNROLL
      for (int j = 0; j < group; ++j) {
        const Count unknown = rows.first_column + std::min(first + j, rows.columns - 1);
        for (int s = 0; s < Sides; ++s) sums[j][s] = sign * factor.signs[unknown] * team.sum(sums[j][s]);
        if (team.member(index) == 0 && first + j < rows.columns) accumulate(to + unknown * Sides, sums[j].data(), Sides);
      }
    }
  }
};

template <int Sides, bool IsOuter, bool IsTransposed>
struct MultiplyTiles : TileProducts<Sides, IsOuter> {
  TESSERA_HOST_DEVICE void operator()(Count index) const {
    IsTransposed ? this->multiply_transposed(index) : this->multiply(index);
  }
};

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
  const int rows = device.is_cuda() ? rows_on_gpu : rows_on_cpu;
  const int columns = device.is_cuda() ? columns_on_gpu : columns_on_cpu;
  std::vector<PanelTile> tiles;
  const auto list = [&](const FrontBatch& batch, bool is_outer) {
    for (Index number = batch.first; number < batch.last; ++number) {
      const Front& front = plan.fronts[number];
      for (int column = 0; column < front.own; column += columns) {
        const int end = is_outer ? front.outer : std::min(column + columns, front.own);
        for (int row = 0; row < end; row += rows) tiles.push_back({number, row, column});
      }
    }
    return std::ssize(tiles);
  };
  for (const FrontBatch& batch : plan.batches) ranges_.push_back({std::ssize(tiles), list(batch, false), list(batch, true)});
  tiles_ = {device, tiles};
}

template <int Sides>
void FrontSolves::sweep(const FactorView& factor, double* vectors) const {
  double *b = vectors, *y = b + unknowns_ * Sides, *x = y + unknowns_ * Sides;
  const Team team(device_, lanes_on_gpu, 1);
  const auto run = [&]<class Kernel>(Count first, Count last, const double* from, double* to) {
    for_each(device_, team.indices_for(last - first), Kernel{{factor, tiles_.data() + first, team, from, to}});
  };
  for (const TileRange& range : ranges_) {
    run.template operator()<MultiplyTiles<Sides, false, true>>(range.first, range.first_outer, b, y);
    run.template operator()<MultiplyTiles<Sides, true, false>>(range.first_outer, range.last, y, b);
  }
  for (auto range = ranges_.rbegin(); range != ranges_.rend(); ++range) {
    run.template operator()<MultiplyTiles<Sides, true, true>>(range->first_outer, range->last, x, y);
    run.template operator()<MultiplyTiles<Sides, false, false>>(range->first, range->first_outer, y, x);
  }
}

void FrontSolves::solve(const FactorView& factor, const Index* places, const double* b, double* x, int count) {
  for (int first = 0; first < count;) {
    const int sides = count - first > 2 ? sides_at_once : 1, taken = std::min(sides, count - first);
    const Count size = unknowns_ * sides;
    if (vectors_.size() < 3 * size) {
      vectors_ = {};
      vectors_ = {device_, 3 * size};
    }
    double* vectors = vectors_.data();
    device_.zero(vectors, 3 * size * sizeof(double));
    for_each(device_, unknowns_,
             Reorder{places, factor.width, taken, sides, unknowns_, b + first * unknowns_, vectors, true});
    sides == 1 ? sweep<1>(factor, vectors) : sweep<sides_at_once>(factor, vectors);
    for_each(device_, unknowns_,
             Reorder{places, factor.width, taken, sides, unknowns_, vectors + 2 * size, x + first * unknowns_, false});
    first += taken;
  }
}

}  // namespace tessera
