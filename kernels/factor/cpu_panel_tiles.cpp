#include <cstring>

#include "kernels/device/cpu_vectors.hpp"
#include "kernels/device/for_each.hpp"
#include "kernels/factor/panel_tiles.hpp"

namespace tessera::cpu {
namespace {

/// Columns at a time, which gives the processor several streams to fetch and several sums to work on.
constexpr int column_group = 8;

/// Calls visit(row, unknown, count) for the runs of a tile's rows whose unknowns follow each other.
template <class Visit>
void for_each_row_run(const TileView& tile, const Visit& visit) {
  if (tile.boundary == nullptr) return visit(0, tile.first_row, tile.rows);
  const Index* node = tile.boundary + tile.first_row / tile.width;
  for (int row = 0, end = -(tile.first_row % tile.width); row < tile.rows; row = end) {
    const Index unknown = *node * tile.width + row - end;
    for (end += tile.width, ++node; end < tile.rows && node[0] == node[-1] + 1; end += tile.width) ++node;
    visit(row, unknown, std::min(end, tile.rows) - row);
  }
}

/// A vector has the sides of one row, or four rows of the only side.
template <int Sides>
class TileLanes {
 public:
  static void multiply(const TileProducts& products, const TileView& tile) {
    const double sign = products.is_outer ? -1 : 1;
    const int items = (tile.rows + rows_each - 1) / rows_each;
    std::array<T, most_items> sums;  // NOLINT(cppcoreguidelines-pro-type-member-init): only `items` are used
    std::fill_n(sums.begin(), items, T{});
    for (int first = 0; first < tile.columns; first += column_group) {
      const Columns columns = columns_from(tile, first);
      std::array<T, column_group> amounts{};
      for (int j = 0; j < std::min(column_group, tile.columns - first); ++j)
        amounts[j] = sign * sides_at(products.from + Count{tile.first_column + first + j} * Sides);
      for (int i = 0; i < items; ++i) {
        T sum = sums[i];
        TESSERA_UNROLL
        for (int j = 0; j < column_group; ++j) sum += rows_at(columns[j], i) * amounts[j];
        sums[i] = sum;
      }
    }
    for_each_row_run(tile, [&](Count row, Count unknown, int count) {
      accumulate(products.to + unknown * Sides, reinterpret_cast<const double*>(sums.data()) + row * Sides,
                 count * Sides);
    });
  }

  static void multiply_transposed(const TileProducts& products, const TileView& tile) {
    const double sign = products.is_outer ? -1 : 1;
    const int items = (tile.rows + rows_each - 1) / rows_each;
    std::array<T, most_items> amounts;  // NOLINT(cppcoreguidelines-pro-type-member-init): likewise
    amounts[items - 1] = T{};
    for_each_row_run(tile, [&](Count row, Count unknown, Count count) {
      std::copy_n(products.from + unknown * Sides, count * Sides,
                  reinterpret_cast<double*>(amounts.data()) + row * Sides);
    });
    Vector<std::size_t{tile_on_cpu.columns} * Sides> results;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (int first = 0; first < tile.columns; first += column_group) {
      const Columns columns = columns_from(tile, first);
      std::array<T, column_group> sums{};
      for (int i = 0; i < items; ++i) {
        TESSERA_UNROLL
        for (int j = 0; j < column_group; ++j) sums[j] += rows_at(columns[j], i) * amounts[i];
      }
      TESSERA_UNROLL
      for (int j = 0; j < column_group; ++j) {
        if (first + j >= tile.columns) break;
        const T sum = sign * products.factor.signs[tile.first_column + first + j] * sums[j];
        if constexpr (Sides == 1) {
          results[first + j] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
        } else {
          std::memcpy(&results[Count{first + j} * Sides], &sum, sizeof sum);
        }
      }
    }
    accumulate(products.to + Count{tile.first_column} * Sides, results.data(), tile.columns * Sides);
  }

 private:
  static constexpr int rows_each = Sides == 1 ? 4 : 1, most_items = tile_on_cpu.rows / rows_each;
  using T = typename VectorOf<double, rows_each * Sides * 8>::Type;
  using Columns = std::array<const double*, column_group>;

  /// Past the tile's end, the last one is repeated.
  static Columns columns_from(const TileView& tile, int first) {
    Columns columns{};
    for (int j = 0; j < column_group; ++j)
      columns[j] = tile.values + std::min(first + j, tile.columns - 1) * tile.leading;
    return columns;
  }
  static T loaded(const double* values) {
    T vector;
    std::memcpy(&vector, values, sizeof vector);
    return vector;
  }
  static T sides_at(const double* values) { return Sides == 1 ? *values - T{} : loaded(values); }
  static auto rows_at(const double* column, Count item) {
    if constexpr (Sides == 1) {
      return loaded(column + item * rows_each);
    } else {
      return column[item];
    }
  }
};

TESSERA_VECTORISED void multiply_tile(const TileProducts& products, Count number) {
  const TileView tile(products, number, tile_on_cpu);
  if (products.sides == 1) {
    products.is_transposed ? TileLanes<1>::multiply_transposed(products, tile) : TileLanes<1>::multiply(products, tile);
  } else {
    using Lanes = TileLanes<sides_at_once>;
    products.is_transposed ? Lanes::multiply_transposed(products, tile) : Lanes::multiply(products, tile);
  }
}

}  // namespace

void multiply_tiles(const TileProducts& products) {
  for_each_run(products.count, [&](Count first, Count last) {
    for (Count number = first; number < last; ++number) multiply_tile(products, number);
  });
}

}  // namespace tessera::cpu
