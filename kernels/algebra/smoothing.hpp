// The kernels of a multigrid cycle, in float or double.
#pragma once

#include "kernels/algebra/block_matrix.hpp"

namespace tessera {

/// A step of a polynomial in D⁻¹A: next = x + keep (x - previous) + gain D⁻¹ (b - A x).
template <class Real>
struct Relaxation {
  Real* next;
  const Real* x;         ///< null for zeros
  const Real* previous;  ///< null for zeros; it may be `next`
  const Real* b;
  const Real* inverse;  ///< the row-major blocks of D⁻¹
  Real keep, gain;
};

template <class Real>
struct CycleKernels {
  /// With A x given, or null for zeros.
  static void relax(Device device, Count nodes, int width, const Relaxation<Real>& step, const Real* product);
  /// With A x formed on the way.
  static void relax(const BlockMatrix<Real>& matrix, const Relaxation<Real>& step);

  /// y = start + factor A x, where `start` may be y, or null for zeros.
  static void multiply(const BlockMatrix<Real>& matrix, const Real* x, Real* y, Real factor = 1,
                       const Real* start = nullptr);

  /// y = a x + b y. With b = 0, y is not read.
  static void combine(Device device, Count size, Real a, const Real* x, Real b, Real* y);

  /// Values that depend only on first + i, scaled so that stiff and soft entries weigh alike under D⁻¹.
  static void random_residual(const Buffer<Real>& inverse, int width, Global first, Real* r);

  /// to = scale from
  static void narrow(Device device, Count size, double scale, const double* from, Real* to);
  static void widen(Device device, Count size, double scale, const Real* from, double* to);
};

/// Inverts diagonal blocks, leaving out the fixed unknowns, if `fixed` is given, and any that depend on others.
Buffer<double> inverted_blocks(Device device, const double* blocks, Count nodes, int width, const std::uint8_t* fixed);

}  // namespace tessera
