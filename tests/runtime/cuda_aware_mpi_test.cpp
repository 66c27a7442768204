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

TEST(CudaAwareMpi, OpenMpiIsAskedThroughItsQuery) {
  EXPECT_TRUE(is_aware({{"MPIX_Query_cuda_support", cuda_query<1>}}));
  EXPECT_FALSE(is_aware({{"MPIX_Query_cuda_support", cuda_query<0>}}));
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

TEST(CudaAwareMpi, OnlyOpenMpiBeforeVersion5IsDistrusted) {
  EXPECT_TRUE(detail::is_open_mpi_before_5("Open MPI v4.1.6, package: Debian OpenMPI"));
  EXPECT_TRUE(detail::is_open_mpi_before_5("Open MPI v3.1.0"));
  EXPECT_FALSE(detail::is_open_mpi_before_5("Open MPI v5.0.3, package: Open MPI"));
  EXPECT_FALSE(detail::is_open_mpi_before_5("Open MPI v10.0.0"));
  EXPECT_FALSE(detail::is_open_mpi_before_5("MPICH Version:	4.0.2"));
}

TEST(CudaAwareMpi, TheRunningMpiIsRecognised) {
#ifdef OMPI_MAJOR_VERSION
  EXPECT_EQ(detail::is_open_mpi_before_5(), OMPI_MAJOR_VERSION < 5);
#else
  EXPECT_FALSE(detail::is_open_mpi_before_5());
#endif
}

}  // namespace
}  // namespace dtfft::test
