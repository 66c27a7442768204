#include <cuda_runtime_api.h>
#include <cufftXt.h>

#include "baselines.hpp"
#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

void check(int status, const char* what) {
  if (status != 0) {
    throw Error(ErrorCode::gpu, fmt::format("{} failed with code {}.", what, status));
  }
}

class WholeTransform {
 public:
  WholeTransform(const Dims& dims, cufftType type) {
    std::vector<long long> slowest_first(dims.rbegin(), dims.rend());
    std::size_t work = 0;
    check(cufftCreate(&handle_), "cufftCreate");
    const cufftResult status = cufftMakePlanMany64(handle_, static_cast<int>(dims.size()), slowest_first.data(),
                                                   nullptr, 1, 0, nullptr, 1, 0, type, 1, &work);
    if (status != CUFFT_SUCCESS) {
      cufftDestroy(handle_);
    }
    check(status, "Planning cuFFT's transform");
  }
  WholeTransform(const WholeTransform&) = delete;
  WholeTransform& operator=(const WholeTransform&) = delete;
  ~WholeTransform() { cufftDestroy(handle_); }

  void run(void* in, void* out, int direction) const { check(cufftXtExec(handle_, in, out, direction), "cufftXtExec"); }

 private:
  cufftHandle handle_ = 0;
};

Layout whole_on_root(Index nx, Index ny, Index nz) {
  return is_root() ? Layout{{0, 0, 0}, {nx, ny, nz}, {1, nx, nx * ny}, 0, nx * ny * nz} : Layout{};
}

Implementation make_cufft(Rig& rig, const TransformSpec& spec, const Options& options) {
  expect_plain(spec, options, Device::cuda);
  const Dims& n = spec.dims;
  const Index nz = n.size() == 3 ? n[2] : 1;
  const bool real = spec.kind == Kind::r2c;
  const auto types = spec.precision == Precision::float32 ? std::array{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}
                                                          : std::array{CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
  std::shared_ptr<WholeTransform> forward;
  std::shared_ptr<WholeTransform> backward;
  const auto plan = [&] {
    if (is_root()) {
      forward = std::make_shared<WholeTransform>(n, real ? types[1] : types[0]);
      backward = real ? std::make_shared<WholeTransform>(n, types[2]) : forward;
    }
  };
  const double start = MPI_Wtime();
  together(plan, rig.comm());
  Implementation implementation{.sequence = {}, .plan_seconds = MPI_Wtime() - start};

  const auto on_root = [](const std::shared_ptr<WholeTransform>& transform, int direction) {
    return [transform, direction](void* in, void* out) {
      if (transform) {
        transform->run(in, out, direction);
      }
    };
  };
  // Complex-to-real overwrites the spectrum, which every forward writes afresh. So it is spared the copy that a plan
  // which keeps its input may need.
  const Waves waves(spec, {}, whole_on_root(n[0], n[1], nz), whole_on_root(real ? n[0] / 2 + 1 : n[0], n[1], nz));
  implementation.sequence.calls = {{waves.forward(), on_root(forward, CUFFT_FORWARD)},
                                   {waves.backward(), on_root(backward, CUFFT_INVERSE)}};
  implementation.sequence.wait = [] { check(cudaStreamSynchronize(nullptr), "cuFFT's transform"); };
  return implementation;
}

}  // namespace

Entry cufft_baseline() { return {"cuFFT, 1 rank", make_cufft}; }

}  // namespace dtfft::cli
