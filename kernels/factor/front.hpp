// The pieces of a sparse factor A = L S Lᵀ, where S is a diagonal of signs, as the kernels of both back ends see them.
#pragma once

#include <cmath>

#include "kernels/base/types.hpp"

namespace tessera {

/// A front eliminates at most `most_own` unknowns, `pivot_block` at a time. A GPU takes its rows in strips.
inline constexpr int most_own = 512, pivot_block = 32, strip_rows = 64;

/// Unknowns that are eliminated together, and their columns of L as a dense, column-major panel. Its first rows are
/// their own, and end up holding the upper triangle of X = L₁₁⁻ᵀ S, so that a solve has only products. The outer rows
/// are those of the later nodes that they are coupled to, its boundary.
struct Front {
  Count panel = 0;        ///< where its values start
  Count boundary = 0;     ///< where its boundary's nodes are listed
  Count first_strip = 0;  ///< of its panel's rows, counting those of the fronts before it
  Count first_tile = 0;   ///< likewise, of the lower triangle of its update
  Index first_node = 0;   ///< a place in the order of elimination
  int own = 0, outer = 0;

  /// Columns, and the outer rows in them, start on 32 bytes.
  [[nodiscard]] TESSERA_HOST_DEVICE int outer_row() const { return (own + 3) / 4 * 4; }
  [[nodiscard]] TESSERA_HOST_DEVICE int leading() const { return outer_row() + (outer + 3) / 4 * 4; }
};

/// The columns of one front's update, -L₂₁ S L₂₁ᵀ, that belong to one later front.
struct Contribution {
  Index source, target;
  int first, last;  ///< the nodes of the source's boundary that the target eliminates
  Count rows;       ///< target_rows[rows + k] is where node k of that boundary is in the target's panel, for k >= first
};

/// Fronts that do not depend on each other, with the widest first.
struct FrontBatch {
  Index first, last;
};

enum class PivotRule : std::uint8_t {
  definite,      ///< a negative pivot counts as zero
  semidefinite,  ///< likewise, and zeros are expected, so a doubtful pivot is one too
  indefinite,    ///< it takes either sign
};

struct FactorView {
  int width;
  const Front* fronts;
  const Index* boundary;         ///< the places of each front's, ascending
  const Index* contribution_of;  ///< for each entry of `boundary`
  const Contribution* contributions;
  const int* target_rows;
  double* panels;
  /// For each unknown, in the order of elimination: its entry of S, or 0 if it is left out.
  std::int8_t* signs;
  /// Likewise: the size of its diagonal entry, and after its elimination, that of its pivot as a share of that.
  double* pivot_shares;
  PivotRule rule;

  [[nodiscard]] TESSERA_HOST_DEVICE Count first_unknown(const Front& front) const {
    return Count{front.first_node} * width;
  }
  [[nodiscard]] TESSERA_HOST_DEVICE double* column(const Front& front, int number) const {
    return panels + front.panel + Count{number} * front.leading();
  }
  /// 0 for a pivot within the rounding of its diagonal entry.
  [[nodiscard]] TESSERA_HOST_DEVICE int sign_of(double pivot, double diagonal) const {
    const double least = (rule == PivotRule::semidefinite ? 1e-13 : 1e-14) * diagonal;
    if (pivot > least) return 1;
    return rule == PivotRule::indefinite && pivot < -least ? -1 : 0;
  }
  TESSERA_HOST_DEVICE void record_pivot(Count unknown, double pivot, int sign) const {
    signs[unknown] = static_cast<std::int8_t>(sign);
    pivot_shares[unknown] = sign == 0 ? 0 : std::abs(pivot) / pivot_shares[unknown];
  }
};

}  // namespace tessera
