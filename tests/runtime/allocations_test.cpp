// A prepared operation allocates nothing and compiles nothing.
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "allocation_watch.hpp"
#include "runtime/host/thread_pool.hpp"
#include "support/formula_job.hpp"
#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

/// A size that nothing else asks for.
constexpr std::size_t marked_bytes = 64 * 1237;

/// Who allocates `marked_bytes` while `work` runs: a library's name for each time, or "" for this program.
Words marked_allocations(const std::function<void()>& work) {
  Words libraries;
  for (const Allocation& allocation : allocations_during(work)) {
    if (allocation.bytes == marked_bytes) {
      libraries.push_back(allocation.library);
    }
  }
  return libraries;
}

void release(void* memory) {
  void* volatile seen = memory;  // Keeps the compiler from dropping the allocation.
  std::free(seen);
}

TEST(AllocationWatch, SeesEveryWayToAllocate) {
  const Words ours{""};
  EXPECT_EQ(marked_allocations([] {}), Words{});
  EXPECT_EQ(marked_allocations([] { release(std::malloc(marked_bytes)); }), ours);
  EXPECT_EQ(marked_allocations([] { release(std::calloc(marked_bytes / 8, 8)); }), ours);
  EXPECT_EQ(marked_allocations([] { release(std::realloc(std::malloc(1), marked_bytes)); }), ours);
  EXPECT_EQ(marked_allocations([] { release(std::aligned_alloc(64, marked_bytes)); }), ours);
  EXPECT_EQ(marked_allocations([] { release(memalign(64, marked_bytes)); }), ours);
  EXPECT_EQ(marked_allocations([] { const std::string text(marked_bytes - 1, 'x'); }), ours);
}

TEST(AllocationWatch, SeesOtherThreads) {
  detail::ThreadPool pool(3);
  EXPECT_EQ(marked_allocations([&] { pool.run([](int) { release(std::malloc(marked_bytes)); }); }), Words(3, ""));
}

TEST(AllocationWatch, NamesTheLibraryThatAllocates) {
  const std::vector<int> ones(10000, 1);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const auto allocations =
      allocations_during([&] { MPI_Type_indexed(10000, ones.data(), ones.data(), MPI_INT, &type); });
  MPI_Type_free(&type);
  ASSERT_FALSE(allocations.empty());
  EXPECT_TRUE(allocations.front().library.starts_with("libmpi")) << allocations.front().stack;
}

std::vector<Operation> operations_of(const Problem& problem) {
  std::vector<Operation> operations{
      Operation::forward(), Operation::backward(), Operation::convolve(),
      Operation::transpose(Space::x_pencil, problem.dims.size() == 2 ? Space::y_pencil : Space::z_pencil)};
  if (!problem.options.ghost.empty()) {
    operations.push_back(Operation::halo(Space::physical, HaloMode::fill));
    operations.push_back(Operation::halo(Space::physical, HaloMode::add));
  }
  return operations;
}

class Allocations : public OnDevice {
 protected:
  /// Runs every operation, from its first use on, and expects that dtfft allocates and compiles nothing. Returns the
  /// number of allocations within FFTW. Those within MPI and NVIDIA's libraries are their own affair.
  static int expect_none_of_ours(const Case& test) {
    SCOPED_TRACE(to_string(test));
    const Problem asked = problem(test);
    AnyPlan made = make_plan(asked);
    std::vector<Job> jobs;
    for (const Operation operation : operations_of(asked)) {
      made.prepare(operation);
      jobs.emplace_back(asked, made, MPI_COMM_WORLD, operation, test.seed);
      if (asked.options.batch > 1) {
        made.prepare(operation, {.fields = 2});
        jobs.emplace_back(asked, made, MPI_COMM_WORLD, operation, test.seed, Placement{.fields = 2});
      }
    }
    int within_fftw = 0;
    for (Job& job : jobs) {
      SCOPED_TRACE(to_string(job.operation()));
      for (const Allocation& allocation : watch(made, job, test.start_wait)) {
        EXPECT_NE(allocation.library, "") << allocation.bytes << " bytes were allocated at\n" << allocation.stack;
        within_fftw += allocation.library.starts_with("libfftw") ? 1 : 0;
      }
      EXPECT_EQ(job.faults(), "");
    }
    return within_fftw;
  }

 private:
  static std::vector<Allocation> watch(AnyPlan& made, Job& job, bool start_wait) {
    // A fault point stands before every compilation, and before shared memory. NCCL has one in its operations.
    detail::test_hooks().fails = [](std::string_view what) {
      EXPECT_EQ(what, "an NCCL exchange");
      return false;
    };
    const Arguments arguments = job.arguments();
    std::vector<Allocation> allocations = allocations_during([&] {
      if (start_wait) {
        made.start(job.operation(), arguments);
        made.test();
        made.wait();
      } else {
        made.execute(job.operation(), arguments);
      }
      made.synchronize();
    });
    detail::test_hooks().fails = nullptr;
    return allocations;
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, Allocations, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, Allocations, testing::Values(Device::cuda));

TEST_P(Allocations, TheWatchSeesTheLibraryTakeMemoryOfTheDevice) {
  EXPECT_EQ(marked_allocations([] { const Buffer<char> buffer(GetParam(), marked_bytes); }), Words{""});
}

TEST_P(Allocations, NoBackEndAllocates) {
  for (const std::string& backend : backends()) {
    const std::string options = "ghost=1,1,1 backend=" + backend;
    EXPECT_EQ(expect_none_of_ours({.dims = {12, 9, 8}, .kind = Kind::r2c, .options = options}), 0);
    EXPECT_EQ(expect_none_of_ours({.dims = {8, 8, 6}, .options = options + " chunks=2", .start_wait = true}), 0);
  }
}

TEST_P(Allocations, NoFeatureAllocates) {
  const std::string pencils = size_of() == 4 ? " grid=2x2" : "";
  for (const std::string options :
       {"batch=3 normalize=ortho", "modes=6x5x4", "in_place=true", on_gpu() ? "fusion=callbacks" : "threads=3"}) {
    EXPECT_EQ(expect_none_of_ours({.dims = {12, 9, 8}, .kind = Kind::r2c, .options = options + pencils}), 0);
  }
  EXPECT_EQ(expect_none_of_ours({.dims = {16, 10}, .precision = Precision::float32}), 0);
}

TEST_P(Allocations, NoFormulaAllocates) {
  const std::string threads = on_gpu() ? "" : " threads=3";
  std::uint64_t seed = 0;
  for (const std::string& options :
       Words{"backend=p2p chunks=2", "modes=8x5x6" + threads, "spectrum=x_pencil" + threads}) {
    const Problem asked = problem({.dims = {12, 9, 8}, .kind = Kind::r2c, .options = options});
    AnyPlan made = make_plan(asked);
    for (int round = 0; round < (on_gpu() ? 1 : 6); ++round) {
      const RandomFormula drawn = random_formula(asked, ++seed);
      SCOPED_TRACE(drawn.text);
      const Formula formula(made, drawn.text);
      FormulaJob job(asked, made, drawn);
      const std::vector<FormulaArgument> arguments = job.arguments();
      for (const Allocation& allocation : allocations_during([&] { formula.run(arguments); })) {
        EXPECT_NE(allocation.library, "") << allocation.bytes << " bytes were allocated at\n" << allocation.stack;
      }
      made.synchronize();
      EXPECT_EQ(job.faults(), "");
    }
  }
}

// FFTW takes a buffer in every call for these, which docs/engines.md names as an exception.
TEST_P(Allocations, OnlyFftwAllocatesForCosinesAndLargePrimes) {
  for (const std::string engine : {"engine=auto", has_fftw() && !on_gpu() ? "engine=fftw" : ""}) {
    const int within_fftw =
        expect_none_of_ours({.dims = {12, 9, 8}, .kind = Kind::r2r, .options = engine + " transforms=dct2,dst1,dct4"}) +
        expect_none_of_ours({.dims = {211, 4, 4}, .options = engine});
    EXPECT_TRUE(within_fftw == 0 || engine == "engine=fftw");
  }
}

}  // namespace
}  // namespace dtfft::test
