#pragma once

#include <memory>
#include <string>
#include <vector>

#include "actors/keys/partition_worker.hpp"
#include "core/keys/key_inbox.hpp"
#include "core/keys/late_expiries.hpp"
#include "core/keys/pending_keys.hpp"

namespace ticktally::actors {

/// The worker of a watched rule: it keeps a partition's timers in step with their keys, while this
/// engine owns the rule. docs/architecture.md explains the round, the spill and the handover.
///
/// key_worker.cpp starts the jobs, key_round.cpp has the round, and key_upkeep.cpp the other jobs.
class KeyWorker : public PartitionWorker {
 public:
  /// `holder` is this engine's id as the rule's owner. Above `memory` bytes, events are spilled.
  KeyWorker(async::Scope& tasks, KeyIo& io, int index, KeyInbox& inbox, std::string holder,
            std::size_t memory);

 private:
  using Queue = PendingKeys::Queue;

  /// One key in a round.
  struct RoundKey {
    enum class State {
      unread,    ///< Held, with its events not yet taken.
      taken,     ///< `events` must be put back, unless a commit deals with them.
      settled,   ///< Nothing is left to do.
      restoring  ///< It has passed to `arming_`.
    };

    StoredTimer stored;
    /// Its timer came from `upcoming`, and is in work there.
    bool due = false;
    /// `stored` is known.
    bool has_timer = false;
    bool unreachable = false;
    State state = State::unread;
    KeyEventLog events;
    std::string spilled;
    /// Of the verdict.
    Time next_due = Upcoming::never;
    std::size_t without_value = 0;
  };

  /// One pass over some keys: read the timers, read the keys, decide, commit, restore.
  struct Round {
    std::vector<RoundKey> keys;
    redis::Commit commit;
    /// For each change, the position of its key.
    std::vector<std::size_t> changed;
    /// The keys to be restored if their changes go in, and their new timers.
    std::vector<std::pair<std::size_t, Timer>> unarmed;
    std::unique_ptr<QueueRoom> room;
  };

  /// All that a term of ownership builds up. It starts afresh with each term.
  struct Term {
    KeyInbox::Term ownership;
    bool begun = false;
    /// The partition is fenced for another epoch, so the term must begin again with its own fence.
    bool refused = false;
    bool finished = false;
    async::Instant closing_since = never;
    /// The end of the inbox at that time.
    std::uint64_t closing_end = 0;

    PendingKeys keys;
    EventPosition oldest = 0;
    async::Instant oldest_found;
    async::Instant retry_unreachable_at;
    /// The last read by id was cut short by large values.
    bool large_values = false;
    /// How many keys the rounds and `arming` hold.
    std::size_t in_rounds = 0;

    /// Changes that record restored keys, and the version that they follow on from.
    std::vector<redis::Change> arming;
    std::string arming_version;
    std::optional<async::Instant> arm_at;
    Time last_restore;

    /// The journal of the earlier owners, until no replay can reach it.
    Journal inherited;
    bool has_journal = false;
    async::Instant trim_at;

    bool has_spill = false;
    std::uint64_t spills = 0;
    std::string spill_cursor;
    async::Instant unspill_at;

    /// The scan for which the index is being walked, and the last that is complete.
    std::uint64_t walking = 0;
    std::uint64_t scanned = 0;
    std::optional<redis::ListPosition> walk_from;

    /// New TTLs in this second and the last.
    std::size_t refreshes = 0;
    std::size_t earlier_refreshes = 0;
    async::Instant next_second;
    /// There are so many that they wait in `Queue::refreshed`.
    bool skims = false;
    std::optional<async::Instant> skim_at;

    /// A failover may have brought back spilled events that were dealt with.
    void doubt_spill() {
      has_spill = true;
      ++spills;
    }
  };

  /// How many jobs of each kind are under way.
  struct Jobs {
    std::size_t begin = 0;
    std::size_t rounds = 0;
    std::size_t arm = 0;
    std::size_t skim = 0;
    std::size_t spill = 0;
    std::size_t unspill = 0;
    std::size_t walk = 0;
    std::size_t trim = 0;
  };

  async::Instant start_jobs(async::Instant now) override;
  [[nodiscard]] bool may_retry() const override;
  async::Task<> watch_inbox();
  bool follow_term(async::Instant now);
  async::Task<> begin_term();
  void require_term() const;
  void read_inbox();
  void note(const EventBuffer::Chunk& chunk);
  async::Task<> catch_up();
  async::Instant wind_down(async::Instant now);
  void report(async::Instant now);

  async::Instant start_round(async::Instant now, bool with_due);
  async::Task<> run_round(Round round);
  async::Task<> read_timers(Round& round);
  async::Task<> read_keys(Round& round);
  void judge(Round& round, std::size_t index, Evidence evidence, QueueRoom& room,
             const Schedule& schedule);
  async::Task<> commit_round(Round& round);
  async::Task<> restore(Round& round);
  void end_round(Round& round);
  async::Task<> record_restores();

  async::Instant start_upkeep(async::Instant now);
  async::Instant start_skimming(async::Instant now);
  async::Task<> skim_refreshes();
  async::Task<> spill();
  async::Task<> unspill();
  async::Task<> walk_index();
  async::Task<> trim_journal();

  KeyIo& io_;
  KeyInbox& inbox_;
  std::string holder_;
  std::size_t memory_;
  std::unique_ptr<Term> term_ = std::make_unique<Term>();
  Jobs jobs_;
  LateExpiries late_expiries_;
};

}  // namespace ticktally::actors
