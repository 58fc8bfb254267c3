// The product, the matrices and the diagonal of stored tangents, against the bilinear form that defines them.
#include "kernels/elements/point_tangents.hpp"
#include "kernels/device/cpu_vectors.hpp"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/algebra/block_matrix.hpp"
#include "kernels/elements/tangent_matrices.hpp"
#include "kernels/matrix_free/cell_product.hpp"
#include "tests/support/models.hpp"

namespace tessera {
namespace {

TESSERA_ON_EACH_BACKEND(StoredTangents);

/// Cells with random tangents, whose moduli and stresses are of the size `unit`. They take their nodes at random from
/// a few copies of one cell's.
class RandomTangents {
 public:
  RandomTangents(Device device, CellType type, Degree degree, TangentForm form, Count count, double unit)
      : device_(device), basis_(type, degree), form_(form), dim_(reference_cell(type).dim), count_(count) {
    constexpr Count copies = 20;
    const int each = basis_.view().nodes, points = basis_.view().points;
    for (Count k = 0; k < count * each; ++k) nodes_.push_back(static_cast<Index>(mix(k) % copies * each + k % each));
    x_ = random_values(copies * each * dim_, 3);
    const std::vector<double> values = random_values(count * points * 42);
    auto next = values.begin();
    tangents_.resize(count * points);
    for (PointTangent& tangent : tangents_) {
      for (int i = 0; i < 9; ++i) tangent.to_current[i / 3][i % 3] = *next++;
      tangent.hoop = dim_ == 2 ? *next++ : 0;
      tangent.weight = 2 + *next++;
      for (double& value : tangent.stress) value = unit * *next++;
      for (double& value : tangent.moduli) value = unit * *next++;
      for (double& value : tangent.volume_modes) value = std::sqrt(unit) * *next++;
    }
    device_nodes_ = {device, nodes_};
    groups_.emplace(device, device_nodes_.data(), count, type, degree, form);
    stored_.emplace(device, type, degree, device_nodes_.data(), count, form, groups_->size);
    const Buffer<PointTangent> on_device(device, tangents_);
    stored_->store(1, count - 1, on_device.data() + points);
    stored_->store(0, 1, on_device.data());
  }

  /// K x, by the definition.
  [[nodiscard]] std::vector<double> expected_product() const {
    std::vector<double> y(x_.size());
    for (Count cell = 0; cell < count_; ++cell) {
      std::vector<double> u(size());
      for (int i = 0; i < size(); ++i) u[i] = x_[unknown(cell, i)];
      const std::vector<double> force = forces(cell, u);
      for (int i = 0; i < size(); ++i) y[unknown(cell, i)] += force[i];
    }
    return y;
  }

  /// In two parts, and through a scale that is then taken out. `vector_bytes` is for the CPU.
  template <class Real>
  [[nodiscard]] std::vector<double> product(int vector_bytes, double scale) const {
    const CellProduct<Real> cells(device_, stored_.value().cells(), groups_.value(), scale);
    const Buffer<Real> x = converted<Real>(Buffer<double>(device_, x_));
    Buffer<Real> y = zeros<Real>(device_, x.size());
    for (const auto& [first, last] : {std::pair<Count, Count>(1, cells.groups_for(count_)), {0, 1}}) {
      device_.is_cuda() ? cells.add(first, last, x.data(), y.data())
                        : add_on_cpu(cells.view(), first, last, x.data(), y.data(), vector_bytes);
    }
    std::vector<double> found;
    for (const Real value : y.download()) found.push_back(value / scale);
    return found;
  }

  /// K x by the element matrices, and their diagonal blocks.
  [[nodiscard]] std::pair<std::vector<double>, std::vector<double>> by_matrices() const {
    std::vector<double> y(x_.size()), blocks(x_.size() * dim_);
    form_cell_matrices(device_, stored_.value().cells(), [&](Count first, Count cells, const double* values) {
      std::vector<double> k(cells * size() * size());
      device_.transfer(k.data(), values, k.size() * sizeof(double));
      const double* entry = k.data();
      for (Count cell = first; cell < first + cells; ++cell) {
        for (int j = 0; j < size(); ++j) {
          for (int i = 0; i < size(); ++i, ++entry) {
            y[unknown(cell, i)] += *entry * x_[unknown(cell, j)];
            if (i / dim_ == j / dim_) blocks[unknown(cell, i) * dim_ + j % dim_] += *entry;
          }
        }
      }
    });
    return {y, blocks};
  }

  [[nodiscard]] std::vector<double> diagonal_blocks() const {
    Buffer<double> blocks = zeros<double>(device_, std::ssize(x_) * dim_);
    add_cell_diagonals(device_, stored_.value().cells(), blocks.data());
    return blocks.download();
  }

 private:
  [[nodiscard]] int size() const { return basis_.view().nodes * dim_; }
  [[nodiscard]] Count unknown(Count cell, int i) const {
    return Count{nodes_[cell * basis_.view().nodes + i / dim_]} * dim_ + i % dim_;
  }

  /// l of the cell's unit displacement i.
  [[nodiscard]] Matrix<3, 3> unit_gradient(const PointTangent& tangent, int q, int i) const {
    Matrix<3, 3> l{};
    for (int d = 0; d < dim_; ++d) {
      for (int k = 0; k < dim_; ++k)
        l[i % dim_][d] += tangent.to_current[d][k] * basis_.view().gradient(q, i / dim_)[k];
    }
    if (dim_ == 2 && i % 2 == 0) l[2][2] = tangent.hoop * basis_.view().value(q, i / 2);
    return l;
  }

  [[nodiscard]] std::vector<double> forces(Count cell, const std::vector<double>& u) const {
    const auto strain = [](const Matrix<3, 3>& l) {
      return Tensor{l[0][0], l[1][1], l[2][2], l[0][1] + l[1][0], l[1][2] + l[2][1], l[0][2] + l[2][0]};
    };
    std::vector<double> force(size());
    std::vector<Vector<most_volume_modes>> modes(size());
    for (int q = 0; q < basis_.view().points; ++q) {
      const PointTangent& tangent = tangents_[cell * basis_.view().points + q];
      Matrix<3, 3> l{}, geometric{};
      for (int i = 0; i < size(); ++i) {
        const Matrix<3, 3> unit = unit_gradient(tangent, q, i);
        for (int r = 0; r < 3; ++r) l[r] += u[i] * unit[r];
      }
      Tensor stress{}, initial = tangent.stress;
      if (dim_ == 2) initial[4] = initial[5] = 0;
      for (int k = 0; k < 36; ++k) stress[k / 6] += tangent.moduli[packed_index(k / 6, k % 6)] * strain(l)[k % 6];
      for (int r = 0; form_.has_stress && r < 3; ++r) geometric[r] = times(as_matrix(initial), l[r]);
      for (int i = 0; i < size(); ++i) {
        const Matrix<3, 3> unit = unit_gradient(tangent, q, i);
        force[i] += tangent.weight * dot(strain(unit), stress);
        for (int r = 0; r < 3; ++r) force[i] += tangent.weight * dot(unit[r], geometric[r]);
        modes[i] += (unit[0][0] + unit[1][1] + unit[2][2]) * tangent.volume_modes;
      }
    }
    for (int m = 0; m < form_.volume_modes; ++m) {
      double amplitude = 0;
      for (int i = 0; i < size(); ++i) amplitude += modes[i][m] * u[i];
      for (int i = 0; i < size(); ++i) force[i] += modes[i][m] * amplitude;
    }
    return force;
  }

  Device device_;
  Basis basis_;
  TangentForm form_;
  int dim_;
  Count count_;
  std::vector<Index> nodes_;
  std::vector<PointTangent> tangents_;
  std::vector<double> x_;
  Buffer<Index> device_nodes_;
  std::optional<CellGroups> groups_;
  std::optional<PointTangents> stored_;
};

void expect_tangents(Device device, CellType type, Degree degree, TangentForm form, double unit) {
  SCOPED_TRACE(testing::Message() << reference_cell(type).name << ", degree " << degree.across << ", "
                                  << form.volume_modes << " modes, unit " << unit);
  const RandomTangents cells(device, type, degree, form, device.is_cuda() ? 301 : 35, unit);
  const auto [by_matrices, blocks] = cells.by_matrices();
  EXPECT_LT(relative_difference(by_matrices, cells.expected_product()), 1e-6);  // they are stored as floats
  EXPECT_LT(relative_difference(cells.diagonal_blocks(), blocks), 1e-13);
  for (int bytes = device.is_cuda() ? 16 : widest_vector_bytes(); bytes >= 16; bytes /= 2) {
    EXPECT_LT(relative_difference(cells.product<double>(bytes, 1), by_matrices), 1e-13) << bytes;
    EXPECT_LT(relative_difference(cells.product<float>(bytes, 0.3 / unit), by_matrices), 1e-5) << bytes;
  }
}

TEST_P(StoredTangents, GiveTheirBilinearFormOnEveryCellType) {
  for (const CellType type : cell_types()) {
    expect_tangents(device(), type, standard_degree(type), {false, 0}, 1);
    expect_tangents(device(), type, standard_degree(type), {true, 1}, 1);
    expect_tangents(device(), type, 2, {true, 4}, 1);
  }
  expect_tangents(device(), CellType::tet10, 2, {false, 1}, 1);
  expect_tangents(device(), CellType::tet10, 4, {true, 1}, 1);
}

TEST_P(StoredTangents, HoldUnitsBeyondTheRangeOfAFloat) {
  for (const double unit : {1e-50, 1e50}) {
    for (const CellType type : {CellType::tet10, CellType::hex8, CellType::quad8})
      expect_tangents(device(), type, 2, {true, 1}, unit);
  }
}

}  // namespace
}  // namespace tessera
