#include "runtime/hooks.hpp"

#include "support/fail.hpp"

namespace dtfft::detail {

TestHooks& test_hooks() {
  thread_local TestHooks hooks;
  return hooks;
}

bool fault_is_wanted(std::string_view what) {
  const TestHooks& hooks = test_hooks();
  return hooks.fails && hooks.fails(what);
}

void fault_point(std::string_view what, ErrorCode code) {
  if (fault_is_wanted(what)) {
    fail(code, "injected failure: {}.", what);
  }
}

}  // namespace dtfft::detail
