// Fields go to a file and back, whatever their Layout, device and ranks.
#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <numeric>

#include "io/plain_hdf5.hpp"
#include "io/storage/block_reader.hpp"
#include "io/transfer/transfer.hpp"
#include "support/bricks.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

using detail::volume;

/// What element number `index` of a dataset holds in these tests. Exact in single precision.
Complex numbered(Index index, bool complex) {
  return {static_cast<double>(index), complex ? -0.5 - static_cast<double>(index) : 0};
}

/// A space of a plan in guarded memory, with its host image set to the numbered elements.
struct Numbered {
  Numbered(const AnyPlan& plan, Space space)
      : layout(plan.layout(space)),
        complex(plan.is_complex(space)),
        real_bytes(plan.precision() == Precision::float32 ? 4 : 8),
        memory(plan.options().device, layout.size * plan.options().batch * real_bytes * (complex ? 2 : 1)) {
    Dims n = plan.extents(space);
    n.resize(3, 1);
    for (Index field = 0; field < plan.options().batch; ++field) {
      layout.for_each([&](Cell c) {
        store(field * layout.size + c.index, numbered(c.x + n[0] * (c.y + n[1] * (c.z + n[2] * field)), complex));
      });
    }
  }

  void store(Index position, Complex value) {
    const std::complex<float> single(value);
    const Index bytes = real_bytes * (complex ? 2 : 1);
    std::memcpy(&memory.image()[memory.front() + position * bytes],
                real_bytes == 4 ? static_cast<const void*>(&single) : &value, bytes);
  }

  void* data() { return layout.volume() == 0 ? nullptr : memory.data(); }

  Layout layout;
  bool complex;
  Index real_bytes;
  Guarded memory;
};

void write_numbered(hdf5::Writer& writer, const std::string& path, const AnyPlan& plan, Space space) {
  Numbered field(plan, space);
  field.memory.upload();
  writer.write(path, plan, space, field.data());
  EXPECT_TRUE(field.memory.unchanged());
}

/// Also expects that ghost cells, padding and guard words are left alone.
void expect_numbered(const hdf5::Reader& reader, const std::string& path, const AnyPlan& plan, Space space) {
  Numbered field(plan, space);
  EXPECT_EQ(reader.read(path, plan, space, field.data()).count, 0);
  EXPECT_TRUE(field.memory.download() == field.memory.image()) << path;
}

void expect_stored(const std::string& file, const std::string& path, const AnyPlan& plan, Space space) {
  Shape shape = plan.extents(space);
  shape.resize(shape.size() + (plan.options().batch > 1 ? 1 : 0), plan.options().batch);
  std::reverse(shape.begin(), shape.end());
  std::vector<Complex> expected;
  expected.reserve(volume(shape));
  for (Index i = 0; i < volume(shape); ++i) {
    expected.push_back(numbered(i, plan.is_complex(space)));
  }
  const Contents contents = contents_of(file, path);
  EXPECT_EQ(contents.shape, shape);
  EXPECT_EQ(contents.complex, plan.is_complex(space));
  EXPECT_TRUE(contents.values == expected) << path;
}

void check_spaces(const Problem& problem, const std::vector<Space>& spaces) {
  const SharedFolder folder;
  const AnyPlan plan = make_plan(problem, MPI_COMM_WORLD);
  hdf5::Writer writer(MPI_COMM_WORLD, folder.path("all.h5"));
  for (const Space space : spaces) {
    write_numbered(writer, "spaces/" + to_string(space), plan, space);
  }
  writer.commit();
  const hdf5::Reader reader(MPI_COMM_WORLD, folder.path("all.h5"));
  for (const Space space : spaces) {
    expect_numbered(reader, "/spaces/" + to_string(space), plan, space);
    if (rank_in() == 0) {
      expect_stored(folder.path("all.h5"), "/spaces/" + to_string(space), plan, space);
    }
  }
}

}  // namespace

DTFFT_SUITE_ON_BOTH_DEVICES(Fields);

TEST_P(Fields, EverySpaceWithGhostsAndABatchInManyBlocks) {
  detail::test_hooks().message_limit = 400;
  const Options options{
      .device = GetParam(), .batch = 2, .ghost = {{1, 2}, {0, 1}, {1}}, .pencil_ghost = {{1}, {1}, {1}}};
  const Problem problem{{9, 7, 5}, Kind::r2c, Precision::float64, options};
  check_spaces(problem, problem.spaces());
}

TEST_P(Fields, TwoAxesWithRanksThatOwnNothing) {
  check_spaces({{3, 2}, Kind::r2c, Precision::float32, {.device = GetParam()}}, {Space::physical, Space::spectral});
}

TEST_P(Fields, TheCallersBricksAndStrides) {
  detail::test_hooks().message_limit = 256;
  Problem problem{{6, 9, 7}, Kind::c2c, Precision::float32, {.device = GetParam(), .batch = 3}};
  add_random_layouts(problem, {Space::physical, Space::spectral}, size_of(), rank_in(), size_of());
  check_spaces(problem, {Space::physical, Space::spectral});
}

TEST_P(Fields, ACheckpointRestartsOnOtherRanks) {
  const SharedFolder folder;
  const Problem problem{{8, 5, 6}, Kind::r2c, Precision::float64, {.device = GetParam()}};
  hdf5::Writer writer(MPI_COMM_WORLD, folder.path("checkpoint.h5"));
  write_numbered(writer, "u_hat", make_plan(problem, MPI_COMM_WORLD), Space::spectral);
  writer.commit();

  const detail::Communicator part = detail::Communicator(MPI_COMM_WORLD).split(rank_in() % 3 == 0 ? 0 : 1);
  const AnyPlan plan(part.get(), problem.dims, Kind::r2c, Precision::float32, problem.options);
  expect_numbered(hdf5::Reader(part.get(), folder.path("checkpoint.h5")), "u_hat", plan, Space::spectral);
}

TEST_P(Fields, CompressedChunksWithSeveralBatchAxes) {
  detail::test_hooks().message_limit = 200;
  const SharedFolder folder;
  const Shape shape{2, 3, 5, 4, 7};
  if (rank_in() == 0) {
    std::vector<double> values(volume(shape));
    std::iota(values.begin(), values.end(), 0);
    const Handle creation = chunked({1, 2, 2, 3, 4});
    H5Pset_deflate(creation, 1);
    add_dataset(create_file(folder.path("a.h5")), "u", shape, H5T_STD_U16BE, values.data(), H5T_NATIVE_DOUBLE,
                creation);
  }
  const AnyPlan plan(MPI_COMM_WORLD, {7, 4, 5}, Kind::r2r, Precision::float64, {.device = GetParam(), .batch = 6});
  expect_numbered(hdf5::Reader(MPI_COMM_WORLD, folder.path("a.h5")), "u", plan, Space::spectral);
}

TEST_P(Fields, WrongMemoryIsRefusedOnAllRanks) {
  const SharedFolder folder;
  const AnyPlan plan(MPI_COMM_WORLD, {4, 12, 12}, Kind::r2r, Precision::float64, {.device = GetParam()});
  const auto size = static_cast<std::size_t>(plan.layout(Space::physical).size);
  const bool last = rank_in() == size_of() - 1;
  const auto expect_refusal = [&](hdf5::FieldMemory<const void> memory, const Words& words, const Shape& batch = {}) {
    hdf5::Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
    expect_shared_error([&] { writer.write("u", plan, Space::physical, memory, batch); }, words,
                        ErrorCode::invalid_argument);
  };
  const Buffer<double> right(GetParam(), size);
  expect_refusal(Buffer<double>(GetParam(), last ? size - 1 : size), {"holds", "needs"});
  expect_refusal(Buffer<float>(GetParam(), 2 * size), {"4 bytes", "8"});
  expect_refusal(last ? nullptr : right.data(), {"null"});
  expect_refusal(right, {"(2, 3)", "batch=1"}, {2, 3});
  if (on_gpu()) {
    expect_refusal(std::vector<double>(size), {"host pointer"});
  }
}

namespace {

using detail::Hyperslab;

/// The places in the dataset of a hyperslab's elements, in the order of the file.
std::vector<Index> numbers_of(const Hyperslab& slab, const Shape& shape) {
  std::vector<Index> numbers(volume(slab.count));
  for (Index i = 0; i < std::ssize(numbers); ++i) {
    const Shape point = detail::point_at(i, slab.count);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      numbers[i] = numbers[i] * shape[axis] + slab.start[axis] + point[axis];
    }
  }
  return numbers;
}

/// A rank's part of a dataset, in memory of any order, with gaps and reversed axes. Gaps hold -1.
struct ScatteredPart {
  ScatteredPart(Random& random, const Shape& shape, const Hyperslab& slab)
      : field{shape, {slab, Shape(shape.size()), nullptr, sizeof(Index)}} {
    detail::AxisOrder order = detail::file_order(shape.size());
    random.shuffle(order);
    Index step = 1;
    for (const std::size_t axis : order) {
      const Index count = std::max<Index>(slab.count[axis], 1);
      field.patch.stride[axis] = random.one_in(4) ? -step : step;
      origin += field.patch.stride[axis] < 0 ? step * (count - 1) : 0;
      step *= count + (random.one_in(3) ? 1 : 0);
    }
    memory.assign(step, -1);
    field.patch.origin = reinterpret_cast<std::byte*>(&memory[origin]);
  }

  [[nodiscard]] std::vector<Index> numbered_memory() const {
    std::vector<Index> expected(memory.size(), -1);
    const std::vector<Index> numbers = numbers_of(field.patch.slab, field.shape);
    for (Index i = 0; i < std::ssize(numbers); ++i) {
      const Shape point = detail::point_at(i, field.patch.slab.count);
      expected[std::inner_product(point.begin(), point.end(), field.patch.stride.begin(), origin)] = numbers[i];
    }
    return expected;
  }

  detail::LocalField field;
  Index origin = 0;
  std::vector<Index> memory;
};

/// Splits the dataset between two groups of ranks again and again. Some may get nothing.
Hyperslab drawn_share(Random& random, const Shape& shape) {
  Hyperslab share = detail::all_of(shape);
  for (int bit = 1; bit < size_of(); bit *= 2) {
    const auto axis = static_cast<std::size_t>(random.between(0, std::ssize(shape) - 1));
    const Index lower = share.count[axis] * random.between(1, 3) / 4;
    if ((rank_in() & bit) != 0) {
      share.start[axis] += lower;
      share.count[axis] -= lower;
    } else if (rank_in() % bit + bit < size_of()) {
      share.count[axis] = lower;
    }
  }
  return share;
}

// The windows through which a GPU's memory is reached work on host memory too, so this needs no GPU.
TEST(Transfers, MoveEachElementOnceInWholeChunksWithinTheirLimit) {
  const detail::Communicator comm(MPI_COMM_WORLD);
  for (int seed = 0; seed < 240 / (size_of() * size_of()) + 3; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Shape shape(random.between(3, 4));
    std::generate(shape.begin(), shape.end(), [&] { return random.between(1, 6); });
    const Shape chunk(shape.size(), random.between(1, 3));
    const detail::BufferLimits limits{8 * random.between(4, 40), random.one_in(3) ? 0 : 8 * random.between(20, 200)};
    const Hyperslab share = drawn_share(random, shape);
    Random own(1000 * seed + (seed % 2 == 0 ? 0 : rank_in()));
    const ScatteredPart part(own, shape, share);
    const detail::Transfer transfer{.comm = comm,
                                    .task = "test",
                                    .field = part.field,
                                    .limits = limits,
                                    .has_file = rank_in() == size_of() - 1 || (seed + rank_in()) % 3 != 0,
                                    .chunks = {{detail::all_of(shape), Shape(shape.size(), 0), chunk, chunk}}};

    Index moved = 0;
    transfer.into_field([&](const Hyperslab& block, std::byte* values) {
      EXPECT_TRUE(transfer.has_file);
      EXPECT_LE(volume(block.count), std::max(limits.block / 8, volume(chunk)));
      EXPECT_TRUE(
          std::all_of(block.start.begin(), block.start.end(), [&](Index start) { return start % chunk[0] == 0; }));
      std::memcpy(values, numbers_of(block, shape).data(), 8 * volume(block.count));
      moved += volume(block.count);
    });
    EXPECT_TRUE(part.memory == part.numbered_memory());
    transfer.out_of_field([&](const Hyperslab& block, const std::byte* values) {
      EXPECT_EQ(std::memcmp(values, numbers_of(block, shape).data(), 8 * volume(block.count)), 0);
      moved += volume(block.count);
    });
    EXPECT_EQ(comm.sum(moved), 2 * volume(shape));
  }
}

// The file is sparse: 32 GiB and more than 2^32 elements, of which the far corner alone is written.
TEST(Blocks, LieAtTheRightOffsetsOfALargeFile) {
  const SharedFolder folder;
  if (rank_in() != 0) {
    return;
  }
  const Shape shape{1025, 2048, 2048};
  const Hyperslab block{{1023, 2046, 2046}, {2, 2, 2}};
  const std::vector<double> corner{1, 2, 3, 4, 5, 6, 7, 8};
  const Handle file = create_file(folder.path("large.h5"));
  add_dataset(file, "u", shape, H5T_NATIVE_DOUBLE);
  const Handle dataset(H5Dopen2(file, "u", H5P_DEFAULT));
  H5Dwrite(dataset, H5T_NATIVE_DOUBLE, detail::make_dataspace(block.count), detail::select_slab(shape, block),
           H5P_DEFAULT, corner.data());
  H5Fflush(file, H5F_SCOPE_LOCAL);

  const int descriptor = open(folder.path("large.h5").c_str(), O_RDONLY);
  const std::vector<Index> numbers = numbers_of(block, shape);
  std::vector<double> found(8);
  for (Index i = 0; i < 8; ++i) {
    EXPECT_EQ(pread(descriptor, &found[i], 8, static_cast<off_t>(H5Dget_offset(dataset)) + 8 * numbers[i]), 8);
  }
  close(descriptor);
  EXPECT_EQ(found, corner);

  std::fill(found.begin(), found.end(), 0);
  const detail::Storage storage = detail::survey_storage(dataset, shape, H5T_NATIVE_DOUBLE);
  detail::BlockReader(dataset.share(), storage, shape, H5T_NATIVE_DOUBLE)
      .read(block, reinterpret_cast<std::byte*>(found.data()));
  EXPECT_EQ(found, corner);
}

}  // namespace
}  // namespace dtfft::test
