#pragma once

#include <mutex>
#include <thread>

namespace dtfft::detail {

/// A plan, as the calls of other plans see it while it has a started operation.
///
/// Ranks start their operations in one order, and wait for them in any. So a call that waits moves all the others. That
/// cannot be done with a step that blocks, since a rank would be caught in it while its peers have gone on. Such steps
/// are taken in the order of the starts instead, and only for the operation's own calls or those of a later one. The
/// steps that block are preparing an operation, and making a GPU's stream wait for a peer.
class StartedOperation {
 public:
  StartedOperation();
  StartedOperation(const StartedOperation&) = delete;
  StartedOperation& operator=(const StartedOperation&) = delete;
  virtual ~StartedOperation();

 protected:
  /// Whether it has yet to take a step that blocks.
  [[nodiscard]] virtual bool will_block() const = 0;

  /// Whether another plan's call may move it now.
  [[nodiscard]] virtual bool is_movable() const = 0;

  /// Takes it as far as it gets without blocking. An error is kept for the plan's own test() or wait().
  virtual void move() noexcept = 0;

  /// Takes it further, waiting if need be. Repeated calls end the operation. An error is kept likewise.
  virtual void push() noexcept = 0;

  /// Held during each call of the plan. Another thread may have started it, and be moving it.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  void enter_list();
  void leave_list() noexcept;

  // For the operation that this plan has started, or for a call of this plan that comes after all started operations.
  enum class Place { started, last };

  /// Moves the other operations, and returns whether there are any.
  bool move_others(Place place);

  /// Pushes the earlier operations until none of them will block. If this one `blocks`, it pushes them to their ends.
  void take_turn(Place place, bool blocks);

 private:
  struct List;
  static List& list();

  /// Calls `visit` for each operation of this one's sequence that began before `end`, with its plan locked. If
  /// another thread holds that lock, `visit` gets null.
  template <class Visit>
  void visit_before(long end, Place place, const Visit& visit);

  std::recursive_mutex mutex_;
  long number_ = 0;         ///< In the order of the starts, while it is in the list.
  std::thread::id thread_;  ///< Whose sequence it belongs to.
};

}  // namespace dtfft::detail
