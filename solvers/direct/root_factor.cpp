#include "solvers/direct/root_factor.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "solvers/direct/ordering.hpp"

namespace tessera {
namespace {

/// All ranks' items in their order, on the root. An item is `each` values.
template <class T>
std::vector<T> gathered(const Communicator& comm, const std::vector<T>& values, int each = 1) {
  const std::vector<int> counts = comm.all_gather(std::vector{static_cast<int>(values.size() / each)});
  const std::vector<int> offsets = offsets_of(counts);
  std::vector<T> all;
  comm.together([&] { all.resize(comm.is_root() ? Count{offsets.back()} * each : 0); });
  const MpiItem<T> item(each);
  MPI_Gatherv(values.data(), counts[comm.rank()], item.get(), all.data(), counts.data(), offsets.data(), item.get(), 0,
              comm.get());
  return all;
}

/// With global columns.
HostGraph gathered(const Graph& rows, const Layout& columns) {
  const Communicator& comm = columns.comm();
  HostGraph own;
  comm.together([&] { own = host_copy(rows); });
  if (comm.size() == 1) return own;
  for (Index& column : own.columns) column = static_cast<Index>(columns.global_of(column));
  const Count before = comm.offset(std::ssize(own.columns));
  for (Count& offset : own.offsets) offset += before;
  if (!comm.is_root()) own.offsets.erase(own.offsets.begin());
  return {gathered(comm, own.offsets), gathered(comm, own.columns)};
}

std::uint64_t digest_of(const HostGraph& graph) {
  std::uint64_t digest = mix(graph.rows());
  for (Count row = 0; row < graph.rows(); ++row) {
    for (const Index column : graph.row(row)) digest += mix(row * graph.rows() + column);
  }
  return digest;
}

template <class T>
T of_root(const Communicator& comm, const T& value) {
  std::vector<T> values{value};
  comm.broadcast(values);
  return values.front();
}

}  // namespace

PendingPlan::PendingPlan(const Graph& rows, const Layout& columns, int width, const RootPlan& known)
    : comm_(columns.comm()) {
  if (columns.total() * width > std::numeric_limits<Index>::max())
    throw Error(Status::out_of_resource, "the model has too many unknowns for a factor");
  HostGraph graph = gathered(rows, columns);
  if (!comm_.is_root()) return;
  // A small one is not worth a thread. With both policies, get() does the work if none can be had.
  const std::launch policy = graph.rows() < 5000 ? std::launch::deferred : std::launch::async | std::launch::deferred;
  on_root_ = std::async(policy, [graph = std::move(graph), width, known] {
    const std::uint64_t digest = digest_of(graph);
    if (known.plan && known.digest == digest) return known;
    const std::shared_ptr<const FactorPlan> plan = plan_factor(graph, width);
    return RootPlan{plan, plan->size, digest};
  });
}

RootPlan PendingPlan::get() {
  RootPlan plan;
  comm_.together([&] {
    if (comm_.is_root()) plan = on_root_.get();
  });
  plan.size = of_root(comm_, plan.size);
  return plan;
}

RootFactor::RootFactor(Device device, const Layout& layout, int width, const RootPlan& plan)
    : device_(device),
      comm_(layout.comm()),
      counts_(comm_.all_gather(std::vector{static_cast<int>(layout.owned() * width)})),
      offsets_(offsets_of(counts_)) {
  comm_.together([&] {
    if (comm_.is_root()) factor_ = std::make_unique<SparseFactor>(device, plan.plan);
  });
}

Pivots RootFactor::factor(const DistributedMatrix& matrix, PivotRule rule, const std::uint8_t* held) {
  Pivots pivots;
  if (comm_.size() == 1) {
    comm_.together([&] { pivots = factor_->factor(matrix.rows, rule, held); });
    return pivots;
  }
  const HostGraph graph = gathered(*matrix.rows.graph, matrix.columns);
  std::vector<double> values;
  std::vector<std::uint8_t> flags(counts_[comm_.rank()]);
  comm_.together([&] {
    values = matrix.rows.values.download();
    if (held != nullptr) device_.transfer(flags.data(), held, flags.size());
  });
  values = gathered(comm_, values, matrix.rows.area());
  flags = gathered(comm_, flags);
  comm_.together([&] {
    if (!factor_) return;
    BlockMatrix<double> whole = matrix_on(Graph{{device_, graph.offsets}, {device_, graph.columns}, graph.rows()},
                                          matrix.rows.height, matrix.rows.width);
    whole.values.upload(std::exchange(values, {}));
    pivots = factor_->factor(whole, rule, Buffer<std::uint8_t>(device_, flags).data());
  });
  return of_root(comm_, pivots);
}

WeakestPivot RootFactor::weakest_pivot() const {
  return of_root(comm_, factor_ ? factor_->weakest_pivot() : WeakestPivot());
}

void RootFactor::solve(const double* b, double* x, int count) {
  if (comm_.size() == 1) return factor_->solve(b, x, count);
  // The root's own entries come first, so it gathers and scatters in place.
  const Count own = counts_[comm_.rank()], size = factor_ ? offsets_.back() : own;
  if (comm_.any(on_host_.size() < size * count)) {
    comm_.together([&] {
      on_host_ = {device_, size * count, Memory::pinned};
      whole_ = {device_, factor_ ? size * count : 0};
    });
  }
  for (int k = 0; k < count; ++k) {
    double* values = on_host_.data() + k * size;
    device_.transfer(values, b + k * own, own * sizeof(double));
    MPI_Gatherv(factor_ ? MPI_IN_PLACE : values, static_cast<int>(own), MPI_DOUBLE, values, counts_.data(),
                offsets_.data(), MPI_DOUBLE, 0, comm_.get());
  }
  if (factor_) {
    device_.copy(whole_.data(), on_host_.data(), size * count * sizeof(double));
    factor_->solve(whole_.data(), whole_.data(), count);
    device_.transfer(on_host_.data(), whole_.data(), size * count * sizeof(double));
  }
  for (int k = 0; k < count; ++k) {
    double* values = on_host_.data() + k * size;
    MPI_Scatterv(values, counts_.data(), offsets_.data(), MPI_DOUBLE, factor_ ? MPI_IN_PLACE : values,
                 static_cast<int>(own), MPI_DOUBLE, 0, comm_.get());
    device_.transfer(x + k * own, values, own * sizeof(double));
  }
}

}  // namespace tessera
