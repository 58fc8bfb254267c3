#pragma once

#include "solvers/linear/factor_prospect.hpp"
#include "solvers/linear/preconditioner.hpp"

namespace tessera {

/// Collective. Throws, and names the unknown, if a pivot of the system's factor is zero. `product`, if given,
/// multiplies by the same matrix without the rounding of its assembly, which tells a very slender part from a free one.
void require_sound_pivots(RootFactor& factor, const Pivots& pivots, const ElementSystem& system, Operator* product);

/// Tessera's own factor of a symmetric matrix. Everything is collective, and throws if a pivot is zero.
class FactorPreconditioner final : public Preconditioner {
 public:
  /// All must outlive it.
  FactorPreconditioner(const ConstrainedMatrix& matrix, FactorProspect& prospect, Operator* product);

  void apply(const double* x, double* y) override;
  /// The ordering and the memory are kept.
  std::optional<Freshness> refresh(Freshness least) override;

  [[nodiscard]] const char* name() const override { return "Tessera factor"; }
  [[nodiscard]] bool is_indefinite() const override { return pivots_.negative > 0; }
  [[nodiscard]] std::optional<Error> zero_pivot() const override;
  std::unique_ptr<RootFactor> take_factor() override { return pivots_.zero == 0 ? std::move(factor_) : nullptr; }

 private:
  void eliminate();

  const ConstrainedMatrix* matrix_;
  FactorProspect* prospect_;
  Operator* product_;
  std::unique_ptr<RootFactor> factor_;
  Pivots pivots_;
};

}  // namespace tessera
