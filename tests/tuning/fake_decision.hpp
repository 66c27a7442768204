#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <barrier>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "support/fail.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {

/// A decision whose candidates take the times that a test gives them, on a clock that only they advance.
class FakeChoice {
 public:
  /// Candidates in the model's order, with their seconds.
  explicit FakeChoice(const std::vector<std::pair<std::string, double>>& candidates) {
    decision.key = {"kernel", "sm_90", {{"element", "8"}}, {64, 64, 64}, "v1"};
    decision.subject = "kernel";
    for (const auto& [value, time] : candidates) {
      decision.candidates.push_back({value, 1.0 / static_cast<double>(1 + decision.candidates.size())});
      seconds[value] = time;
    }
    decision.cannot_run = [this](const std::string& value) {
      return !seconds.contains(value) ? "it is unknown." : (refused.contains(value) ? "it needs sm_100." : "");
    };
    decision.prepare = [this](const std::string& value) { return std::make_unique<FakeTrial>(*this, value); };
  }
  FakeChoice(const FakeChoice&) = delete;
  FakeChoice& operator=(const FakeChoice&) = delete;

  std::string select(SelectorSettings settings) {
    settings.clock = [this] { return now; };
    Selector selector(std::move(settings));
    std::string value = selector.select(decision);
    selector.save();
    return value;
  }

  Decision decision;
  std::map<std::string, double> seconds;
  std::set<std::string> refused, too_big, wrong, crashing;
  std::function<void()> while_preparing = [] {};

  double now = 0;
  std::string prepared, timed;  ///< The values, joined in the order of the calls.
  int alive = 0;
  int most_alive = 0;

 private:
  class FakeTrial : public Trial {
   public:
    FakeTrial(FakeChoice& choice, std::string value) : choice_(choice), value_(std::move(value)) {
      if (choice.too_big.contains(value_)) {
        fail(ErrorCode::out_of_memory, "no room.");
      }
      choice.while_preparing();
      choice.prepared += value_;
      choice.most_alive = std::max(choice.most_alive, ++choice.alive);
    }
    ~FakeTrial() override { --choice_.alive; }

    bool verify() override { return !choice_.wrong.contains(value_); }

    double time() override {
      if (choice_.crashing.contains(value_)) {
        fail(ErrorCode::gpu, "the launch failed.");
      }
      choice_.timed += value_;
      choice_.now += choice_.seconds[value_];
      return choice_.seconds[value_];
    }

   private:
    FakeChoice& choice_;
    std::string value_;
  };
};

/// Runs `work` on threads that stand for ranks. Fails if they make different collective calls.
inline void on_fake_ranks(int ranks, const std::function<void(const Collectives&)>& work) {
  std::barrier meeting(ranks);
  std::vector<std::string> texts(ranks);
  std::vector<std::string> calls(ranks);
  const auto all_texts = [&](int rank, char call, const std::string& text) {
    calls[rank] += call;
    texts[rank] = text;
    meeting.arrive_and_wait();
    std::vector<std::string> all = texts;
    meeting.arrive_and_wait();
    return all;
  };
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      const auto max = [&](double value) {
        for (const std::string& text : all_texts(rank, 'm', fmt::format("{}", value))) {
          value = std::max(value, std::strtod(text.c_str(), nullptr));
        }
        return value;
      };
      work({rank, max, [&](const std::string& text) { return all_texts(rank, 'b', text)[0]; },
            [&](const std::string& text) { return all_texts(rank, 'g', text); },
            [&](int value) { return static_cast<int>(max(value)); }});
      meeting.arrive_and_drop();
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  EXPECT_EQ(calls, std::vector(ranks, calls[0]));
}

/// What `work` writes to standard error.
inline std::string stderr_of(const std::function<void()>& work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

inline bool has_text(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace dtfft::detail
