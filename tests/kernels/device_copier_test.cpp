#include <gtest/gtest.h>

#include "kernels/cases.hpp"
#include "kernels/copy/copy_kernel.hpp"
#include "kernels/copy/copy_scratch.hpp"
#include "kernels/optimizer/block_optimizer.hpp"
#include "random_copies.hpp"
#include "runtime/gpu/cuda_check.hpp"
#include "runtime/gpu/cuda_driver.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

constexpr double scale = 0.375;
constexpr std::array<Element, 4> elements{
    {{Precision::float32, false}, {Precision::float32, true}, {Precision::float64, false}, {Precision::float64, true}}};

class DeviceCopy : public testing::Test {
 protected:
  void SetUp() override {
    if (!why_no_gpu().empty()) {
      GTEST_SKIP() << why_no_gpu();
    }
    compiler_ = Compiler(cuda().profile().capability);
  }

  std::unique_ptr<DeviceCopier> make(std::span<const Copy> copies, Element element, const std::string& pin,
                                     SelectorSettings settings = {}, Index scratch_limit = Index{1} << 30) const {
    Selector selector(std::move(settings));
    return make_device_copier(copies, element, element, scale, "a test", {compiler_, selector, pin, scratch_limit});
  }

  Compiler compiler_{0};
};

template <class Real>
bool is_right_as(const DeviceCopier& copier, const RandomCopies& random, Element element, int shift, int first,
                 int count) {
  HostAreas<Real> expected(random.area_elements, element, shift);
  std::vector<Real> found(expected.values.size());
  const auto bytes = static_cast<Index>(found.size() * sizeof(Real));
  const Memory memory = allocate(Device::cuda, bytes);
  cuda().copy(memory.get(), expected.values.data(), bytes, nullptr);
  copier.run(expected.addresses(memory.get()), nullptr, first, count);
  cuda().copy(found.data(), memory.get(), bytes, nullptr);
  cuda().synchronize(nullptr);
  for (int i = first; i < first + count; ++i) {
    expected.apply(random.copies[i], scale);
  }
  return found == expected.values;
}

bool is_right(const DeviceCopier& copier, const RandomCopies& random, Element element, int shift, int first,
              int count) {
  return (element.real_bytes() == 4 ? is_right_as<float> : is_right_as<double>)(copier, random, element, shift, first,
                                                                                count);
}

TEST_F(DeviceCopy, SmallListsAreRightWithEitherFamily) {
  for (unsigned seed = 0; seed < 96; ++seed) {
    const int count = 1 + static_cast<int>(seed % 11);
    const RandomCopies random(seed, count, 3, Index{1} << (seed % 14));
    const Element element = elements[seed % 4];
    const auto copier = make(random.copies, element, std::array{"auto", "rows", "tiled"}[seed % 3]);
    EXPECT_TRUE(is_right(*copier, random, element, static_cast<int>(seed % 5), 0, count)) << seed;
  }
}

TEST_F(DeviceCopy, LargeListsAreRightOnAnyPointers) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const int count = seed < 4 ? 1 : 5;
    const Element element = elements[seed % 4];
    const RandomCopies random(seed, count, 2, (2 << 20) / element.bytes(), seed < 8 ? 1 : 4);
    const auto copier = make(random.copies, element, seed % 3 == 0 ? "rows" : "tiled");
    for (const int shift : {0, 1}) {
      EXPECT_TRUE(is_right(*copier, random, element, shift, 0, count)) << seed << " shifted by " << shift;
    }
  }
}

TEST_F(DeviceCopy, ThousandsOfCopiesRunWholeOrInPart) {
  const RandomCopies random(7, 3000, 600, 100000);
  for (const char* pin : {"rows", "tiled"}) {
    const auto copier = make(random.copies, elements[3], pin);
    for (const auto& [first, count] : {std::pair{0, 3000}, {0, 1}, {1234, 1}, {2990, 10}, {5, 0}}) {
      EXPECT_TRUE(is_right(*copier, random, elements[3], 0, first, count)) << pin << " from " << first;
    }
  }
}

TEST_F(DeviceCopy, OddAndThinBoxesAreRightWithoutSpillsAndOccupancyIsAsPredicted) {
  const GpuProfile gpu = cuda().profile();
  const DriverCall<decltype(cuFuncGetAttribute)> attribute("cuFuncGetAttribute");
  const DriverCall<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)> occupancy(
      "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  for (const CopyCase& one : with_each_element({{"yxz", {131, 127, 33}},
                                                {"unpack", {515, 33, 32}, 3},
                                                {"pack-yzx", {131, 67, 61}, 37},
                                                {"unpack-yzx", {2049, 21, 13}, 7}})) {
    const CopyList list(one.copies(), one.element());
    const CopyScratch scratch(one.copies(), one.element(), scale, compiler_);
    const std::vector<KernelChoice> choices = all_choices(list, gpu);
    for (std::size_t i = one.element_bytes / 8; i < choices.size(); i += 3) {
      SCOPED_TRACE(one.name() + " " + to_text(choices[i]));
      const CopyKernel copier(list, choices[i], scale, compiler_);
      EXPECT_TRUE(scratch.verify(copier));
      CUfunction function = copier.kernel().function();
      int local_bytes = -1;
      int registers = 0;
      int blocks = 0;
      attribute(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
      attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
      occupancy(&blocks, function, choices[i].threads(), 0);
      EXPECT_EQ(local_bytes, 0);
      EXPECT_EQ(resident_blocks(gpu, choices[i].threads(), choices[i].shared_bytes(one.element_bytes), registers),
                blocks);
    }
  }
}

TEST_F(DeviceCopy, MoreThan2To31Elements) {
  for (const char* operation : {"yzx", "pack"}) {
    const CopyCase huge{operation, {2051, 1025, 1024, 1}, 1, 4};
    if (CopyScratch::bytes_for(huge.copies(), huge.element()) > cuda().free_bytes() / 2) {
      GTEST_SKIP() << "the GPU has too little memory";
    }
    const auto copier = make(huge.copies(), huge.element(), "auto");
    EXPECT_TRUE(CopyScratch(huge.copies(), huge.element(), scale, compiler_).verify(*copier)) << operation;
  }
}

TEST_F(DeviceCopy, VerificationFindsWrongMissingAndStrayWrites) {
  const Copy copy{{30, 20, 1, 1}, {0, 0, {1, 32}}, {1, 0, {32, 1}}};
  const CopyScratch scratch({&copy, 1}, {}, scale, compiler_);
  const auto passes = [&](const Copy& run) { return scratch.verify(*make({&run, 1}, {}, "auto")); };
  EXPECT_FALSE(passes({copy.count, {0, 0, {1, 31}}, copy.to}));
  EXPECT_FALSE(passes({{30, 19, 1, 1}, copy.from, copy.to}));
  EXPECT_TRUE(passes(copy));

  const std::array both{copy, Copy{{1, 1, 1, 1}, {}, {1, 25, {}}, Write::zero}};
  struct Stray final : DeviceCopier {
    std::unique_ptr<DeviceCopier> copier;
    void run(Addresses areas, Stream stream, int first, int count) const override {
      copier->run(areas, stream, first, count + 1);
    }
    [[nodiscard]] std::string choice() const override { return ""; }
  } stray;
  stray.copier = make(both, {}, "auto");
  EXPECT_FALSE(scratch.verify(stray));
}

TEST_F(DeviceCopy, MeasurementDropsWrongCandidatesAndKeepsToItsMemory) {
  const CopyCase one{"yzx", {40, 30, 20, 1}};
  const std::string model = make(one.copies(), one.element(), "auto")->choice();
  bool spoiled = false;
  const auto spoils = [&](std::string_view value) {
    spoiled = spoiled || value == model;
    return value == model;
  };
  const SelectorSettings settings{.effort = Effort::measure, .spoils = spoils};
  EXPECT_NE(make(one.copies(), one.element(), "auto", settings)->choice(), model);
  EXPECT_TRUE(spoiled);
  EXPECT_EQ(make(one.copies(), one.element(), "auto", settings, 1000)->choice(), model);
  EXPECT_EQ(make(one.copies(), one.element(), "rows:16x4", settings)->choice(), "rows:16x4");
  EXPECT_THROW(make(one.copies(), one.element(), "tiled:64x8"), Error);
}

}  // namespace
}  // namespace dtfft::detail
