#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"
#include "measure/implementation.hpp"

namespace dtfft::cli {
namespace {

void fail_on_last_rank() {
  int rank = 0;
  MPI_Comm_rank(world(), &rank);
  if (rank == rank_count() - 1) {
    refuse("rank {} failed.", rank);
  }
}

void fail_alone() {
  fail_on_last_rank();
  MPI_Barrier(world());
}

void fail_together() {
  together(fail_on_last_rank);
  MPI_Barrier(world());
}

/// Prints the check's verdict on a right transform, and on transforms with a planted fault.
void plant_faults() {
  const Implementation implementation = fft_implementation(world(), {{12, 12, 12}}, {});
  const CheckedCall& right = implementation.sequence.calls[0];
  const auto run = right.run;
  const Index count = right.answer.out.layout.size;
  const auto then = [&](auto spoil) {
    return [=](void* in, void* out) {
      run(in, out);
      spoil(static_cast<std::complex<double>*>(out));
    };
  };
  const std::vector<std::pair<std::string, decltype(CheckedCall::run)>> cases{
      {"right", run},
      {"nothing written", [](void* /*in*/, void* /*out*/) {}},
      {"wrong sign", implementation.sequence.calls[1].run},
      {"two swapped", then([](auto* out) { std::swap(out[5], out[6]); })},
      {"reversed", then([count](auto* out) { std::reverse(out, out + count); })},
      {"not a number", then([](auto* out) { out[7] = NAN; })}};
  Rig rig(world(), Device::cpu, host_inspector(Device::cpu));
  Json passed = Json::object();
  for (const auto& [name, call] : cases) {
    passed[name] = rig.check({{{right.answer, call}}}) <= tolerance(Precision::float32);
  }
  print(passed.dump());
}

}  // namespace
}  // namespace dtfft::cli

int main(int argc, char** argv) {
  using namespace dtfft::cli;
  const std::map<std::string, void (*)()> commands{
      {"alone", fail_alone}, {"together", fail_together}, {"faults", plant_faults}};
  return run_on_ranks("failing_command", commands.at(argc == 2 ? argv[1] : ""));
}
