// What each kind of MPI library answers, mostly without that library.
#include "runtime/mpi/cuda_aware_mpi.hpp"

#include <map>

#include "support/on_device.hpp"

namespace dtfft::test {
namespace {

bool is_aware(const std::map<std::string, void*>& exported) {
  return detail::mpi_is_cuda_aware(
      [&](const char* name) { return exported.contains(name) ? exported.at(name) : nullptr; });
}

template <int Answer>
void* const cuda_query = reinterpret_cast<void*>(+[] { return Answer; });

template <int Status, int Answer>
void* const mpich_query = reinterpret_cast<void*>(+[](int /*kind_of_gpu*/, int* supported) {
  *supported = Answer;
  return Status;
});

TEST(CudaAwareMpi, OpenMpiMustBeBuiltWithItAndHaveItSwitchedOn) {
  bool on = true;
  bool off = false;
  EXPECT_TRUE(is_aware({{"MPIX_Query_cuda_support", cuda_query<1>}, {"opal_cuda_support", &on}}));
  EXPECT_FALSE(is_aware({{"MPIX_Query_cuda_support", cuda_query<1>}, {"opal_cuda_support", &off}}));
  EXPECT_FALSE(is_aware({{"MPIX_Query_cuda_support", cuda_query<0>}, {"opal_cuda_support", &on}}));
}

TEST(CudaAwareMpi, MpichIsAskedThroughItsOwnQuery) {
  EXPECT_TRUE(is_aware({{"MPIX_GPU_query_support", mpich_query<0, 1>}, {"MPIX_Query_cuda_support", cuda_query<0>}}));
  EXPECT_FALSE(is_aware({{"MPIX_GPU_query_support", mpich_query<0, 0>}, {"MPIX_Query_cuda_support", cuda_query<1>}}));
  EXPECT_FALSE(is_aware({{"MPIX_GPU_query_support", mpich_query<1, 1>}}));
}

TEST(CudaAwareMpi, AVariableCountsOnlyWhereMpiCannotBeAsked) {
  const ScopedVariable cray("MPICH_GPU_SUPPORT_ENABLED", "0");
  const ScopedVariable mvapich("MV2_USE_CUDA", "0");
  EXPECT_FALSE(is_aware({}));
  setenv("MPICH_GPU_SUPPORT_ENABLED", "1", 1);
  EXPECT_TRUE(is_aware({}));
  EXPECT_FALSE(is_aware({{"MPIX_Query_cuda_support", cuda_query<0>}}));
}

TEST(CudaAwareMpi, OnlyOb1OfOpenMpi4IsDistrusted) {
  const auto is_distrusted = [](detail::OpenMpiComponent pml) {
    return detail::mpi_is_open_mpi_4_ob1([&](const char* /*name*/) { return &pml; });
  };
  EXPECT_TRUE(is_distrusted({.project_version = {4, 1, 6}, .name = {"ob1"}}));
  EXPECT_FALSE(is_distrusted({.project_version = {4, 1, 6}, .name = {"ucx"}}));
  EXPECT_FALSE(is_distrusted({.project_version = {5, 0, 3}, .name = {"ob1"}}));
}

// tests/support/mpirun.sh selects ob1.
TEST(CudaAwareMpi, TheRunningMpiIsRecognised) {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  EXPECT_EQ(detail::mpi_is_open_mpi_4_ob1(), std::string_view(version.data()).starts_with("Open MPI v4."));
}

}  // namespace
}  // namespace dtfft::test
