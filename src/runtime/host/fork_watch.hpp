#pragma once

namespace dtfft::detail {

/// Tells an object whether fork() has copied it into a child process. The child has none of its parent's threads, and
/// must keep away from the messages, shared memory and GPU that its parent still uses.
class ForkWatch {
 public:
  [[nodiscard]] bool is_in_child() const { return generation() != generation_; }

 private:
  static int generation();

  int generation_ = generation();
};

}  // namespace dtfft::detail
