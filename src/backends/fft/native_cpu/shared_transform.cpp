#include "backends/fft/native_cpu/shared_transform.hpp"

#include <fmt/format.h>

namespace dtfft::detail::cpu {

std::shared_ptr<const TileTransform> shared_transform(const AxisFft& fft, Element input, const TileKernels& kernels,
                                                      const InstructionSet& set, SharedTables& tables,
                                                      LineFields fields) {
  const std::string key =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {}", static_cast<int>(fft.transform), fft.forward(), fft.halves,
                  fft.length, input.complex, input.real_bytes(), set.copies->name, kernels.lanes, fields.count,
                  fields.alternate_in_input, fields.alternate_in_output);
  return tables.get<TileTransform>(key, [&] {
    auto transform = std::make_shared<TileTransform>(fft, input, kernels, set, fields);
    tables.count(transform->table_bytes());
    return transform;
  });
}

}  // namespace dtfft::detail::cpu
