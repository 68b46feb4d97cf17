#include "tests/faults/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include "tests/support/reference_jobs.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::soak {
namespace {

/// No client sets a timer further ahead.
constexpr std::chrono::milliseconds furthest_due{3000};

void print_counts(const std::string& title, const std::map<std::string, int>& counts) {
  fmt::print("\n{}\n", title);
  for (const auto& [name, count] : counts) {
    fmt::print("{:>8}  {}\n", count, name);
  }
}

void print_rates(const History& history, Verdict verdict) {
  const int away = verdict.checked["occurrences away from faults"];
  const int all = away + verdict.checked["occurrences near a fault"];
  fmt::print("\n{}% of the occurrences were checked for a repeat without a fault\n",
             100 * away / std::max(all, 1));
  if (!history.faults.empty()) {
    const auto length = history.horizon - history.faults.front().begin;
    fmt::print("{} faults a minute\n", std::ssize(history.faults) * 60'000 / length);
  }
  fmt::print("\n");
}

}  // namespace

Verdict settle(Site& site, History& history, const std::function<Verdict()>& read_and_check) {
  const auto judge = [&] {
    history.table = test::stored_likes(site.database);
    return read_and_check();
  };
  history.horizon = test::now_ms();
  std::this_thread::sleep_for(furthest_due);
  const auto deadline = std::chrono::steady_clock::now() + test::patience;
  while (judge().waiting && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(lease / 2);
  }
  std::this_thread::sleep_for(lease);
  for (auto& node : site.nodes) {
    node.require_running();
  }
  return judge();
}

void report(const History& history, const Verdict& verdict) {
  constexpr int shown_of_a_kind = 5;
  std::map<std::string, int> faults;
  for (const auto& fault : history.faults) {
    ++faults[fault.kind];
  }
  print_counts(fmt::format("{} faults", history.faults.size()), faults);
  print_counts("Checked", verdict.checked);
  print_rates(history, verdict);
  std::map<std::string, int> violations;
  for (const auto& violation : verdict.violations) {
    if (++violations[violation.substr(0, violation.find(':'))] <= shown_of_a_kind) {
      fmt::print("{}\n", violation);
    }
  }
  print_counts(fmt::format("{} violations", verdict.violations.size()), violations);
}

void write_history(const History& history, const std::filesystem::path& file) {
  std::ofstream out{file};
  for (const auto& fault : history.faults) {
    out << fmt::format("{} to {}: {} (node {})\n", fault.begin, fault.end, fault.kind, fault.node);
  }
  for (const auto& [key, move] : history.key_moves) {
    out << fmt::format("{} to {}: {} moved\n", move.begin, move.end, key);
  }
  for (const auto& loss : history.losses) {
    out << fmt::format("{} to {}: Redis lost writes\n", loss.begin, loss.end);
  }
  for (const auto* entries : {&history.deliveries, &history.firings}) {
    for (const auto& entry : *entries) {
      out << fmt::format("{} {}/{} fired for {} as {} with {}\n", entry.added_ms, entry.rule,
                         entry.id, entry.due_ms, entry.event, entry.data);
    }
  }
  for (const auto& entry : history.refusals) {
    out << fmt::format("{} {}/{} was refused for {} at attempt {}\n", entry.added_ms, entry.rule,
                       entry.id, entry.due_ms, entry.attempt);
  }
  for (const auto& cancel : history.cancels) {
    for (const auto& id : cancel.ids) {
      out << fmt::format("{} {}/{} was cancelled, as asked at {}, with {} sending\n",
                         cancel.answered, cancel.rule, id, cancel.asked,
                         cancel.sending ? std::to_string(*cancel.sending) : "any");
    }
  }
  for (const auto& like : history.likes) {
    const auto name = history.row_names.find(like.row);
    out << fmt::format("{} to {}: {} took act {} with step {}, and read {} at {}\n", like.sent,
                       like.answered,
                       name != history.row_names.end() ? name->second : std::to_string(like.row),
                       static_cast<int>(like.act), like.step,
                       like.total_read ? std::to_string(*like.total_read) : "nothing", like.read);
  }
  for (const auto& record : history.records) {
    out << fmt::format("{} {}/{} is recorded as {} for {} at attempt {}\n", record.time,
                       record.rule, record.id, record.outcome, record.due, record.attempt);
  }
}

}  // namespace ticktally::soak
