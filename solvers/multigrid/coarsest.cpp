#include "solvers/multigrid/coarsest.hpp"

#include "kernels/algebra/dense_inverse.hpp"
#include "solvers/direct/factor_place.hpp"
#include "solvers/direct/root_factor.hpp"
#include "solvers/petsc/direct.hpp"
#include "solvers/petsc/host_matrix.hpp"

namespace tessera {
namespace {

constexpr Count most_dense_on_gpu = 8000, most_dense_on_cpu = 800;

/// Every rank inverts the whole matrix and keeps its own rows, so a solve needs one gather and no scatter.
class RedundantInverse final : public Operator {
 public:
  explicit RedundantInverse(const DistributedMatrix& matrix)
      : comm_(matrix.columns.comm()),
        counts_(comm_.all_gather(std::vector{static_cast<int>(matrix.columns.owned() * matrix.rows.width)})),
        offsets_(offsets_of(counts_)),
        inverse_(gather_everywhere(matrix), offsets_[comm_.rank()], counts_[comm_.rank()]),
        whole_(matrix.rows.device(), comm_.size() > 1 ? offsets_.back() : 0),
        on_host_(whole_.device(), whole_.size(), Memory::pinned) {}

  void apply(const double* x, double* y) override {
    if (comm_.size() == 1) return inverse_.apply(x, y);
    const Device device = whole_.device();
    device.transfer(on_host_.data() + offsets_[comm_.rank()], x, counts_[comm_.rank()] * sizeof(double));
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, on_host_.data(), counts_.data(), offsets_.data(), MPI_DOUBLE,
                   comm_.get());
    if (counts_[comm_.rank()] == 0) return;
    device.copy(whole_.data(), on_host_.data(), whole_.bytes());
    inverse_.apply(whole_.data(), y);
  }

 private:
  Communicator comm_;
  std::vector<int> counts_, offsets_;
  DenseInverse inverse_;
  Buffer<double> whole_, on_host_;
};

/// An aggregate of too few nodes cannot carry all the modes, which leaves the matrix singular. The prolongator maps
/// that null space to zero, so any positive stiffness will do for it.
void make_definite(HostBlocks& matrix) {
  const Count width = matrix.width;
  for (Count row = 0; row < matrix.rows(); ++row) {
    for (Count k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) {
      for (Count i = 0; matrix.columns[k] == row && i < width; ++i) {
        double& value = matrix.values[(k * width + i) * width + i];
        value = value > 0 ? value * (1 + 1e-14) : 1;
      }
    }
  }
}

}  // namespace

std::unique_ptr<Operator> invert_coarsest(const DistributedMatrix& matrix) {
  const Device device = matrix.rows.device();
  const Count size = matrix.columns.total() * matrix.rows.width;
  if (size <= (device.is_cuda() ? most_dense_on_gpu : most_dense_on_cpu)) {
    return std::make_unique<RedundantInverse>(matrix);
  }
  if (!has_petsc_options("-coarse_")) {
    const RootPlan plan = PendingPlan(*matrix.rows.graph, matrix.columns, matrix.rows.width).get();
    if (place_for(plan.size, device, matrix.columns.comm()) == FactorPlace::root) {
      auto factor = std::make_unique<RootFactor>(device, matrix.columns, matrix.rows.width, plan);
      factor->factor(matrix, PivotRule::semidefinite);
      return factor;
    }
  }
  HostBlocks host = download(matrix.rows);
  make_definite(host);
  const OwnedMat whole = to_petsc(host, matrix.columns);
  check(MatSetOption(whole, MAT_SPD, PETSC_TRUE));
  return std::make_unique<DirectInverse>(device, whole);
}

}  // namespace tessera
