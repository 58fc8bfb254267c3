// Products of a factor's panels with vectors, tile by tile. They are all the arithmetic of a solve.
#pragma once

#include <algorithm>

#include "kernels/factor/front.hpp"

namespace tessera {

/// So many right-hand sides share one pass over the factor.
inline constexpr int sides_at_once = 8;

struct TileShape {
  int rows, columns;
};
inline constexpr TileShape tile_on_gpu{64, 32}, tile_on_cpu{512, 128};

/// A part of a front's X, or of its outer rows.
struct PanelTile {
  Index front;
  int row, column;
};

/// Adds the products of tiles to a vector: with X, or with -L₂₁ if they are outer, or with S times the transpose of
/// that. Vectors are [unknown in the order of elimination][side].
struct TileProducts {
  FactorView factor;
  const PanelTile* tiles;
  Count count;
  bool is_outer, is_transposed;
  int sides;  ///< 1 or sides_at_once
  const double* from;
  double* to;
};

/// Where one of those tiles is. Its values have zeros up to the next multiple of four rows.
struct TileView {
  TESSERA_HOST_DEVICE TileView(const TileProducts& products, Count number, TileShape shape)
      : width(products.factor.width) {
    const PanelTile tile = products.tiles[number];
    const Front front = products.factor.fronts[tile.front];
    values = products.factor.column(front, tile.column) + (products.is_outer ? front.outer_row() : 0) + tile.row;
    leading = front.leading();
    columns = std::min(shape.columns, front.own - tile.column);
    rows = std::min(shape.rows, (products.is_outer ? front.outer : tile.column + columns) - tile.row);
    first_column = front.first_node * width + tile.column;
    first_row = (products.is_outer ? 0 : front.first_node * width) + tile.row;
    boundary = products.is_outer ? products.factor.boundary + front.boundary : nullptr;
  }

  [[nodiscard]] TESSERA_HOST_DEVICE Index unknown_of_row(int row) const {
    row += first_row;
    return boundary != nullptr ? boundary[row / width] * width + row % width : row;
  }

  int width;
  const double* values = nullptr;
  Count leading = 0;
  int rows = 0, columns = 0;
  Index first_row = 0, first_column = 0;  ///< unknowns; but outer rows count from the front's first
  const Index* boundary = nullptr;        ///< null for X
};

namespace cpu {
void multiply_tiles(const TileProducts& products);
}

}  // namespace tessera
