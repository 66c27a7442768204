#include "measure/field_copy.hpp"

namespace dtfft::cli {

void start_copy_on_gpu(void* /*to*/, const void* /*from*/, Index /*bytes*/) {}
void wait_for_copies_on_gpu() {}

}  // namespace dtfft::cli
