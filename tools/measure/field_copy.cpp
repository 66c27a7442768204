#include "measure/field_copy.hpp"

#include <algorithm>

namespace dtfft::cli {

CallSequence field_copy(const CallSequence& like, Device device) {
  const Answer& answer = like.calls.front().answer;
  const Index bytes = std::max(answer.in.bytes(), answer.out.bytes());
  if (device == Device::cuda) {
    return {{{answer, [bytes](void* in, void* out) { start_copy_on_gpu(out, in, bytes); }}}, wait_for_copies_on_gpu};
  }
  return {{{answer, [bytes](void* in, void* out) { copy_bytes(Device::cpu, out, in, bytes); }}}};
}

}  // namespace dtfft::cli
