#include "solvers/linear/petsc_preconditioner.hpp"

namespace tessera {
namespace {

class PetscFactor final : public PetscPreconditioner {
 public:
  PetscFactor(const ConstrainedMatrix& matrix, Mat shell)
      : PetscPreconditioner(matrix, shell),
        counts_pivots_(matrix.system().is_symmetric && matrix.system().may_be_indefinite() &&
                       petsc_option("-pc_type").empty() && petsc_option("-pc_factor_mat_solver_type").empty()) {
    PC pc = PetscPreconditioner::native();
    use_factorisation(pc, matrix.system().is_symmetric ? PCCHOLESKY : PCLU);
    check(PCSetFromOptions(pc), Status::bad_input);
    if (counts_pivots_) count_negative_pivots(pc);
    set_up(pc);
  }

  /// The ordering and the symbolic factor are kept.
  std::optional<Freshness> refresh(Freshness /*least*/) override {
    take_values();
    return Freshness::as_new;
  }

  [[nodiscard]] bool is_indefinite() const override { return counts_pivots_ && has_negative_pivots(native()); }

 private:
  bool counts_pivots_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_petsc_factor(const ConstrainedMatrix& matrix, Mat shell) {
  return std::make_unique<PetscFactor>(matrix, shell);
}

}  // namespace tessera
