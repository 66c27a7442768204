#include "check/advice.hpp"

#include <algorithm>
#include <set>

#include "cli/spec.hpp"

// Each rule returns an empty text if it finds nothing.
namespace dtfft::cli {
namespace {

/// What NCCL's guide asks of a container.
constexpr Index enough_shared_memory = Index{1} << 30;

/// The timings of the checks' transposes are so short that they differ by less than this for no reason.
constexpr double notable_ratio = 2;

/// A transform of the user's own size is what the job will run, so a smaller gain is worth a hint.
constexpr double notable_own_ratio = 1.2;

std::string about_binding(const Node& node) {
  std::map<std::vector<int>, std::vector<int>> ranks_on;
  std::set<int> cpus;
  std::size_t places = 0;
  for (const auto& [number, rank] : node.ranks) {
    ranks_on[rank.cpus].push_back(number);
    cpus.insert(rank.cpus.begin(), rank.cpus.end());
    places += rank.cpus.size();
  }
  for (const auto& [shared, ranks] : ranks_on) {
    if (ranks.size() > shared.size()) {
      return fmt::format(
          "On {}, ranks {} have only CPUs {} between them, so they take turns. Start fewer ranks, or ask for a core "
          "for each.",
          node.host, ranges_text(ranks), ranges_text(shared));
    }
  }
  if (places == cpus.size()) {
    return "";
  }
  return fmt::format(
      "On {}, ranks may run on each other's CPUs, and so lose their caches. Bind them: "
      "srun --cpu-bind=cores, or mpirun --bind-to core.",
      node.host);
}

std::string about_shared_memory(const Node& node) {
  if (node.ranks.size() == 1 || node.shared_memory_bytes >= enough_shared_memory) {
    return "";
  }
  return fmt::format(
      "On {}, /dev/shm has only {} free. On CPUs, direct keeps the workspaces of a node there, and larger plans take "
      "p2p. NCCL may fail to start. Enlarge it, as with docker run --shm-size.",
      node.host, bytes_text(node.shared_memory_bytes));
}

std::string about_gpu_count(const Node& node) {
  std::set<std::string> used;
  std::set<std::string> seen;
  for (const auto& [number, rank] : node.ranks) {
    used.insert(rank.gpu);
    seen.insert(rank.gpus.begin(), rank.gpus.end());
  }
  if (used.contains("") || (used.size() == node.ranks.size() && used.size() == seen.size())) {
    return "";
  }
  return fmt::format("On {}, {} ranks use {} of the {} GPUs that they see. Start one rank for each GPU.{}", node.host,
                     node.ranks.size(), used.size(), seen.size(),
                     used.size() < node.ranks.size() ? " Ranks that share one take turns, and cannot use NCCL." : "");
}

std::string about_peer_access(const Node& node) {
  for (const auto& [number, rank] : node.ranks) {
    for (const auto& [other_number, other] : node.ranks) {
      if (rank.gpu.empty() || other.gpu.empty() || other.gpu == rank.gpu) {
        continue;
      }
      if (std::ranges::count(rank.gpus, other.gpu) == 0) {
        return fmt::format(
            "On {}, rank {} cannot see the GPU of rank {}, which can keep direct, NCCL and MPI from using the link "
            "between them. Show every rank all GPUs of its node: use Slurm's --gpus-per-node in place of "
            "--gpus-per-task, and the same CUDA_VISIBLE_DEVICES for all.",
            node.host, number, other_number);
      }
      if (std::ranges::count(rank.peer_gpus, other.gpu) == 0) {
        return fmt::format(
            "On {}, the GPU of rank {} has no peer access to that of rank {}, so direct cannot run, and blocks pass "
            "through the host. 'nvidia-smi topo -m' shows which GPUs are linked.",
            node.host, number, other_number);
      }
    }
  }
  return "";
}

std::string about_missing_gpus(const Survey& survey) {
  std::vector<int> without;
  bool some_have_one = false;
  for (const Node& node : survey.nodes) {
    for (const auto& [number, rank] : node.ranks) {
      some_have_one = some_have_one || !rank.gpu.empty();
      if (rank.gpu.empty()) {
        without.push_back(number);
      }
    }
  }
  std::ranges::sort(without);
  if (without.empty() || !some_have_one) {
    return "";
  }
  return fmt::format("Ranks {} see no GPU, so nothing was checked on the others' GPUs. Ask for GPUs on every node.",
                     ranges_text(without));
}

std::string about_proxy_thread(const Survey& survey) {
  const auto nccl = std::ranges::find(survey.system.gpu_backends, "nccl", &Component::name);
  if (survey.nodes.size() < 2 || nccl == survey.system.gpu_backends.end() || !nccl->available) {
    return "";
  }
  for (const Node& node : survey.nodes) {
    for (const auto& [number, rank] : node.ranks) {
      if (rank.cpus.size() == 1) {
        return fmt::format(
            "On {}, rank {} has one CPU, which it must share with the thread of NCCL's that drives the network. Give "
            "each rank more, as with --cpus-per-task=4.",
            node.host, number);
      }
    }
  }
  return "";
}

std::string about_slingshot(const Survey& survey) {
  const auto mode = survey.environment.find("FI_CXI_RX_MATCH_MODE");
  if (survey.nodes.size() < 2 || !survey.has_slingshot ||
      (mode != survey.environment.end() && mode->second != "hardware")) {
    return "";
  }
  return "Slingshot ends a job that has more messages under way than its hardware can match. Set "
         "FI_CXI_RX_MATCH_MODE=hybrid.";
}

std::string about_balance(const Survey& survey) {
  for (const Node& node : survey.nodes) {
    if (const Node& first = survey.nodes.front(); node.ranks.size() != first.ranks.size()) {
      return fmt::format(
          "The nodes have unequal numbers of ranks: {} on {} and {} on {}. The fullest sets the pace, so give all the "
          "same, as with --ntasks-per-node.",
          first.ranks.size(), first.host, node.ranks.size(), node.host);
    }
  }
  return "";
}

std::string about_staging(const Survey& survey) {
  // A back end that can run has a detail only if it goes through the host.
  const auto is_staged = [&](const char* name) {
    const auto found = std::ranges::find(survey.system.gpu_backends, name, &Component::name);
    return found != survey.system.gpu_backends.end() && found->available && !found->detail.empty();
  };
  if (survey.nodes.size() < 2) {
    return "";
  }
  if (is_staged("p2p")) {
    return "MPI is not handed GPU memory, so p2p and alltoall copy through the host. With Cray's MPI, set "
           "MPICH_GPU_SUPPORT_ENABLED=1, and with Open MPI 4, use --mca pml ucx. If you know that your MPI is "
           "CUDA-aware, set DTFFT_GPU_AWARE_MPI=on and check again.";
  }
  if (is_staged("direct")) {
    return "NCCL cannot run, so direct copies through the host between nodes. If the checks of p2p pass, "
           "DTFFT_BACKEND=p2p is likely to be faster.";
  }
  return "";
}

/// Of the back ends that were timed on a device.
std::map<std::string, double> bandwidths_on(Device device, const Findings& findings) {
  std::map<std::string, double> rates;
  for (const Outcome& outcome : findings.outcomes) {
    if (outcome.check.device == device && outcome.measured.bytes_per_second > 0) {
      rates[outcome.check.backend] = outcome.measured.bytes_per_second;
    }
  }
  return rates;
}

std::string about_nccl_network(const Findings& findings) {
  const std::map<std::string, double> rates = bandwidths_on(Device::cuda, findings);
  if (findings.survey.nodes.size() < 2 || !rates.contains("nccl") || !rates.contains("p2p") ||
      rates.at("nccl") * notable_ratio > rates.at("p2p")) {
    return "";
  }
  return "NCCL is much slower than MPI between these nodes, so it may be using TCP. NCCL_DEBUG=INFO names its network. "
         "On Slingshot it needs the plug-in aws-ofi-nccl.";
}

/// Transforms of the user's own size per second, for the back ends that were timed on a device.
std::map<std::string, double> transform_rates_on(Device device, const Findings& findings) {
  std::map<std::string, double> rates;
  for (const Outcome& outcome : findings.outcomes) {
    if (outcome.check.device == device && outcome.measured.transform_seconds > 0 && !outcome.check.backend.empty()) {
      rates[outcome.check.backend] = 1 / outcome.measured.transform_seconds;
    }
  }
  return rates;
}

/// Transposes count only if the user's own transform was not timed.
std::string about_choice(const Outcome& outcome, const Findings& findings) {
  const std::map<std::string, double> own_rates = transform_rates_on(outcome.check.device, findings);
  const bool has_own_size = !own_rates.empty();
  if (has_own_size && outcome.measured.transform_seconds == 0) {
    return "";
  }
  const std::map<std::string, double> rates = has_own_size ? own_rates : bandwidths_on(outcome.check.device, findings);
  const double least_ratio = has_own_size ? notable_own_ratio : notable_ratio;
  const auto chosen = rates.find(outcome.measured.chosen_backend);
  const auto best = std::ranges::max_element(rates, {}, [](const auto& rate) { return rate.second; });
  if (chosen == rates.end() || chosen->second * least_ratio > best->second) {
    return "";
  }
  return fmt::format(
      "With device={}, backend=auto took {}, but {} was {:.1f} times as fast. Try DTFFT_BACKEND={}, or let 'dtfft "
      "tune' measure your sizes.",
      name_of(outcome.check.device), chosen->first, best->first, best->second / chosen->second, best->first);
}

/// Each remedy once, after the first check that needs it.
std::vector<std::string> about_failures(const Findings& findings) {
  std::vector<std::string> advice;
  std::set<std::string> given;
  for (const Outcome& outcome : findings.outcomes) {
    if (outcome.verdict == Verdict::failed && given.insert(outcome.check.remedy).second) {
      advice.push_back(fmt::format("'{}' failed. {}", outcome.check.name, outcome.check.remedy));
    }
  }
  return advice;
}

std::string about_first_node(std::string (*rule)(const Node&), const Survey& survey) {
  for (const Node& node : survey.nodes) {
    if (std::string text = rule(node); !text.empty()) {
      return text;
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> advice_on(const Findings& findings) {
  const Survey& survey = findings.survey;
  std::vector<std::string> advice = about_failures(findings);
  const std::vector<std::string>& ignored = survey.system.rank.ignored_variables;
  advice.insert(advice.end(), ignored.begin(), ignored.end());
  for (const auto rule : {about_binding, about_shared_memory, about_gpu_count, about_peer_access}) {
    advice.push_back(about_first_node(rule, survey));
  }
  advice.insert(advice.end(), {about_missing_gpus(survey), about_balance(survey), about_staging(survey),
                               about_proxy_thread(survey), about_slingshot(survey), about_nccl_network(findings)});
  for (const Outcome& outcome : findings.outcomes) {
    advice.push_back(about_choice(outcome, findings));
  }
  std::erase(advice, "");
  return advice;
}

}  // namespace dtfft::cli
