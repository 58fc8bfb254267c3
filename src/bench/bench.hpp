// What the benchmarks share: timing two ways side by side, and the table of results.
#pragma once

#include <tessera/kernels.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/algebra/block_matrix.hpp"
#include "kernels/device/buffer.hpp"
#include "mesh/prepare/prepare.hpp"
#include "solvers/matrix/element_system.hpp"

namespace tessera {

/// Against a reference in higher precision, relative to the sum of the sizes of the terms.
class Errors {
 public:
  void add(double found, long double exact, long double size);
  [[nodiscard]] double largest() const { return largest_; }
  [[nodiscard]] double mean() const { return count_ > 0 ? sum_ / count_ : 0; }

 private:
  double largest_ = 0, sum_ = 0, count_ = 0;
};

/// One way to do a case.
struct Contender {
  std::string name;
  std::function<void()> run;
  std::function<Errors()> check;  ///< runs it once from a known state; empty if it computes nothing
  double work = 0;                ///< if not the case's
};

struct Measurement {
  std::string name, contender, unit;
  double seconds, rate;
  Errors errors;
};

class Bench {
 public:
  /// `small` asks for sizes that take a moment.
  Bench(const Communicator& comm, Device device, bool small);

  [[nodiscard]] const Communicator& comm() const { return comm_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool is_small() const { return small_; }
  /// The kernel library with our kernels on the device, with the vendor's there, and on the CPU.
  [[nodiscard]] tessera_context* own() const { return own_.get(); }
  [[nodiscard]] tessera_context* vendor() const { return vendor_.get(); }
  [[nodiscard]] tessera_context* cpu() const { return cpu_.get(); }

  /// Times the contenders in turn, so that they share the chip's heat and clock, and prints the median of each.
  /// A rate is `work` a second, and each later one is compared with the first.
  void race(const std::string& name, double work, const std::string& unit, const std::vector<Contender>& contenders);

  [[nodiscard]] const std::vector<Measurement>& measurements() const { return measurements_; }

 private:
  using Context = std::unique_ptr<tessera_context, void (*)(tessera_context*)>;
  static Context open(Backend backend);
  [[nodiscard]] double seconds_for(const Contender& contender, int repeats) const;

  Communicator comm_;
  Device device_;
  bool small_;
  Context own_, vendor_, cpu_;
  std::vector<Measurement> measurements_;
};

/// Throws the library's last error unless the call succeeded.
void check_call(tessera_status status);

/// In [-1, 1), the same on every run.
template <class T>
std::vector<T> random_array(Count count, Global seed) {
  std::vector<T> values(count);
  for (Count i = 0; i < count; ++i)
    values[i] = static_cast<T>(static_cast<double>(mix((seed << 40) + i) >> 11) * 0x1p-52 - 1);
  return values;
}

/// A matrix for the kernel library, with 32-bit indices, which are the fastest for cuSPARSE.
class LibraryMatrix {
 public:
  explicit LibraryMatrix(BlockMatrix<double> matrix);

  [[nodiscard]] const BlockMatrix<double>& matrix() const { return matrix_; }
  void multiply(tessera_context* context, const Buffer<double>& x, Buffer<double>& y) const;

 private:
  BlockMatrix<double> matrix_;
  Buffer<Index> offsets_;
};

Mesh make_cube(const Communicator& comm, Count side, CellType type);

/// Of one material, with nothing fixed.
ElementSystem elastic_system(Device device, Mesh mesh, const MeshOptions& options = {});

void bench_gemm(Bench& bench);
void bench_scatter(Bench& bench);
void bench_apply(Bench& bench, const ElementSystem& system);
/// On the cells of the system. With `is_reduced`, a brick has 8 points.
void bench_tangent(Bench& bench, ElementSystem system, bool is_reduced, int volume_modes);
void bench_refresh(Bench& bench, Mesh cube);
void bench_factor(Bench& bench, Count unknowns, bool with_mumps);

}  // namespace tessera
