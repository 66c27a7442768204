#include <fftw3-mpi.h>

#include "baselines.hpp"
#include "cli/ranks.hpp"

// FFTW's function of this name, in the precision of `Real`.
#define DTFFT_FFTW(name) std::get<std::is_same_v<Real, float> ? 0 : 1>(std::pair{&fftwf_##name, &fftw_##name})

namespace dtfft::cli {
namespace {

/// FFTW-MPI's layouts: slabs of z, and in a transposed spectrum slabs of y with z next. Real rows are padded.
struct Slabs {
  Layout physical;
  Layout spectral;
  Index elements = 0;  ///< Complex ones to allocate, with room for the steps between.
};

Layout for_each_of(Index fields, Layout layout) {
  for (Index& stride : layout.stride) {
    stride *= fields;
  }
  layout.size *= fields;
  return layout;
}

template <class Real>
Slabs find_slabs(MPI_Comm comm, const Dims& n, bool real, FftwForm form) {
  const Index modes = real ? n[0] / 2 + 1 : n[0];
  const Index row = real ? 2 * modes : modes;
  const ptrdiff_t extents[] = {n[2], n[1], modes};
  ptrdiff_t z_count = 0;
  ptrdiff_t z_start = 0;
  ptrdiff_t y_count = 0;
  ptrdiff_t y_start = 0;
  const Index elements =
      DTFFT_FFTW(mpi_local_size_many_transposed)(3, extents, form.fields, FFTW_MPI_DEFAULT_BLOCK,
                                                 FFTW_MPI_DEFAULT_BLOCK, comm, &z_count, &z_start, &y_count, &y_start);
  const Layout physical{{0, 0, z_start}, {n[0], n[1], z_count}, {1, row, row * n[1]}, 0, row * n[1] * z_count};
  const Layout in_order{{0, 0, z_start}, {modes, n[1], z_count}, {1, modes, modes * n[1]}, 0, modes * n[1] * z_count};
  const Layout transposed{{0, y_start, 0}, {modes, y_count, n[2]}, {1, modes * n[2], modes}, 0, modes * n[2] * y_count};
  return {for_each_of(form.fields, physical), for_each_of(form.fields, form.is_transposed ? transposed : in_order),
          elements};
}

template <class Real>
std::function<void(void*, void*)> plan_call(Rig& rig, const TransformSpec& spec, FftwForm form, bool forward,
                                            bool in_place) {
  const auto as_complex = [](void* p) {
    return static_cast<std::conditional_t<std::is_same_v<Real, float>, fftwf_complex, fftw_complex>*>(p);
  };
  const bool real = spec.kind == Kind::r2c;
  const ptrdiff_t n[] = {spec.dims[2], spec.dims[1], spec.dims[0]};
  const ptrdiff_t block = FFTW_MPI_DEFAULT_BLOCK;
  const auto [from, to] = rig.buffers(forward ? 0 : 1, in_place);
  const unsigned transposed = forward ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN;
  const unsigned flags = FFTW_MEASURE | (form.is_transposed ? transposed : 0);
  decltype(DTFFT_FFTW(mpi_plan_dft_3d)(0, 0, 0, nullptr, nullptr, rig.comm(), 0, 0)) made = nullptr;
  if (!real) {
    made = DTFFT_FFTW(mpi_plan_many_dft)(3, n, form.fields, block, block, as_complex(from), as_complex(to), rig.comm(),
                                         forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);
  } else if (forward) {
    made = DTFFT_FFTW(mpi_plan_many_dft_r2c)(3, n, form.fields, block, block, static_cast<Real*>(from), as_complex(to),
                                             rig.comm(), flags);
  } else {
    made = DTFFT_FFTW(mpi_plan_many_dft_c2r)(3, n, form.fields, block, block, as_complex(from), static_cast<Real*>(to),
                                             rig.comm(), flags);
  }
  if (made == nullptr) {
    throw Error(ErrorCode::unsupported, "FFTW-MPI has no plan for this transform.");
  }
  const std::shared_ptr<std::remove_pointer_t<decltype(made)>> plan(made, DTFFT_FFTW(destroy_plan));
  return [=](void* in, void* out) {
    if (!real) {
      DTFFT_FFTW(mpi_execute_dft)(plan.get(), as_complex(in), as_complex(out));
    } else if (forward) {
      DTFFT_FFTW(mpi_execute_dft_r2c)(plan.get(), static_cast<Real*>(in), as_complex(out));
    } else {
      DTFFT_FFTW(mpi_execute_dft_c2r)(plan.get(), as_complex(in), static_cast<Real*>(out));
    }
  };
}

// fftw_set_timelimit cannot shorten the planning: ranks run out of time at different points, and MPI then fails.
template <class Real>
Implementation make_fftw(Rig& rig, const TransformSpec& spec, FftwForm form, bool in_place, const std::string& wisdom) {
  DTFFT_FFTW(mpi_init)();
  const Slabs slabs = find_slabs<Real>(rig.comm(), spec.dims, spec.kind == Kind::r2c, form);
  rig.reserve(slabs.elements * 2 * static_cast<Index>(sizeof(Real)), in_place);
  const Waves waves(spec, {.batch = form.fields}, slabs.physical, slabs.spectral);

  Implementation implementation;
  const double start = MPI_Wtime();
  const std::string file = wisdom + "." + name_of(spec.precision);
  if (!wisdom.empty() && is_root()) {
    DTFFT_FFTW(import_wisdom_from_filename)(file.c_str());  // Without it, FFTW measures.
  }
  DTFFT_FFTW(mpi_broadcast_wisdom)(rig.comm());
  implementation.sequence.calls = {{interleaved(waves.forward()), plan_call<Real>(rig, spec, form, true, in_place)},
                                   {interleaved(waves.backward()), plan_call<Real>(rig, spec, form, false, in_place)}};
  implementation.sequence.in_place = in_place;
  implementation.plan_seconds = largest(MPI_Wtime() - start, rig.comm());

  DTFFT_FFTW(mpi_gather_wisdom)(rig.comm());
  const auto store = [&] {
    if (!wisdom.empty() && is_root() && DTFFT_FFTW(export_wisdom_to_filename)(file.c_str()) == 0) {
      throw Error(ErrorCode::io, fmt::format("'{}' cannot be written.", file));
    }
  };
  together(store, rig.comm());
  return implementation;
}

}  // namespace

Entry fftw_mpi_baseline(const std::string& wisdom, FftwForm form) {
  return {wisdom.empty() ? "FFTW-MPI" : "FFTW-MPI, wisdom kept",
          [wisdom, form](Rig& rig, const TransformSpec& spec, const Options& options) {
            expect_plain(spec, options, Device::cpu);
            const auto make = spec.precision == Precision::float32 ? make_fftw<float> : make_fftw<double>;
            return make(rig, spec, form, options.in_place, wisdom);
          }};
}

void forget_fftw_wisdom() {
  fftw_forget_wisdom();
  fftwf_forget_wisdom();
}

}  // namespace dtfft::cli
