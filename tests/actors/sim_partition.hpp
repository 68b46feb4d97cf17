#pragma once

#include <map>
#include <string>
#include <vector>

#include "adapters/redis/timers/event_store.hpp"
#include "tests/actors/simulation.hpp"

namespace ticktally::test {

/// An occurrence, and when it was queued.
struct Firing {
  Occurrence occurrence;
  Time at;
};

/// One partition of a rule in a simulated Redis. Its members do what the scripts in
/// adapters/redis/timers do.
class SimPartition {
 public:
  explicit SimPartition(Simulation& simulation) : sim_(simulation) {}

  [[nodiscard]] redis::Snapshot read(const std::vector<std::string>& ids, bool with_spill) const;
  [[nodiscard]] redis::Snapshot read_due(std::size_t most, Duration ahead, std::size_t skip) const;
  [[nodiscard]] std::vector<redis::ListPosition> list(const redis::ListPosition& after,
                                                      std::size_t most) const;
  [[nodiscard]] std::optional<Timer> timer_of(const std::string& id) const;
  [[nodiscard]] std::optional<Time> earliest() const;

  /// One run of the script, for the changes at the positions `open`. Returns whether to run it
  /// again, for the positions that it has left there.
  bool commit(const redis::Commit& commit, std::vector<std::size_t>& open,
              redis::Committed& result);

  /// As a command of the API does.
  void put(const std::string& id, const std::optional<Timer>& timer);

  redis::Inheritance fence(std::int64_t epoch);
  bool spill(const redis::Spill& spill);
  [[nodiscard]] redis::IdPage spilled_ids(const std::string& cursor, std::size_t most) const;
  bool trim_journal(std::int64_t epoch, EventPosition kept_from);

  std::map<std::string, Timer> timers;
  std::map<std::string, std::string> spilled;
  std::vector<Firing> fired;
  int fenced_commits = 0;
  int spills = 0;

 private:
  /// One record of the journal.
  using Record = std::map<std::string, EventPosition>;

  void apply(const redis::Change& change, Record& record);
  void add_to_journal(Record record);
  [[nodiscard]] std::string version() const { return std::to_string(commits_); }

  Simulation& sim_;
  int commits_ = 0;
  std::int64_t epoch_ = 0;
  std::string last_spill_;
  std::multimap<Time, Record> journal_;
  EventPosition trimmed_ = 0;
};

}  // namespace ticktally::test
