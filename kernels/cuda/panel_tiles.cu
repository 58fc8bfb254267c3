// A warp takes a tile. The tensor cores do the sums across its lanes, for up to eight sides at the cost of one.
#include "kernels/cuda/gemm_tile.cuh"
#include "kernels/factor/panel_tiles.hpp"

namespace tessera::cuda {
namespace {

constexpr int tile_rows = tile_on_gpu.rows, tile_columns = tile_on_gpu.columns, tiles_in_block = 2;
static_assert(tile_rows == 2 * warp_size);

class TileWarp {
 public:
  __device__ TileWarp(const TileProducts& products, Count number)
      : products_(products), tile_(products, number, {tile_rows, tile_columns}) {
    for (int e = 0; e < 2; ++e) unknowns_[e] = 2 * lane_ + e < tile_.rows ? tile_.unknown_of_row(2 * lane_ + e) : -1;
  }

  /// An atom's rows g and g + 8 are rows 2 g and 2 g + 1 of the tile's 16.
  __device__ void multiply() const {
    double sums[tile_rows / 16][4] = {};
#pragma unroll
    for (int half = 0; half < tile_columns; half += 16) {
      double2 values[4][tile_rows / 16];
      double amounts[4][1];
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        const int column = half + 4 * step + t_;
        amounts[step][0] = amount(column < tile_.columns ? tile_.first_column + column : -1);
#pragma unroll
        for (int i = 0; i < tile_rows / 16; ++i) values[step][i] = pair_at(16 * i + 2 * g_, column);
      }
#pragma unroll
      for (int k = 0; k < tile_rows / 4; ++k) {
        const double2 pair = values[k / 4][k % 4];
        tensor_multiply<1>(sums[k % 4], {pair.x, pair.y}, amounts[k / 4]);
      }
    }
#pragma unroll
    for (int k = 0; k < tile_rows / 8; ++k)
      add(unknown(8 * (k / 2) + g_, k % 2), 1, sums[k / 2][k % 2 * 2], sums[k / 2][k % 2 * 2 + 1]);
  }

  /// A step's depths t are rows 2 t of the tile's 8, and the next step's are rows 2 t + 1.
  __device__ void multiply_transposed() const {
    double sums[tile_columns / 16][4] = {};
#pragma unroll
    for (int half = 0; half < tile_rows; half += 32) {
      double2 values[4][tile_columns / 8];
      double amounts[4][2][1];
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        const int row = half + 8 * step + 2 * t_;
#pragma unroll
        for (int j = 0; j < tile_columns / 8; ++j) values[step][j] = pair_at(row, 8 * j + g_);
        for (int e = 0; e < 2; ++e) amounts[step][e][0] = amount(unknown(row / 2, e));
      }
#pragma unroll
      for (int k = 0; k < tile_columns / 4; ++k) {
        const int step = k / 2, j = k % 2;
        tensor_multiply<1>(sums[j], {values[step][2 * j].x, values[step][2 * j + 1].x}, amounts[step][0]);
        tensor_multiply<1>(sums[j], {values[step][2 * j].y, values[step][2 * j + 1].y}, amounts[step][1]);
      }
    }
#pragma unroll
    for (int k = 0; k < tile_columns / 8; ++k) {
      const Index column = tile_.first_column + 8 * k + g_;
      if (8 * k + g_ < tile_.columns)
        add(column, products_.factor.signs[column], sums[k / 2][k % 2 * 2], sums[k / 2][k % 2 * 2 + 1]);
    }
  }

 private:
  __device__ double2 pair_at(int row, int column) const {
    if (row >= tile_.rows || column >= tile_.columns) return {};
    return __ldcs(reinterpret_cast<const double2*>(tile_.values + column * tile_.leading + row));
  }
  /// Of row 2 pair + e, or -1. All lanes call it.
  __device__ Index unknown(int pair, int e) const { return __shfl_sync(whole_warp, unknowns_[e], pair); }
  __device__ double amount(Count unknown) const {
    return unknown >= 0 && g_ < products_.sides ? products_.from[unknown * products_.sides + g_] : 0;
  }
  __device__ void add(Count unknown, double sign, double first, double second) const {
    if (unknown < 0 || 2 * t_ >= products_.sides) return;
    if (products_.is_outer) sign = -sign;
    double* target = products_.to + unknown * products_.sides + 2 * t_;
    atomicAdd(target, sign * first);
    if (products_.sides > 1) atomicAdd(target + 1, sign * second);
  }

  const TileProducts& products_;
  const TileView tile_;
  const int lane_ = threadIdx.x % warp_size, g_ = lane_ / 4, t_ = lane_ % 4;
  Index unknowns_[2];
};

template <bool IsTransposed>
__global__ void __launch_bounds__(tiles_in_block* warp_size, 6) tiles_kernel(const TileProducts products) {
  const Count number = thread_index() / warp_size;
  if (number >= products.count) return;
  const TileWarp warp(products, number);
  IsTransposed ? warp.multiply_transposed() : warp.multiply();
}

}  // namespace

void multiply_tiles(Device device, const TileProducts& products) {
  const auto kernel = products.is_transposed ? tiles_kernel<true> : tiles_kernel<false>;
  kernel<<<blocks_for(products.count, tiles_in_block), tiles_in_block * warp_size, 0, stream_of(device)>>>(products);
  check(cudaGetLastError(), "launching a solve");
}

}  // namespace tessera::cuda
