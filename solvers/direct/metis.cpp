#include "solvers/direct/metis.hpp"

#include <dlfcn.h>
#include <metis.h>

#include <array>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <numeric>
#include <optional>

#include "kernels/base/error.hpp"

namespace tessera {
namespace {

/// How many random numbers METIS has drawn in this thread's call, if that is one of ours.
thread_local std::optional<Global> draws;

}  // namespace
}  // namespace tessera

// METIS keeps one stream of random numbers for the process, so threads would wait for it, and no two runs would agree.
// It draws them through these two, which give each of our calls a stream of its own, and pass all others on.
extern "C" [[gnu::weak]] void gk_randinit(std::uint64_t seed) {
  if (tessera::draws) return;
  const auto of_metis = reinterpret_cast<decltype(&gk_randinit)>(dlsym(RTLD_NEXT, "gk_randinit"));
  of_metis != nullptr ? of_metis(seed) : srandom(static_cast<unsigned>(seed));
}

extern "C" [[gnu::weak]] std::uint32_t gk_randint32() {
  if (tessera::draws) return static_cast<std::uint32_t>(tessera::mix(++*tessera::draws) >> 33);
  static const auto of_metis = reinterpret_cast<decltype(&gk_randint32)>(dlsym(RTLD_NEXT, "gk_randint32"));
  return of_metis != nullptr ? of_metis() : static_cast<std::uint32_t>(random());
}

namespace tessera {
namespace {

/// A graph in METIS's integers.
struct MetisInput {
  explicit MetisInput(const HostGraph& graph)
      : nodes(static_cast<idx_t>(graph.rows())),
        offsets(graph.offsets.begin(), graph.offsets.end()),
        columns(graph.columns.begin(), graph.columns.end()) {
    if (graph.offsets.back() > std::numeric_limits<idx_t>::max() / 2)
      throw Error(Status::out_of_resource, "the matrix has too many entries for METIS to order");
    METIS_SetDefaultOptions(options.data());
    options[METIS_OPTION_COMPRESS] = 0;  // a node's unknowns are one already
    options[METIS_OPTION_NITER] = 1;  // more passes of refinement take a quarter longer, and save 2% of the operations
  }

  /// Returns how many random numbers it drew from this thread's stream.
  Global bisect(std::vector<idx_t>& sides) {
    idx_t cut_size = 0;
    sides.resize(nodes);
    return call([&] {
      return METIS_ComputeVertexSeparator(&nodes, offsets.data(), columns.data(), nullptr, options.data(), &cut_size,
                                          sides.data());
    });
  }

  /// METIS_NodeND would take over the process's handlers of signals.
  void order(std::vector<idx_t>& found) {
    std::vector<idx_t> places(nodes);
    idx_t size = 0;
    found.resize(nodes);
    call([&] {
      return METIS_NodeNDP(nodes, offsets.data(), columns.data(), nullptr, 1, options.data(), found.data(),
                           places.data(), &size);
    });
  }

  template <class Call>
  static Global call(const Call& routine) {
    draws = 0;
    const int status = routine();
    const Global drawn = draws.value_or(0);
    draws.reset();
    if (status != METIS_OK) throw Error(Status::internal, "internal fault: METIS could not order the matrix");
    return drawn;
  }

  idx_t nodes;
  std::vector<idx_t> offsets, columns;
  std::array<idx_t, METIS_NOPTIONS> options{};
};

/// Runs work with the C library's stream to itself, and leaves the process's own stream as it was.
template <class Work>
void with_shared_stream(const Work& work) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  struct Loan {
    std::array<std::int32_t, 32> state{};
    char* of_process = initstate(1, reinterpret_cast<char*>(state.data()), sizeof state);
    Loan() = default;
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { setstate(of_process); }
  } const loan;
  work();
}

/// METIS does not see our streams if it was linked to call its own, or if a library hides ours, as libtessera does.
/// The calls then take turns.
template <class Work>
void with_random_numbers(const Work& work) {
  static const bool has_own_streams = [] {
    Global drawn = 0;
    std::vector<idx_t> sides;
    with_shared_stream([&] { drawn = MetisInput({{0, 1, 3, 4}, {1, 0, 2, 1}}).bisect(sides); });
    return drawn > 0;
  }();
  has_own_streams ? work() : with_shared_stream(work);
}

}  // namespace

std::vector<std::uint8_t> metis_bisect(const HostGraph& graph) {
  std::vector<idx_t> sides;
  with_random_numbers([&] { MetisInput(graph).bisect(sides); });
  return {sides.begin(), sides.end()};
}

std::vector<Index> metis_order(const HostGraph& graph) {
  std::vector<idx_t> order(graph.rows());
  std::iota(order.begin(), order.end(), 0);
  if (!graph.columns.empty()) with_random_numbers([&] { MetisInput(graph).order(order); });
  return {order.begin(), order.end()};
}

}  // namespace tessera
