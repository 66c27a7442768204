// Which copy of a library is loaded, and when. A library stays loaded, so CTest runs each suite in a job of its own.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <dtfft/system.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "backends/fft/engine.hpp"
#include "plans/schedule/route/global_stages.hpp"
#include "runtime/host/shared_library.hpp"
#include "support/on_device.hpp"
#include "support/plane_wave.hpp"

namespace dtfft::test {
namespace {

namespace fs = std::filesystem;
using detail::LibraryFile;
using detail::SharedLibrary;

bool is_mapped(const std::string& part_of_path) {
  std::ostringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return contains(maps.str(), part_of_path);
}

/// A new folder of this rank's, in which the stand-in has the name `soname`.
std::string folder_with(const SharedFolder& root, const std::string& name, const std::string& soname) {
  const fs::path folder = root.path(fmt::format("{}{}", name, rank_in()));
  fs::create_directory(folder);
  fs::copy_file(fs::canonical("/proc/self/exe").parent_path() / "../lib/libstand_in_library.so", folder / soname);
  return fs::canonical(folder);
}

std::string stand_in_version() { return "1.0"; }

TEST(Search, TakesTheLoadedCopyThenThePreferredThenTheVariablesThenTheBuilds) {
  const SharedFolder root;
  const std::string soname = "libordered.so.1";
  const std::string of_build = folder_with(root, "build", soname);
  const LibraryFile file{"Ordered", soname, of_build.c_str(), "it"};
  const auto found = [&] { return file.describe(stand_in_version).detail; };
  EXPECT_EQ(found(), fs::path(of_build) / soname);

  const std::string of_variable = folder_with(root, "variable", soname);
  const ScopedVariable variable("LD_LIBRARY_PATH", fmt::format("/nowhere:{}", of_variable).c_str());
  EXPECT_EQ(found(), fs::path(of_variable) / soname);

  const std::string preferred = folder_with(root, "preferred", soname);
  detail::prefer_libraries_in({preferred});
  EXPECT_EQ(found(), fs::path(preferred) / soname);
  EXPECT_FALSE(is_mapped(soname));

  const std::string of_program = fs::path(folder_with(root, "program", soname)) / soname;
  void* const handle = dlopen(of_program.c_str(), RTLD_NOW);
  EXPECT_EQ(found(), fmt::format("1.0, {}", of_program));
  EXPECT_EQ(SharedLibrary(file).symbol("stand_in_answer").address, dlsym(handle, "stand_in_answer"));
}

TEST(Search, FindsTheSystemsLibraries) {
  const SharedLibrary library({"Resolver", "libresolv.so.2", "", "it"});
  EXPECT_TRUE(is_mapped("/libresolv"));
}

TEST(Search, LeavesOutTheCurrentFolder) {
  const SharedFolder root;
  const fs::path before = fs::current_path();
  fs::current_path(folder_with(root, "current", "libplanted.so.1"));
  const ScopedVariable variable("LD_LIBRARY_PATH", ":.:");
  detail::prefer_libraries_in({"", "."});
  const LibraryFile file{"Planted", "libplanted.so.1", "", "Planted 1"};
  expect_error(error_of([&] { SharedLibrary{file}; }), {"libplanted.so.1 was not found", "Install Planted 1"},
               ErrorCode::unsupported);
  EXPECT_FALSE(file.describe(stand_in_version).available);
  fs::current_path(before);
}

TEST(Search, GoesOnAfterAFileThatDoesNotLoad) {
  const SharedFolder root;
  const std::string soname = "libdamaged.so.1";
  const std::string damaged = folder_with(root, "damaged", soname);
  std::ofstream(fs::path(damaged) / soname) << "not a library";
  detail::prefer_libraries_in({damaged});
  expect_error(error_of([&] { SharedLibrary({"Damaged", soname, "", "it"}); }), {"cannot be loaded", damaged});

  const std::string sound = folder_with(root, "sound", soname);
  const SharedLibrary library({"Damaged", soname, sound.c_str(), "it"});
  const int* const answer = library.symbol("stand_in_answer");
  EXPECT_EQ(*answer, 42);
  EXPECT_EQ(library.optional_symbol("newer").address, nullptr);
}

TEST(WhenNeeded, ACpuJobLoadsOnlyTheFftwThatItAsksFor) {
  const auto error_with = [](const std::string& options) {
    AnyPlan plan = make_plan(problem_of({.dims = {16, 12, 10}, .options = options}), MPI_COMM_WORLD);
    return plane_wave_error(plan, {1, 2, 3});
  };
  EXPECT_LT(error_with("effort=measure"), error_bound(Precision::float64));
  EXPECT_FALSE(system_info(MPI_COMM_WORLD).libraries.empty());
  for (const char* library : {"libfftw", "libcufft", "libnvrtc", "libnccl", "libcudart", "libnvJitLink"}) {
    EXPECT_FALSE(is_mapped(library)) << library;
  }
  if (has_fftw()) {
    EXPECT_LT(error_with("engine=fftw"), error_bound(Precision::float64));
    EXPECT_TRUE(is_mapped("libfftw3.so"));
    EXPECT_FALSE(is_mapped("libfftw3f.so"));
  }
}

TEST(WhenNeeded, TheGpusLibrariesHaveAllThatIsCalled) {
  const detail::FftEngine& cufft = detail::cufft_engine();
  if (!cufft.libraries().front().available) {
    GTEST_SKIP() << "This build has no CUDA.";
  }
  detail::device_runner(Device::cuda).load_libraries(Precision::float64);
  EXPECT_TRUE(is_mapped("libnvrtc-builtins"));
  EXPECT_FALSE(is_mapped("libcufft"));
  cufft.load_libraries(Precision::float64);
  for (const Component& library : cufft.libraries()) {
    EXPECT_THAT(library.detail, testing::ContainsRegex("^[0-9]+\\.[0-9]")) << library.name << " has no version.";
  }
}

/// The last rank has libraries that are too old.
class OnOneRank : public OnDevice {
 protected:
  static void spoil(const Words& sonames) {
    const SharedFolder root;
    if (rank_in() == size_of() - 1) {
      for (const std::string& soname : sonames) {
        const std::string folder = folder_with(root, soname, soname);
        detail::prefer_libraries_in({folder});
        const SharedLibrary loaded({"The stand-in", soname, "", "it"});
      }
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, OnOneRank, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, OnOneRank, testing::Values(Device::cuda));

TEST_P(OnOneRank, AnOldLibraryIsAnErrorOnAllOnlyIfItIsAskedFor) {
  if (!on_gpu() && !has_fftw()) {
    GTEST_SKIP() << "This build has no FFTW.";
  }
  spoil(on_gpu() ? Words{"libcufft.so.11", "libcufft.so.12", "libnccl.so.2"} : Words{"libfftw3.so.3"});
  const std::string engine = on_gpu() ? "engine=cufft" : "engine=fftw";
  expect_refused({.dims = {16, 12, 10}, .options = engine}, {engine, "is too old", "Install"}, ErrorCode::unsupported);
  EXPECT_TRUE(check({.dims = {16, 12, 10}, .options = "effort=measure"}));
  if (on_gpu()) {
    expect_refused({.dims = {100003, 3}}, {"needs engine=cufft", "is too old"}, ErrorCode::unsupported);
    expect_refused({.dims = {16, 12, 10}, .options = "backend=nccl"}, {"NCCL"}, ErrorCode::unsupported);
  }
}

TEST(Engines, TheNativeOneTakesWhatItWouldLeaveToAMissingCufft) {
  Options options;
  options.device = Device::cuda;
  options.engine = Engine::automatic;
  detail::GpuProfile gpu = detail::named_gpu("h100");
  gpu.single_to_double = 64;
  const auto engine_without = [&](const std::vector<Engine>& failed) {
    const detail::EngineContext context{options, gpu, failed, Fusion::automatic, {Precision::float64, true}, 1 << 18};
    return detail::engine_for(context, {.length = 64, .low = 64, .slots = 64}).name();
  };
  EXPECT_EQ(engine_without({}), Engine::cufft);
  EXPECT_EQ(engine_without({Engine::cufft}), Engine::native);
}

}  // namespace
}  // namespace dtfft::test
