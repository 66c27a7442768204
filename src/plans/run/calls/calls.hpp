#pragma once

#include <dtfft/any_plan.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plans/run/calls/arguments.hpp"
#include "plans/run/calls/started_operations.hpp"
#include "runtime/agreement/agreement.hpp"

namespace dtfft::detail {

class BoundPlan;
class PlanState;

/// The collective calls of one plan: what may be called when, and how the ranks agree on each. AnyPlan describes them.
///
/// A whole operation waits for the result of the vote before its first Stage. That Stage may write over its input, or
/// into a peer's Inbox, and a call that is refused must be one that can be repeated. On a GPU the wait still overlaps
/// with the work that is on the stream. start() does run the first Stages, if they keep the input. But it sends nothing
/// while a vote is due, since only the last rank to come could know that all have agreed.
class Calls final : private StartedOperation {
 public:
  /// Collective.
  explicit Calls(PlanState& state);
  ~Calls() override;

  void prepare(const Task& task);
  void execute(const Task& task, const CallArguments& arguments);
  std::vector<StepTime> profile(const Task& task, const CallArguments& arguments);
  std::shared_ptr<const FormulaState> create_formula(std::string_view text);
  void set_workspace(void* memory, Index bytes);
  void agree(std::string_view call);
  [[noreturn]] void refuse(const Error& cause);

  void start(const Task& task, const CallArguments& arguments);
  [[noreturn]] void refuse_start(const Error& cause);
  void keep_while_started(std::shared_ptr<void> buffers);
  bool test();
  void wait();
  void synchronize();

 private:
  using Round = Agreement::Round;

  /// An operation from start() until test() or wait() has told of its end.
  struct Started {
    Task task;
    Buffers buffers;
    bool must_agree;         ///< Until the ranks have.
    bool must_stop_sharing;  ///< See BoundTransport.
    bool is_captured;        ///< In a CUDA graph of the caller's.

    std::optional<Round> round{};       ///< Once this rank has voted.
    BoundSchedule* schedule = nullptr;  ///< Once it has begun, which its local steps do before the ranks have agreed.
    bool has_joined = false;            ///< It is prepared, and has its turn to block.
    bool is_running = false;            ///< It may have reached other ranks.
    bool is_over = false;
    std::optional<Error> error{};
    std::shared_ptr<void> owner_of_buffers{};
  };

  /// How the name of a call begins that only prepares. With `check=false`, ranks agree on no others.
  static constexpr std::string_view preparing = "prepare of ";

  [[nodiscard]] BoundPlan& plan() const;
  [[nodiscard]] const Options& options() const;
  [[nodiscard]] bool checks() const { return options().check.value(); }
  [[nodiscard]] bool is_prepared(const Task& task) const;
  [[nodiscard]] bool is_capturing() const;

  /// While it lives the plan is locked. Then the plan's turn at a shared workspace ends, unless it has started
  /// something.
  class Call {
   public:
    explicit Call(Calls& calls) : calls_(calls), held_(calls.lock()) {}
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Calls& calls_;
    std::unique_lock<std::recursive_mutex> held_;
  };

  /// Also forgets a start that was refused.
  [[nodiscard]] Call begin_call();

  // The checks of one rank.

  void expect_usable() const;
  void expect_idle() const;  ///< Also takes the turn at a shared workspace.
  void expect_ready(const Task& task, Buffers buffers);
  void name_call(std::string_view kind, const Task& task);
  Buffers accept(const Task& task, const CallArguments& arguments);

  // Agreeing.

  /// Votes for the call that `check` names in `call_`, or against it if `check` throws.
  Round vote(const std::function<void()>& check);

  /// Votes, and waits for the others. Throws alike on all ranks, unless all make this call.
  void agree_on(const std::function<void()>& check);

  /// The checks, the agreement and the preparation of a call that runs an operation to its end.
  Buffers accept_together(std::string_view kind, const Task& task, const CallArguments& arguments);
  void take_turn_to_block();
  void prepare_agreed(const Task& task);

  /// Runs steps of a BoundSchedule. If that throws, ranks are out of step, and the plan takes no more calls.
  template <class Steps>
  void run(BoundSchedule* schedule, const Steps& steps) {
    try {
      steps();
    } catch (...) {
      fail_halfway(schedule, current_error());
      throw;
    }
  }
  void fail_halfway(BoundSchedule* schedule, const Error& error);

  // The started operation. Those of these functions that are noexcept keep an error for report_end().

  [[nodiscard]] bool will_block() const override;
  [[nodiscard]] bool is_movable() const override;
  void move() noexcept override;
  void push() noexcept override;

  [[nodiscard]] std::string_view name_of_start() const;
  [[nodiscard]] bool needs_preparing() const;
  void launch();

  /// Votes if this rank has not. Throws if the ranks disagree, and returns false if some have yet to vote.
  bool has_agreed();

  /// Takes the operation's turn. If it will block, this waits for the agreement too, and prepares it.
  void join() noexcept;
  void begin_schedule();
  void give_up_started() noexcept;
  void advance(Advance how);
  void finish() noexcept;
  void end(std::optional<Error> error) noexcept;

  /// Runs `work` unless the operation is over. If that throws, it is.
  void attempt(const std::function<void()>& work) noexcept;

  /// Whether test() or wait() has anything to do. Throws if neither should have been called.
  bool has_started();
  void report_end();

  PlanState& state_;
  std::optional<Agreement> agreement_;  ///< One rank needs none.
  CallerBuffers buffers_;
  std::string call_;  ///< The name of the call that is being voted on.
  std::optional<Started> started_;
  bool ended_in_test_ = false;          ///< The last operation is over, but wait() may still be called for it.
  std::optional<Error> refused_start_;  ///< The last call was a start that this rank refused. So says wait() too.
  std::string failure_;
};

}  // namespace dtfft::detail
