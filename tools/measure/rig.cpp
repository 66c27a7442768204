#include "measure/rig.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

constexpr double fewest_rounds = 3;
constexpr double most_rounds = 15;
constexpr double most_repeats = 1e5;

}  // namespace

void Rig::reserve(Index bytes, bool in_place) {
  const auto needed = in_place ? std::span(buffers_).subspan(1, 1) : std::span<Buffer<char>>(buffers_);
  double growth = 0;
  for (const Buffer<char>& buffer : needed) {
    growth += static_cast<double>(std::max<Index>(bytes - static_cast<Index>(buffer.size()), 0));
  }
  check_room(device_, growth, "this problem", comm_);
  const auto grow = [&] {
    for (Buffer<char>& buffer : needed) {
      if (static_cast<Index>(buffer.size()) < bytes) {
        buffer = {};
        buffer = Buffer<char>(device_, bytes);
      }
    }
  };
  together(grow, comm_);
}

void Rig::reserve(const CallSequence& sequence) {
  Index bytes = 0;
  for (const CheckedCall& call : sequence.calls) {
    bytes = std::max({bytes, call.answer.in.bytes(), call.answer.out.bytes()});
  }
  reserve(bytes, sequence.in_place);
}

std::array<void*, 2> Rig::buffers(std::size_t call, bool in_place) {
  if (in_place) {
    return {buffers_[1].data(), buffers_[1].data()};
  }
  return {buffers_.at(call == 0 ? 0 : 2 - call % 2).data(), buffers_.at(1 + call % 2).data()};
}

double Rig::check(const CallSequence& sequence) {
  reserve(sequence);
  double worst = 0;
  for (std::size_t i = 0; i < sequence.calls.size(); ++i) {
    const Answer& answer = sequence.calls[i].answer;
    const std::array<void*, 2> fields = buffers(i, sequence.in_place);
    const auto load = [&] {
      Pattern wrong = answer.out;  // Another sequence may have left the right answer there.
      wrong.scale = -wrong.scale;
      inspector_.write(wrong, fields[1]);
      inspector_.write(answer.in, fields[0]);
    };
    together(load, comm_);
    sequence.calls[i].run(fields[0], fields[1]);
    sequence.wait();
    Deviation sums;
    together([&] { sums = inspector_.compare(answer.out, fields[1]); }, comm_);
    const double difference = total(sums.difference, comm_);
    const double error = std::sqrt(difference / total(sums.expected, comm_));
    worst = std::isfinite(error) ? std::max(worst, error) : std::numeric_limits<double>::infinity();
  }
  return worst;
}

double Rig::time_repeats(const CallSequence& sequence, Index repeats) {
  MPI_Barrier(comm_);
  const double start = MPI_Wtime();
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < sequence.calls.size(); ++i) {
      const auto [in, out] = buffers(i, sequence.in_place);
      sequence.calls[i].run(in, out);
    }
  }
  sequence.wait();
  return largest(MPI_Wtime() - start, comm_) / static_cast<double>(repeats);
}

double Rig::time_round(const CallSequence& sequence, Index repeats) {
  if (!sequence.restore) {
    return time_repeats(sequence, repeats);
  }
  double seconds = 0;
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    sequence.restore();
    seconds += time_repeats(sequence, 1);
  }
  return seconds / static_cast<double>(repeats);
}

std::vector<Timing> Rig::time(const std::vector<const CallSequence*>& sequences, double seconds,
                              const Progress& progress) {
  for (const CallSequence* sequence : sequences) {
    reserve(*sequence);
  }
  std::vector<double> guesses(sequences.size());
  double slowest = MPI_Wtick();
  for (std::size_t t = 0; t < sequences.size(); ++t) {
    guesses[t] = time_round(*sequences[t], 1);
    slowest = std::max(slowest, guesses[t]);
  }
  const double rounds = std::clamp(std::floor(seconds / slowest), fewest_rounds, most_rounds);
  std::vector<std::vector<double>> samples;
  samples.resize(sequences.size());  // Sized by its constructor, it draws a false warning from gcc 13.
  for (std::size_t round = 0; static_cast<double>(round) < rounds; ++round) {
    for (std::size_t turn = 0; turn < sequences.size(); ++turn) {
      if (progress) {
        progress("timing", static_cast<int>(round), static_cast<int>(rounds));
      }
      const std::size_t t = (round + turn) % sequences.size();
      const double repeats = std::clamp(seconds / rounds / std::max(guesses[t], 1e-9), 1.0, most_repeats);
      guesses[t] = time_round(*sequences[t], static_cast<Index>(repeats));
      samples[t].push_back(guesses[t] / static_cast<double>(sequences[t]->calls.size()));
    }
  }
  std::vector<Timing> timings;
  for (std::vector<double>& times : samples) {
    std::sort(times.begin(), times.end());
    timings.push_back({times.front(), times[times.size() / 2]});
  }
  return timings;
}

double tolerance(Precision precision) { return precision == Precision::float32 ? 1e-5 : 1e-13; }

}  // namespace dtfft::cli
