// The matrix-free kernels, against element matrices from gemm.
#include "kernels/matrix_free/cell_product.hpp"
#include "kernels/device/cpu_vectors.hpp"

#include "kernels/algebra/block_matrix.hpp"
#include "kernels/elements/elements.hpp"
#include "tests/support/models.hpp"

namespace tessera {
namespace {

TESSERA_ON_EACH_BACKEND(CellProducts);

/// Sheared cells of two materials. They take their nodes at random from a few copies of one cell's, so that some nodes
/// have more uses in a patch than it has slots for; or with many copies, so that a patch has all the nodes it can hold.
class Cells {
 public:
  static constexpr Count count = 301;

  Cells(Device device, CellType type, const Formulation& formulation, bool straight, Count copies)
      : device_(device),
        degree_(stiffness_degree(type, !straight, formulation.axisymmetric())),
        basis_(type, degree_, device) {
    const ReferenceCell& cell = reference_cell(type);
    std::vector<Point> points;
    const std::vector<double> bends = random_values(copies * cell.node_count);
    for (Count node = 0; node < copies * cell.node_count; ++node) {
      const Point& xi = cell.positions[node % cell.node_count];
      points.push_back({3 + xi[0] + 0.3 * xi[1], 2 * xi[1] + (straight ? 0 : 0.02 * bends[node]), xi[2] - 0.2 * xi[0]});
    }
    std::vector<Index> materials;
    for (Count k = 0; k < count * cell.node_count; ++k) {
      nodes_.push_back(static_cast<Index>(mix(k) % copies * cell.node_count + k % cell.node_count));
      if (k < count) materials.push_back(static_cast<Index>(mix(k) >> 63));
    }
    device_nodes_ = {device, nodes_};
    materials_ = {device, materials};
    points_ = {device, points};
    view_ = {formulation,       count,         device_nodes_.data(), points_.data(), materials_.data(),
             constants_.data(), basis_.view(), basis_.view()};
    groups_ = std::make_unique<CellGroups>(device, view_, type, degree_, straight);
    x_ = random_values(points_.size() * formulation.width(), 3);
  }

  [[nodiscard]] std::vector<double> expected() const {
    const Count width = view_.formulation.width(), size = view_.geometry.nodes * width;
    std::vector<double> y(x_.size());
    form_cell_matrices(device_, view_, [&](Count first, Count cells, const double* values) {
      std::vector<double> k(cells * size * size);
      device_.transfer(k.data(), values, k.size() * sizeof(double));
      const auto entry = [&](Count cell, Count i) {
        return nodes_[((first + cell) * size + i) / width] * width + i % width;
      };
      for (Count i = 0; i < std::ssize(k); ++i) {
        y[entry(i / size / size, i % size)] += k[i] * x_[entry(i / size / size, i / size % size)];
      }
    });
    return y;
  }

  /// In two parts. `vector_bytes` is for the CPU.
  template <class Real>
  [[nodiscard]] std::vector<double> product(int vector_bytes) const {
    const CellProduct<Real> cells(device_, view_, *groups_, constants_.download(), 1);
    const Buffer<Real> x = converted<Real>(Buffer<double>(device_, x_));
    Buffer<Real> y = zeros<Real>(device_, x.size());
    for (const auto& [first, last] : {std::pair<Count, Count>(1, cells.groups_for(count)), {0, 1}}) {
      if (device_.is_cuda()) {
        cells.add(first, last, x.data(), y.data());
      } else {
        add_on_cpu(cells.view(), first, last, x.data(), y.data(), vector_bytes);
      }
    }
    const std::vector<Real> found = y.download();
    return {found.begin(), found.end()};
  }

 private:
  Device device_;
  int degree_;
  Basis basis_;
  std::vector<Index> nodes_;
  Buffer<Index> device_nodes_, materials_;
  Buffer<Point> points_;
  Buffer<MaterialConstants> constants_{device_, std::vector<MaterialConstants>{{2, 3, 5}, {7, 1, 0.5}}};
  CellsView view_;
  std::unique_ptr<CellGroups> groups_;
  std::vector<double> x_;
};

void expect_products(Device device, CellType type, const Formulation& formulation) {
  for (const auto& [straight, copies] : {std::pair(true, 2), {true, 2000}, {false, 20}}) {
    const Cells cells(device, type, formulation, straight, copies);
    const std::vector<double> expected = cells.expected();
    for (int bytes = device.is_cuda() ? 16 : widest_vector_bytes(); bytes >= 16; bytes /= 2) {
      EXPECT_LT(relative_difference(cells.product<double>(bytes), expected), 1e-13)
          << reference_cell(type).name << bytes;
      EXPECT_LT(relative_difference(cells.product<float>(bytes), expected), 1e-5) << reference_cell(type).name << bytes;
    }
  }
}

TEST_P(CellProducts, MatchTheElementMatricesInEachPrecisionAndVectorWidth) {
  for (const CellType type : cell_types()) {
    for (const Physics physics : {Physics::heat, Physics::elasticity}) {
      for (const Space space : spaces_of(type, physics)) expect_products(device(), type, {physics, space});
    }
  }
}

}  // namespace
}  // namespace tessera
