#include "solvers/diagnosis.hpp"

#include <cmath>

#include "kernels/algebra/aggregation.hpp"
#include "kernels/algebra/smoothing.hpp"
#include "kernels/dense.hpp"
#include "kernels/vector_kernels.hpp"

namespace tessera {
namespace {

double dot(const ElementSystem& system, const Buffer<double>& x, const Buffer<double>& y) {
  return system.layout.comm().sum(sum_over(system.device, x.size(), DotTerm{x.data(), y.data()}));
}

Buffer<double> times(Stiffness& stiffness, const Buffer<double>& x) {
  Buffer<double> y(x.device(), x.size());
  stiffness.apply(x.data(), y.data());
  return y;
}

}  // namespace

bool is_symmetric(Stiffness& stiffness) {
  const ElementSystem& system = stiffness.system();
  const Count size = system.owned_size();
  // Entries of about D^(-1/2), so that stiff and soft rows weigh alike.
  const auto random = [&](Global seed) {
    Buffer<double> x(system.device, size);
    CycleKernels<double>::random_residual(stiffness.diagonal(), 1, seed + system.layout.first() * system.width,
                                          x.data());
    for_each(system.device, size, CopyFree{x.data(), x.data(), system.fixed.data()});
    return x;
  };
  const Buffer<double> x = random(0), y = random(system.total_size()), ax = times(stiffness, x),
                       ay = times(stiffness, y);
  const double scale =
      std::sqrt(system.layout.comm().sum(sum_over(system.device, size, ProductSquareTerm{x.data(), ay.data()})));
  return std::abs(dot(system, x, ay) - dot(system, y, ax)) <= 1e-11 * scale;
}

bool has_free_motion(Stiffness& stiffness) {
  const ElementSystem& system = stiffness.system();
  const Modes modes =
      rigid_modes(system.points, system.dim, system.layout.owned(), system.width, system.fixed, system.box.centre());
  std::vector<Buffer<double>> motions;
  std::vector<double> sizes;  // √(mᵀ D m)
  for (int m = 0; m < modes.count; ++m) {
    Buffer<double> motion = column_of(modes, m), weighted(system.device, motion.size());
    for_each(system.device, motion.size(),
             Pointwise{weighted.data(), motion.data(), stiffness.diagonal().data(), false});
    const double size = std::sqrt(std::abs(dot(system, motion, weighted)));
    if (!(size > 0)) continue;
    motions.push_back(std::move(motion));
    sizes.push_back(size);
  }
  // The modes may depend on each other, as when few nodes are free. Only a further null vector is a motion.
  const auto count = static_cast<int>(motions.size());
  DenseMatrix energies(count, count), overlaps(count, count);
  for (int j = 0; j < count; ++j) {
    const Buffer<double> forces = times(stiffness, motions[j]);
    Buffer<double> weighted(system.device, forces.size());
    for_each(system.device, forces.size(),
             Pointwise{weighted.data(), motions[j].data(), stiffness.diagonal().data(), false});
    for (int i = 0; i < count; ++i) {
      energies(i, j) = dot(system, motions[i], forces) / (sizes[i] * sizes[j]);
      overlaps(i, j) = dot(system, motions[i], weighted) / (sizes[i] * sizes[j]);
    }
  }
  return null_space(energies, 2e-15).size() > null_space(overlaps, 1e-10).size();
}

}  // namespace tessera
