#include "kernels/copy/copy_kernel.hpp"

#include "runtime/gpu/cuda_check.hpp"

namespace dtfft::detail {

CopyKernel::Variant::Variant(const CopyList& list, const KernelShape& shape, double scale, const Compiler& compiler)
    : launch(list, shape), kernel(compiler, copy_source(list, launch, scale != 1), "copy") {
  const auto bytes = static_cast<Index>(std::span(launch.parts).size_bytes());
  parts = allocate(Device::cuda, bytes);
  if (bytes > 0) {
    // The table must have arrived before any stream uses it.
    cuda().copy(parts.get(), launch.parts.data(), bytes, cudaStreamPerThread);
    cuda().synchronize(cudaStreamPerThread);
  }
}

CopyKernel::CopyKernel(const CopyList& list, const KernelChoice& choice, double scale, const Compiler& compiler)
    : areas_(list.areas), scale_(scale), fitted_(list, fitted_shape(list, choice), scale, compiler) {
  if (argument_areas(areas_.size()) == 0) {
    area_table_.emplace(areas_, compiler);
  }
  const KernelShape& shape = fitted_.launch.shape;
  if (shape.alignment > list.element.real_bytes()) {
    // One geometry for all lists, so that a process compiles it once.
    const KernelChoice plain = shape.stages ? KernelChoice{Family::tiled, 32, 8, 1} : KernelChoice{};
    unaligned_.emplace(list, general_shape(list.element, plain), scale, compiler);
  }
}

void CopyKernel::run(Addresses areas, Stream stream, int first, int count) const {
  std::uintptr_t address_bits = 0;
  for (const int area : areas_) {
    address_bits |= reinterpret_cast<std::uintptr_t>(areas[area]);
  }
  const Variant& variant = unaligned_ && address_bits % fitted_.launch.shape.alignment != 0 ? *unaligned_ : fitted_;
  const CopyLaunch& launch = variant.launch;
  const int part_count = launch.first_part[first + count] - launch.first_part[first];
  if (part_count == 0) {
    return;
  }
  std::array<const void*, most_argument_areas> used;  // Not cleared: the kernel reads only those that are set here.
  if (area_table_) {
    area_table_->update(areas, stream);
    used[0] = area_table_->get();
  } else {
    std::ranges::transform(areas_, used.begin(), [&](int area) { return areas[area]; });
  }
  std::byte* parts = variant.parts.get() + launch.first_part[first] * sizeof(Part);
  Divisor divisor = make_divisor(part_count);
  double scale = scale_;
  std::array<void*, 4> arguments{used.data(), &parts, &divisor, &scale};
  variant.kernel.launch(part_count * launch.blocks_per_part, launch.shape.choice.threads(), arguments.data(), stream);
}

}  // namespace dtfft::detail
