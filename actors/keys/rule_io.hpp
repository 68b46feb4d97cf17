#pragma once

#include <functional>

#include "actors/keys/partition_io.hpp"
#include "actors/keys/queue_admission.hpp"
#include "actors/keys/shared_key_calls.hpp"
#include "actors/rule_context.hpp"

namespace ticktally::actors {

/// Connects one partition's worker to the rule's stores, metrics and log.
class RuleIo : public KeyIo {
 public:
  RuleIo(RuleContext& rule, int partition, SharedKeyCalls& calls, const async::Clock& clock)
      : rule_(rule), partition_(partition), calls_(calls), admission_(rule, clock) {}

  [[nodiscard]] Schedule schedule() const override { return rule_.schedule(); }
  async::Instant start_of(async::Instant now) override { return rule_.shared.pace.start_of(now); }
  async::Task<std::optional<redis::Snapshot>> read_due(Duration ahead, std::size_t skip) override;
  std::size_t reserve_room(std::size_t timers) override { return admission_.reserve(timers); }
  void release_room(std::size_t room) override { admission_.release(room); }
  async::Task<redis::Committed> commit(redis::Commit& commit) override;
  TimerUpdate give_up_on(const StoredTimer& stored, const std::exception& error, Time now) override;
  void failed(const Error& error) override;

  [[nodiscard]] KeyPolicy policy() const override;
  [[nodiscard]] bool may_lag() const override;
  [[nodiscard]] bool expiry_may_be_deletion() const override;
  [[nodiscard]] std::function<bool(const std::string&)> hearing() const override;
  [[nodiscard]] bool is_in(const Slots& slots, const std::string& id) const override;
  void count(Tally tally, std::size_t count) override;
  [[nodiscard]] bool wants_verdicts() const override { return rule_.log.shows(LogLevel::debug); }
  void log_verdict(const std::string& id, const std::string& text) override;
  async::Task<> barrier() override;
  async::Task<redis::KeyReadings> read_keys(Ids ids) override;
  async::Task<redis::Snapshot> read(const Ids& ids, bool with_spill) override;
  async::Task<std::vector<redis::ListPosition>> list(redis::ListPosition after) override;
  async::Task<std::vector<std::optional<Time>>> due_times(const Ids& ids) override;
  async::Task<std::vector<std::optional<Time>>> expiries(const Ids& ids) override;
  async::Task<std::vector<bool>> restore(std::vector<StoredTimer> timers, Time deadline) override;
  async::Task<> withdraw_orphans(std::vector<StoredTimer> timers) override;
  async::Task<redis::Inheritance> fence(std::int64_t epoch) override;
  async::Task<bool> spill(const redis::Spill& spill) override;
  async::Task<redis::IdPage> spilled_ids(std::string cursor) override;
  async::Task<bool> trim_journal(std::int64_t epoch, EventPosition kept_from) override;

 private:
  RuleContext& rule_;
  int partition_;
  SharedKeyCalls& calls_;
  QueueAdmission admission_;
};

}  // namespace ticktally::actors
