#pragma once

#include <dtfft/plan.hpp>
#include <numeric>

#include "io/plain_hdf5.hpp"
#include "runtime/mpi/communicator.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {

using hdf5::Reader;
using hdf5::Writer;

/// Datasets of shape (3, 4, 5) that count up from 0, and a complex plan to read them into.
class Files : public testing::Test {
 protected:
  Files() { std::iota(values.begin(), values.end(), 0); }

  static void on_first_rank(const std::function<void()>& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in() == 0) {
      work();
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void make(const std::string& name, const std::function<void(hid_t file)>& fill) const {
    // Until a rank has closed the previous file of that name, it holds a lock on it.
    on_first_rank([&] { fill(create_file(folder.path(name))); });
  }

  void add(hid_t file, const std::string& path, hid_t type = H5T_NATIVE_DOUBLE, hid_t creation = H5P_DEFAULT) const {
    add_dataset(file, path, shape, type, values.data(), H5T_NATIVE_DOUBLE, creation);
  }

  [[nodiscard]] Reader open(const std::string& name = "a.h5") const { return {MPI_COMM_WORLD, folder.path(name)}; }

  [[nodiscard]] Words dataset_paths(const std::string& name = "a.h5") const {
    Words paths;
    for (const hdf5::Dataset& dataset : open(name).datasets()) {
      paths.push_back(dataset.path);
    }
    return paths;
  }

  hdf5::NonFinite read(const std::string& path, const std::string& name = "a.h5") {
    std::fill(field.begin(), field.end(), Complex(-1, -1));
    return open(name).read(path, plan, Space::physical, field);
  }

  /// Element i must be `real` × i + `imaginary`.
  void expect_read(const std::string& path, double real = 1, double imaginary = 0) {
    read(path);
    expect_counting(path, real, imaginary);
  }

  void expect_counting(const std::string& path, double real = 1, double imaginary = 0) const {
    bool right = true;
    plan.layout(Space::physical).for_each([&](Cell c) {
      const double expected = real * static_cast<double>(c.x + 5 * (c.y + 4 * c.z));
      right = right && field[c.index] == Complex(expected, imaginary * (expected + 1));
    });
    EXPECT_TRUE(right) << path;
  }

  void expect_unreadable(const std::string& path, const Words& words, const std::string& name = "a.h5") {
    expect_shared_error([&] { read(path, name); }, words, ErrorCode::io);
  }

  void checkpoint(Index step, const std::string& name = "a.h5") {
    Writer writer(MPI_COMM_WORLD, folder.path(name));
    writer.write("u", plan, Space::physical, field);
    writer.set_attribute("step", step);
    writer.commit();
  }

  /// Expects the folder to hold one checkpoint and nothing else.
  void expect_only_checkpoint(Index step) const {
    EXPECT_EQ(open().attribute<Index>("step"), step);
    EXPECT_EQ(names_in(folder.path("")), Words{"a.h5"});
    MPI_Barrier(MPI_COMM_WORLD);
  }

  const Shape shape{3, 4, 5};
  std::vector<double> values = std::vector<double>(120);
  SharedFolder folder;
  Plan<Complex> plan{MPI_COMM_WORLD, {5, 4, 3}};
  Buffer<Complex> field = plan.allocate_physical();
};

}  // namespace dtfft::test
