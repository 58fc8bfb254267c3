#include "src/bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "mesh/prepare/memory_budget.hpp"
#include "solvers/terms/loading.hpp"
#include "src/bench/linear_system.hpp"

namespace tessera {

void Errors::add(double found, long double exact, long double size) {
  const auto error = static_cast<double>(found == exact ? 0 : std::abs(found - exact) / size);
  largest_ = std::isnan(error) ? error : std::max(largest_, error);
  sum_ += error;
  ++count_;
}

void check_call(tessera_status status) {
  if (status != TESSERA_OK) throw Error(static_cast<Status>(status), tessera_last_error());
}

Bench::Context Bench::open(Backend backend) {
  tessera_context* context = nullptr;
  check_call(
      tessera_context_create(backend == Backend::cuda ? TESSERA_BACKEND_CUDA : TESSERA_BACKEND_CPU, -1, &context));
  return {context, tessera_context_destroy};
}

Bench::Bench(const Communicator& comm, Device device, bool small)
    : comm_(comm),
      device_(device),
      small_(small),
      own_(open(device.backend())),
      vendor_(open(device.backend())),
      cpu_(open(Backend::cpu)) {
  if (device.is_cuda()) check_call(tessera_set_provider(vendor(), TESSERA_PROVIDER_VENDOR));
}

double Bench::seconds_for(const Contender& contender, int repeats) const {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) contender.run();
  device_.synchronize();
  return comm_.max(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()) / repeats;
}

void Bench::race(const std::string& name, double work, const std::string& unit,
                 const std::vector<Contender>& contenders) {
  int rounds = 7;
  const double least_seconds = small_ ? 1e-4 : 1e-2;  // of each round, to drown the cost of waiting
  std::vector<Errors> errors;
  std::vector<int> repeats;
  for (const Contender& contender : contenders) {
    errors.push_back(contender.check ? contender.check() : Errors());
    const bool is_long = seconds_for(contender, 1) > 1;
    if (is_long) rounds = 3;
    repeats.push_back(is_long ? 1 : static_cast<int>(std::min(least_seconds / seconds_for(contender, 1), 1e4)) + 1);
  }
  std::vector<std::vector<double>> times(contenders.size(), std::vector<double>(rounds));
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t c = 0; c < contenders.size(); ++c) times[c][round] = seconds_for(contenders[c], repeats[c]);
  }

  if (comm_.is_root()) fmt::print("{}\n", name);
  const std::size_t first = measurements_.size();
  for (std::size_t c = 0; c < contenders.size(); ++c) {
    std::ranges::sort(times[c]);
    const double seconds = times[c][rounds / 2], rate = (contenders[c].work > 0 ? contenders[c].work : work) / seconds;
    measurements_.push_back({name, contenders[c].name, unit, seconds, rate, errors[c]});
    std::string line =
        fmt::format("  {:<16}{:>10.4f} ms {:>9.2f} {:<8}", contenders[c].name, 1e3 * seconds, rate, unit);
    if (contenders[c].check)
      line += fmt::format(" error {:.1e} largest, {:.1e} mean", errors[c].largest(), errors[c].mean());
    if (c > 0) line += fmt::format("  ({} is at {:.0f}%)", contenders[0].name, 100 * measurements_[first].rate / rate);
    if (comm_.is_root()) fmt::print("{}\n", line);
  }
  static_cast<void>(std::fflush(stdout));
}

LibraryMatrix::LibraryMatrix(BlockMatrix<double> matrix) : matrix_(std::move(matrix)) {
  const std::vector<Count> offsets = matrix_.graph->offsets.download();
  offsets_ = {matrix_.device(), std::vector<Index>(offsets.begin(), offsets.end())};
}

void LibraryMatrix::multiply(tessera_context* context, const Buffer<double>& x, Buffer<double>& y) const {
  const Graph& graph = *matrix_.graph;
  const tessera_pattern pattern{graph.rows(),
                                graph.column_count,
                                graph.entries(),
                                matrix_.width,
                                {offsets_.data(), TESSERA_INT32, 0},
                                {graph.columns.data(), TESSERA_INT32, 0}};
  check_call(
      tessera_sparse_multiply(context, TESSERA_DOUBLE, 1, &pattern, matrix_.values.data(), x.data(), 0, y.data()));
}

Mesh make_cube(const Communicator& comm, Count side, CellType type) {
  const Box box{.cells = {side, side, side}, .type = type};
  require_memory_for(comm, counts_of(box), "the cube");
  return make_box(comm, box, "the cube");
}

ElementSystem elastic_system(Device device, Mesh mesh, const MeshOptions& options) {
  const PreparedMesh prepared = prepare(std::move(mesh), options);
  const Model model{.formulation = {.plain_bricks = true}, .materials = {{.young = 1, .poisson = 0.3}}};
  const Body body(prepared, model);
  Reporter silent;
  return make_element_system(device, body, make_conditions(body, {}, silent));
}

}  // namespace tessera
