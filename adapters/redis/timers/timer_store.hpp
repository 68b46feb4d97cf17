#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/redis/layout.hpp"
#include "adapters/redis/listing.hpp"
#include "adapters/redis/timers/rule_totals.hpp"
#include "core/async/task.hpp"
#include "core/keys/key_event.hpp"
#include "core/timers/timer.hpp"
#include "ticktally/config.hpp"
#include "ticktally/event.hpp"

namespace ticktally::redis {

class Client;

/// Some of one partition's timers at one moment.
struct Snapshot {
  Time now;
  /// Changes with every commit. While it stands, a commit need not compare timer by timer.
  std::string version;
  /// After `read_due`, of the timers that come after these.
  std::optional<Time> earliest;
  std::vector<StoredTimer> timers;
  /// How many deliveries wait in the partition.
  std::int64_t queued = 0;
  /// Not known after `read_due`.
  bool has_letters = false;
  /// If asked for: each timer's spilled events, which may be empty.
  std::vector<std::string> spilled;
};

/// A member of `spent` that a change writes. If someone else has written it since it was read, the
/// change is stale.
struct Receipt {
  std::string name;
  std::optional<Time> read;
  Time written;
};

struct Change {
  StoredTimer before;
  TimerUpdate update;
  /// The key's events that the change deals with, as in `Journal::Entry`; 0 for none.
  EventPosition heard_up_to = 0;
  bool ends_spill = false;
  /// With `Commit::stream`: one for each fired occurrence.
  std::vector<Event> events;
  std::vector<Receipt> receipts;
};

struct Commit {
  enum class AtMaxmemory {
    refuse,
    go_on,
    keep_queue_short,  ///< Goes on unless the partition's queue is long.
  };

  int partition = 0;
  /// Of the snapshot on which the changes rest.
  std::string version;
  Time now;
  /// The owner's epoch; 0 for a writer that needs no ownership.
  std::int64_t epoch = 0;
  /// Each timer once.
  std::vector<Change> changes;
  AtMaxmemory at_maxmemory = AtMaxmemory::refuse;
  /// `now` is an estimate, which Redis must confirm.
  bool estimated = false;
  /// If set, the events go straight into this stream, unless they have to wait their turn.
  std::optional<StreamAction> stream;
};

struct Committed {
  /// The partition is fenced for another epoch, as when another engine owns the rule now.
  bool fenced = false;
  /// Nothing was written, since Redis is at maxmemory and the queue is long.
  bool full = false;
  /// Positions of the changes that were left out, since their timers had changed meanwhile.
  std::vector<std::size_t> stale;
  /// For a commit that follows on from this one.
  std::string version;
  std::optional<Time> earliest;
  /// How many deliveries wait in the partition, if anything was written.
  std::optional<std::int64_t> queued;
  /// Redis's time, if it has told it.
  std::optional<Time> now;
  /// Nothing was written, since the estimated time has not come.
  bool early = false;
  /// The events are in the stream, and not in the queue.
  bool appended = false;
};

/// An occurrence of a timer that is being set, which an earlier timer may have fired.
struct NearOccurrence {
  std::string id;
  Time due;
  /// If it is set, an occurrence of that date in another zone counts as the same.
  std::optional<Date> date;
};

/// The lowest score of a sorted set in each of some partitions.
struct EarliestScores {
  Time now;
  std::vector<std::optional<Time>> earliest;
  /// False if a master of the cluster did not answer for its partitions.
  bool complete = true;
};

async::Task<EarliestScores> earliest_scores(Client& client, const RuleKeys& keys, PartitionKey key,
                                            const std::vector<int>& partitions);

/// One page of a walk through many keys or timers.
struct IdPage {
  std::vector<std::string> ids;
  /// Where to go on; empty at the end, as at the start.
  std::string cursor;
};

/// One rule's index of timers. Writers read, decide and commit; a commit leaves out the timers that
/// changed in between. Thread-safe.
class TimerStore {
 public:
  /// A snapshot and a commit hold up to twice this many timers.
  static constexpr std::size_t batch = 500;

  /// A queue entry gets up to `per_entry` occurrences, which are then leased together.
  TimerStore(Client& client, RuleKeys keys, std::size_t per_entry)
      : client_(client), keys_(std::move(keys)), per_entry_(per_entry) {}

  void set_per_entry(std::size_t per_entry) { per_entry_ = per_entry; }
  /// 0, the default, writes no history.
  void set_history_max(std::int64_t most) { history_max_ = most; }

  /// The timers of these distinct ids. Stops short if the timers are large.
  async::Task<Snapshot> read(int partition, const std::vector<std::string>& ids,
                             bool with_spill = false);

  /// Up to `most` timers that are due within `ahead`, soonest first, without the first `skip`.
  /// Stops short if the timers are large.
  async::Task<Snapshot> read_due(int partition, std::size_t most, Duration ahead, std::size_t skip);

  /// Safe to repeat after a failure: what was written the first time is stale the second.
  async::Task<Committed> commit(const Commit& commit);

  /// Stores armed timers, by partition, without reading first. Returns the ids that it has left
  /// out, because they have a timer or are due. Several partitions need a server that
  /// `spans_slots`.
  async::Task<std::vector<std::string>> insert(
      const std::map<int, std::vector<StoredTimer>>& timers);

  /// For each occurrence, whether a timer that has ended or changed in the last two days has fired
  /// it.
  async::Task<std::vector<bool>> already_fired(int partition,
                                               std::vector<NearOccurrence> occurrences);

  /// For each delivery of a named action, whether a cancel has withdrawn it in the last two days.
  async::Task<std::vector<bool>> were_withdrawn(int partition,
                                                const std::vector<Occurrence>& occurrences);

  /// The scores of these members of `spent`.
  async::Task<std::vector<std::optional<Time>>> receipts(int partition,
                                                         const std::vector<std::string>& names);

  async::Task<Time> now();
  /// The ids and due times of the timers after a position, soonest first.
  async::Task<std::vector<ListPosition>> list(const ListPosition& after, std::size_t most);
  /// The next of one partition's timers, soonest first.
  async::Task<std::vector<ListPosition>> list(int partition, ListPosition after, std::size_t most);

  async::Task<std::vector<std::optional<Time>>> due_times(int partition,
                                                          const std::vector<std::string>& ids);
  /// A page of one partition's ids, in no order. An id may come more than once.
  async::Task<IdPage> scan(int partition, const std::string& cursor);
  /// Names the offsets and window by which a partition's timers wake; empty for a plain rule.
  async::Task<std::string> plan(int partition);
  async::Task<> set_plan(int partition, std::string plan);
  async::Task<RuleTotals> totals() { return read_totals(client_, keys_); }

 private:
  [[nodiscard]] Command commit_command(const Commit& commit, const std::vector<std::size_t>& open,
                                       const std::string& version, bool appends) const;

  async::Task<std::vector<std::optional<Time>>> scores(const std::string& key,
                                                       const std::vector<std::string>& members);
  async::Task<Snapshot> read_snapshot(int partition, std::string_view mode,
                                      const std::vector<std::string>& arguments);

  Client& client_;
  RuleKeys keys_;
  std::atomic<std::size_t> per_entry_;
  std::atomic<std::int64_t> history_max_ = 0;
};

}  // namespace ticktally::redis
