// NVRTC needs no GPU, so these run wherever CUDA is installed.
#include "kernels/compile/compiler.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "kernels/cases.hpp"
#include "kernels/compile/embedded_sources.hpp"
#include "kernels/compile/kernel_cache.hpp"
#include "kernels/copy/copy_launch.hpp"
#include "runtime/hooks.hpp"
#include "tuning/table.hpp"

namespace dtfft::detail {
namespace {

namespace fs = std::filesystem;

std::string source_of(const CopyCase& one, const KernelChoice& choice) {
  const CopyList list(one.copies(), one.element());
  return copy_source(list, {list, fitted_shape(list, choice)}, true);
}

TEST(Compiler, CompilesEveryVariantOfTheKernels) {
  const KernelChoice tiled{Family::tiled, 32, 8, 1};
  std::vector<std::string> sources{"using Real = float;\n#include \"check.cuh\"\n"};
  for (const CopyCase& one : with_each_element({{"yzx", {9, 8, 7}},               // Shared by small lists.
                                                {"pack-yzx", {131, 127, 61}, 3},  // Skewed; Parts differ.
                                                {"pack", {128, 128, 64}, 64},     // Wide accesses.
                                                {"zxy", {2, 2048, 1 << 20}}})) {  // Thin; 64-bit offsets.
    sources.push_back(source_of(one, tiled));
  }
  sources.push_back(source_of({"unpack", {9, 8, 7, 1}, 2}, {Family::rows, 8, 8}));
  sources.push_back(source_of({"unpack", {515, 64, 64, 1}, 3, 4}, {Family::rows, 256, 4}));
  for (const CopyCase& one : with_each_element({{"pack", {128, 128, 64}, 64}, {"yzx", {9, 8, 7}}})) {
    CopyList list(one.copies(), one.element());
    list.converts = true;
    sources.push_back(copy_source(list, {list, fitted_shape(list, tiled)}, false));
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    EXPECT_TRUE(std::string_view(Compiler(i % 2 == 0 ? 90 : 75).cubin(sources[i])->data(), 4).ends_with("ELF")) << i;
  }
}

TEST(Compiler, SmallListsShareTheirSourceAndLargeOnesDoNot) {
  EXPECT_EQ(source_of({"pack", {9, 8, 7, 1}, 2}, {}), source_of({"yzx", {30, 31, 32, 1}}, {}));
  EXPECT_NE(source_of({"yzx", {90, 80, 70, 1}}, {}), source_of({"yzx", {80, 90, 70, 1}}, {}));
}

TEST(Compiler, AnErrorCarriesTheLog) {
  try {
    static_cast<void>(Compiler(90).lto_ir("__device__ int f() { return missing_name; }"));
    FAIL() << "it compiled";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::gpu);
    EXPECT_NE(std::string(error.what()).find("missing_name"), std::string::npos) << error.what();
  }
}

constexpr const char* empty_kernel = "extern \"C\" __global__ void nothing() {}";

TEST(Compiler, AGpuThatIsNewerThanNvrtcGetsThePtxOfTheNearestOlderOne) {
  const auto ptx = Compiler(79).cubin(empty_kernel);  // No GPU has the capabilities 7.9 and 99.0.
  ASSERT_EQ(ptx->back(), '\0');
  EXPECT_THAT(ptx->data(), testing::HasSubstr(".target sm_75"));
  EXPECT_THAT(Compiler(990).cubin(empty_kernel)->data(), testing::HasSubstr(".entry nothing"));
  EXPECT_FALSE(Compiler(990).lto_ir(empty_kernel)->empty());
}

TEST(Compiler, AGpuThatIsTooOldIsToldWhatToDo) {
  EXPECT_THAT([] { return Compiler(35).cubin(empty_kernel); },
              testing::ThrowsMessage<Error>(testing::ContainsRegex("capability 3.5, .* at least .* device=cpu")));
  // CUDA 12 compiles for Pascal, but not dtfft's kernels, so it must not be advised.
  EXPECT_THAT([] { return Compiler(60).cubin("__global__ void take(const __grid_constant__ int) {}"); },
              testing::ThrowsMessage<Error>(testing::EndsWith("need at least 7.0 (Volta). Use device=cpu.")));
  // Ranks ask this between collective calls, so it must not throw.
  EXPECT_EQ(Compiler(35).held_cubin(empty_kernel), "");
}

TEST(Compiler, TheBuiltInTableWasMeasuredOnThisSource) {
  const std::vector<TableRow>& rows = builtin_table().rows;
  const auto is_current = [](const TableRow& row) { return row.key.source == source_hash("copy.cuh"); };
  EXPECT_TRUE(std::any_of(rows.begin(), rows.end(), is_current))
      << "benchmarks/kernels/measure.cpp says how to make it again.";
}

class KernelCache : public testing::Test {
 protected:
  void TearDown() override {
    test_hooks() = {};
    fs::remove_all(root_);
  }

  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder_), {}}; }

  const std::string root_ = testing::TempDir() + "dtfft-kernels-" + std::to_string(getpid());
  const std::string folder_ = root_ + "/not yet/there";
  const std::string source_ = "__device__ int one() { return 1; }";
  const std::vector<char> code_ = std::vector<char>(5000, 'x');
};

TEST_F(KernelCache, CodeOnDiskSparesTheCompiler) {
  const auto code = Compiler(90, folder_).lto_ir(source_);
  EXPECT_EQ(code, Compiler(90).lto_ir(source_));
  ASSERT_EQ(files().size(), 1);

  // Stores code for a source that would not compile, under the key that the file shows.
  std::string settings;
  std::ifstream file(files()[0]);
  std::getline(std::getline(file, settings), settings);
  store_cached(folder_, settings + "\nnot CUDA", code_);
  EXPECT_EQ(*Compiler(90, folder_).lto_ir("not CUDA"), code_);
  EXPECT_THROW(static_cast<void>(Compiler(80, folder_).lto_ir("not CUDA")), Error);
}

TEST_F(KernelCache, ADamagedFileIsIgnoredAndReplaced) {
  store_cached(folder_, "key", code_);
  const fs::path path = files().at(0);
  const auto size = static_cast<int>(fs::file_size(path));
  const auto expect_mended = [&] {
    EXPECT_FALSE(load_cached(folder_, "key"));
    store_cached(folder_, "key", code_);
    EXPECT_EQ(load_cached(folder_, "key"), code_);
  };
  for (const int length : {0, 10, size - 1, size + 1}) {
    fs::resize_file(path, length);
    expect_mended();
  }
  const int version = static_cast<int>(std::string_view("dtfft kernel ").size());
  for (const int place : {version, size - 5002, size - 1}) {
    std::fstream(path).seekp(place).put('7');
    expect_mended();
  }
}

TEST_F(KernelCache, AnUnusableFolderStopsNothing) {
  std::ofstream(root_) << "a file, where a folder is needed";
  EXPECT_FALSE(Compiler(90, folder_).lto_ir(source_)->empty());
  fs::remove(root_);

  int fired = 0;
  test_hooks().fails = [&](std::string_view what) {
    fired += what.ends_with("cache") ? 1 : 0;
    return what.ends_with("cache");
  };
  EXPECT_FALSE(Compiler(90, folder_).lto_ir(source_)->empty());
  EXPECT_GE(fired, 2) << "Both a read and a write must have failed.";
  EXPECT_FALSE(fs::exists(root_));
}

TEST_F(KernelCache, ManyWritersLeaveOneWholeFile) {
  std::vector<std::thread> ranks(32);
  for (std::thread& rank : ranks) {
    rank = std::thread([&] {
      store_cached(folder_, "key", code_);
      EXPECT_EQ(load_cached(folder_, "key"), code_);
    });
  }
  for (std::thread& rank : ranks) {
    rank.join();
  }
  EXPECT_EQ(files().size(), 1);
}

}  // namespace
}  // namespace dtfft::detail
