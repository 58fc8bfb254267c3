// What the CUDA back end offers to host code, with no CUDA header in sight. Each template is instantiated in a .cu
// file.
#pragma once

#include <memory>

#include "kernels/base/types.hpp"
#include "kernels/device/device.hpp"

/// Leaves the calling function with cuda::call if `device` is a GPU. A build without CUDA never links the call.
#if TESSERA_HAVE_CUDA
#define TESSERA_RETURN_IF_CUDA(device, ...) \
  if ((device).is_cuda()) return ::tessera::cuda::__VA_ARGS__
#else
#define TESSERA_RETURN_IF_CUDA(device, ...) static_cast<void>(device)
#endif

namespace tessera {
class Bins;
template <class Real>
struct CellProductView;
struct FactorPlan;
struct FactorView;
struct GraphView;
struct TileProducts;
template <class T>
struct Gemm;
template <class T>
struct SparseProduct;
enum class ScatterMethod : std::uint8_t;
}  // namespace tessera

namespace tessera::cuda {

void* allocate(Device device, std::size_t bytes, Memory memory);
void release(Device device, void* pointer, std::size_t bytes, Memory memory) noexcept;
void copy(Device device, void* to, const void* from, std::size_t bytes);
/// `runs` runs of `bytes`, each a pitch after the last.
void copy_runs(Device device, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t bytes, std::size_t runs);
void zero(Device device, void* pointer, std::size_t bytes);
void synchronize(Device device);
/// An event is a cudaEvent_t, which the first record() makes.
void record(Device device, std::shared_ptr<void>& event);
void wait_for(void* event);
/// Whether kernels can use it as it is. Throws for another GPU's memory.
bool is_on_gpu(const void* pointer);
/// Returns the GPU to switch back to, or -1 if there is no need.
int switch_gpu(int ordinal) noexcept;
/// The GPU whose context is current in this thread, or -1. It opens none.
int gpu_in_use();

template <class Kernel>
void for_each(Device device, Count count, const Kernel& kernel);
template <class Term>
double sum_over(Device device, Count count, const Term& term);

void gemm(Device device, const Gemm<float>& product);
void gemm(Device device, const Gemm<double>& product);
template <class T>
void nested_gemm(Device device, const Gemm<T>& product, Fault* fault);
template <class T>
void multiply(Device device, const SparseProduct<T>& product);
template <class Source>
void scatter_add(Device device, const Source& source, ScatterMethod method);
template <class T>
void histogram(Device device, const T* values, Count count, const Bins& bins, Count* counts);
template <class Real>
void add_cell_products(Device device, const CellProductView<Real>& cells, Count first, Count last, const Real* x,
                       Real* y);
template <class Real>
void add_tangent_products(Device device, const CellProductView<Real>& cells, Count first, Count last, const Real* x,
                          Real* y);
/// Turns the assembled panels into the factor.
void eliminate_fronts(Device device, const FactorView& factor, const FactorPlan& plan);
void multiply_tiles(Device device, const TileProducts& products);
void exclusive_scan(Device device, Count* values, Count count);
/// Fills the sorted rows of a b; or with no `columns`, sets offsets[row] to each row's length.
void graph_product(Device device, const GraphView& a, const GraphView& b, Count* offsets, Index* columns);

/// cuBLAS's and cuSPARSE's, made by the first call that needs them.
struct VendorHandles;
template <class T>
void vendor_gemm(std::shared_ptr<VendorHandles>& handles, Device device, const Gemm<T>& product);
template <class T>
void vendor_multiply(std::shared_ptr<VendorHandles>& handles, Device device, const SparseProduct<T>& product);

}  // namespace tessera::cuda
