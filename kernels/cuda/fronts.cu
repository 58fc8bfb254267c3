// The fronts of a batch go through each step together. Once they are eliminated, tiles of their updates are formed on
// the tensor cores and added straight to the later panels, so no update is ever stored.
#include "kernels/cuda/gemm_tile.cuh"
#include "kernels/device/buffer.hpp"
#include "kernels/factor/factor_plan.hpp"

namespace tessera::cuda {
namespace {

using UpdateTile = Tiling<strip_rows, strip_rows, 16, 32, 32, 4, 3, 4>;
using ColumnsTile = Tiling<strip_rows, pivot_block, 16, 16, 32, 4, 4, 4>;
template <class Tile>
using PanelProduct = TileProduct<double, Tile, false, true>;

constexpr int block_area = pivot_block * pivot_block;
static_assert(pivot_block == warp_size);

/// The front that has this block's strip or tile, and its number in that front.
struct Share {
  Index front, item;
};

template <Count Front::* First>
__device__ Share share_of_block(const FactorView& factor, FrontBatch batch) {
  const Count item = factor.fronts[batch.first].*First + blockIdx.x;
  Index found = batch.first;
  for (Index left = batch.last - batch.first; left > 1; left -= left / 2)
    found += factor.fronts[found + left / 2].*First <= item ? left / 2 : 0;
  return {found, static_cast<Index>(item - factor.fronts[found].*First)};
}

/// Sums `rows` rows of a front's first `depth` columns, times S, times the transpose of `columns` others.
template <class Tile>
__device__ void multiply_rows(PanelProduct<Tile>& tile, const FactorView& factor, const Front& front, int depth,
                              int first_row, int rows, int first_column, int columns) {
  extern __shared__ __align__(16) unsigned char stages[];
  __shared__ std::int8_t signs[most_own];
  for (int l = threadIdx.x; l < (depth + Tile::k - 1) / Tile::k * Tile::k; l += Tile::threads)
    signs[l] = l < depth ? factor.signs[factor.first_unknown(front) + l] : 0;
  const double* panel = factor.column(front, 0);
  const Gemm<double> product{.k = depth, .a = {panel, front.leading()}, .b = {panel, front.leading(), 0, true}};
  const auto weigh = [&](auto& fragments, int l) {
    const int flip = signs[l + tile.t] & 0x80000000;
#pragma unroll
    for (auto& b : fragments.b) b[0] = __hiloint2double(__double2hiint(b[0]) ^ flip, __double2loint(b[0]));
  };
  if constexpr (PanelProduct<Tile>::tensor) {
    tile.template accumulate<2>(product, panel + first_row, panel + first_column, rows, columns,
                                reinterpret_cast<double*>(stages), weigh);
  } else {
    tile.template accumulate<2>(product, panel + first_row, panel + first_column, rows, columns,
                                reinterpret_cast<double*>(stages), [&](auto& fragments, int l) {
                                  for (auto& a : fragments.a) a[0] *= signs[l], a[1] *= signs[l];
                                });
  }
}

/// Takes a front's earlier columns out of the block that starts at `column`.
__global__ void __launch_bounds__(ColumnsTile::threads, ColumnsTile::blocks_per_sm)
    update_columns(const FactorView factor, FrontBatch batch, int column) {
  const Share share = share_of_block<&Front::first_strip>(factor, batch);
  const Front front = factor.fronts[share.front];
  const int row = share.item * strip_rows, rows = min(strip_rows, front.leading() - row);
  const int columns = min(pivot_block, front.own - column);
  PanelProduct<ColumnsTile> tile;
  multiply_rows(tile, factor, front, column, row, rows, column, columns);
  tile.store({.c_leading = front.leading(), .alpha = -1, .beta = 1}, factor.column(front, column) + row, rows, columns);
}

/// A warp factors a front's diagonal block, with a row in each lane. It leaves L S below the diagonal of `blocks`,
/// which are [front][column][row], and S over the diagonal of L on it.
__global__ void __launch_bounds__(warp_size)
    take_pivots(const FactorView factor, FrontBatch batch, int column, double* blocks) {
  const Front front = factor.fronts[batch.first + blockIdx.x];
  const int row = threadIdx.x, count = min(pivot_block, front.own - column);
  const Count unknown = factor.first_unknown(front) + column + row;
  const double diagonal = row < count ? factor.pivot_shares[unknown] : 0;
  double entries[pivot_block], own_pivot = 0;
#pragma unroll
  for (int j = 0; j < pivot_block; ++j)
    entries[j] = j <= row && row < count ? factor.column(front, column + j)[column + row] : 0;
#pragma unroll
  for (int j = 0; j < pivot_block; ++j) {
    if (row == j) own_pivot = entries[j];
    const Pivot pivot = factor.pivot_for(__shfl_sync(whole_warp, entries[j], j), __shfl_sync(whole_warp, diagonal, j));
    const double sign = pivot.sign, scale = sign == 0 ? 0 : rsqrt(pivot.size);
    const double scaled = entries[j] * scale, amount = sign * scaled;
    blocks[blockIdx.x * block_area + j * pivot_block + row] = row == j ? sign * scale : scaled;
#pragma unroll
    for (int later = j + 1; later < pivot_block; ++later)
      entries[later] -= amount * __shfl_sync(whole_warp, scaled, later);
  }
  if (row < count) factor.record(unknown, factor.pivot_for(own_pivot, diagonal));
}

/// A thread turns its row a of the block into l, where l S Lᵀ = a. The block's own rows of L have served, so they start
/// again as those of the identity, and become rows of X.
__global__ void __launch_bounds__(strip_rows)
    solve_rows(const FactorView factor, FrontBatch batch, int column, const double* blocks) {
  __shared__ __align__(16) double block[pivot_block][pivot_block];
  const Share share = share_of_block<&Front::first_strip>(factor, batch);
  const Front front = factor.fronts[share.front];
  const int row = share.item * strip_rows + threadIdx.x, count = min(pivot_block, front.own - column);
  const bool is_inside = row < front.leading(), is_pivot = row >= column && row < column + count;
  double entries[pivot_block];
#pragma unroll
  for (int j = 0; j < pivot_block; ++j)
    entries[j] = is_inside && j < count && !is_pivot ? factor.column(front, column + j)[row] : row == column + j;
#pragma unroll
  for (int k = 0; k < block_area; k += strip_rows) {
    const int place = k + threadIdx.x;
    block[place / pivot_block][place % pivot_block] = blocks[(share.front - batch.first) * block_area + place];
  }
  __syncthreads();
  if (!is_inside) return;
#pragma unroll
  for (int j = 0; j < pivot_block; ++j) {
    if (j >= count) break;
    const double solved = factor.column(front, column + j)[row] = entries[j] * block[j][j];
#pragma unroll
    for (int later = j + 1; later < pivot_block; ++later) entries[later] -= solved * block[j][later];
  }
  for (int before = 0; is_pivot && before < column; ++before) factor.column(front, before)[row] = 0;
}

__global__ void __launch_bounds__(UpdateTile::threads, UpdateTile::blocks_per_sm)
    update_later_fronts(const FactorView factor, FrontBatch batch) {
  __shared__ double* target_columns[strip_rows];
  __shared__ const int* target_rows[strip_rows];
  const Share share = share_of_block<&Front::first_tile>(factor, batch);
  const Front front = factor.fronts[share.front];
  const int tile_row = static_cast<int>((sqrt(8.0 * share.item + 1) - 1) / 2);
  const int row = tile_row * strip_rows, column = (share.item - tile_row * (tile_row + 1) / 2) * strip_rows;
  const int rows = min(strip_rows, front.outer - row), columns = min(strip_rows, front.outer - column);
  if (threadIdx.x < columns) {
    const int node = (column + threadIdx.x) / factor.width, component = (column + threadIdx.x) % factor.width;
    const Contribution part = factor.contributions[factor.contribution_of[front.boundary + node]];
    const int* places = target_rows[threadIdx.x] = factor.target_rows + part.rows;
    target_columns[threadIdx.x] = factor.column(factor.fronts[part.target], places[node] + component);
  }
  PanelProduct<UpdateTile> tile;
  multiply_rows(tile, factor, front, front.own, front.outer_row() + row, rows, front.outer_row() + column, columns);

  constexpr int rows_each = UpdateTile::warp_m / 8;
  const int first_row = row + tile.warp_row + tile.g, first_column = tile.warp_column + 2 * tile.t;
  int nodes[rows_each], components[rows_each];
#pragma unroll
  for (int i = 0; i < rows_each; ++i) {
    nodes[i] = (first_row + 8 * i) / factor.width;
    components[i] = first_row + 8 * i - nodes[i] * factor.width;
  }
  tile.for_each_entry([&](double sum, int i, int j) {
    j += first_column;
    if (first_row + i < front.outer && first_row + i >= column + j)
      atomicAdd(target_columns[j] + __ldg(target_rows[j] + nodes[i / 8]) + components[i / 8], -sum);
  });
}

template <class Tile, class Kernel>
int allow_stages(Kernel kernel) {
  constexpr int bytes = PanelProduct<Tile>::shared_bytes;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "preparing to factor");
  return bytes;
}

}  // namespace

void eliminate_fronts(Device device, const FactorView& factor, const FactorPlan& plan) {
  const cudaStream_t stream = stream_of(device);
  const int columns_bytes = allow_stages<ColumnsTile>(update_columns);
  const int update_bytes = allow_stages<UpdateTile>(update_later_fronts);
  const std::vector<Front>& fronts = plan.fronts;
  Buffer<double> blocks(device, std::min<Count>(FactorPlan::most_in_batch, std::ssize(fronts)) * block_area,
                        Memory::scratch);
  for (const FrontBatch& batch : plan.batches) {
    FrontBatch wide = batch;
    for (int column = 0; column < fronts[batch.first].own; column += pivot_block) {
      while (fronts[wide.last - 1].own <= column) --wide.last;
      const auto strips = static_cast<unsigned>(fronts[wide.last].first_strip - fronts[wide.first].first_strip);
      if (column > 0) update_columns<<<strips, ColumnsTile::threads, columns_bytes, stream>>>(factor, wide, column);
      take_pivots<<<wide.last - wide.first, warp_size, 0, stream>>>(factor, wide, column, blocks.data());
      solve_rows<<<strips, strip_rows, 0, stream>>>(factor, wide, column, blocks.data());
    }
    const auto tiles = static_cast<unsigned>(fronts[batch.last].first_tile - fronts[batch.first].first_tile);
    if (tiles > 0) update_later_fronts<<<tiles, UpdateTile::threads, update_bytes, stream>>>(factor, batch);
    check(cudaGetLastError(), "launching a factorisation");
  }
}

}  // namespace tessera::cuda
