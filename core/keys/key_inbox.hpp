#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/async/future.hpp"
#include "core/keys/event_buffer.hpp"

namespace ticktally {

/// The memory that the inboxes of one engine share.
struct InboxBudget {
  std::size_t limit = std::size_t{24} * 1024 * 1024;
  std::atomic<std::size_t> used = 0;
};

/// One rule's key events on their way from the subscription to the rule's partitions. It does no
/// I/O. Thread-safe.
///
/// Every engine fills its inbox, and only the rule's owner reads it. The owner stores a checkpoint
/// in Redis: a position before which it has dealt with every event. All engines keep the events
/// from there on, so the next owner can replay them.
class KeyInbox {
 public:
  /// One spell of ownership by this engine.
  struct Term {
    /// Changes with each `own` and `disown`.
    std::uint64_t number = 0;
    /// Empty, and 0, while this engine is not the owner.
    std::string holder;
    std::int64_t epoch = 0;
    /// The ownership is about to be given up, so the partitions should finish.
    bool closing = false;
  };

  /// Scans are numbered by the requests that they cover.
  struct Scans {
    std::uint64_t wanted = 0;
    std::uint64_t done = 0;
    /// The keys that the scans up to `wanted` must cover.
    std::shared_ptr<const Slots> slots;
    /// Every master is subscribed to.
    bool subscribed = false;
  };

  /// What a partition tells of its work.
  struct Progress {
    /// Of the events that it has read and not yet stored; 0 if there is none.
    EventPosition oldest = 0;
    /// The last scan whose keys it has all compared.
    std::uint64_t scanned = 0;
    /// It has enough to do, and is getting on with it, so a scan should wait.
    bool busy = false;
    /// It has no event left.
    bool idle = false;
    /// The term is closing, and it has stored every event that it has read.
    bool finished = false;
  };

  KeyInbox(int partitions, std::shared_ptr<InboxBudget> budget);
  ~KeyInbox();
  KeyInbox(const KeyInbox&) = delete;
  KeyInbox& operator=(const KeyInbox&) = delete;

  // For the subscription.

  /// Call `wake` after adding events.
  void add(std::string_view id, KeyEvent event, EventPosition position = 0);
  void wake();

  /// Events of the keys in these slots no longer arrive.
  void lost(const std::shared_ptr<const Slots>& slots);

  /// These slots have passed to another master, so a removal that waits may be a key's move, or a
  /// former master's word for an expiry.
  void moved(const SlotDoubt& doubt);
  /// Redis has not raised some events.
  void missed();

  /// `some` or `all` masters are subscribed to, and each of those has sent at least `mark`.
  void listening(bool some, bool all, EventPosition mark);

  /// Has the keys in these slots, or all keys, compared with their timers, if this engine is the
  /// owner.
  void want_scan(const Slots* slots = nullptr);
  void scan_ended(std::uint64_t scan);

  // For ownership.

  /// `checkpoint` is the stored one, or 0. Returns whether every event since then is here.
  bool own(const std::string& holder, std::int64_t epoch, EventPosition checkpoint);
  void close(const std::string& holder);
  void disown(const std::string& holder);

  /// What the owner should store; 0 for no checkpoint.
  [[nodiscard]] EventPosition checkpoint() const;

  /// Drops the events before the checkpoint that Redis holds, which may be 0.
  void stored(EventPosition checkpoint);

  // For a partition's worker. A call with a past term has no effect.

  /// Is set when there may be something new for the partition.
  async::Future<async::Done> change(int partition);

  /// Goes back to the checkpoint, or else skips what an earlier owner may have dealt with. It
  /// replays nothing from before `trimmed`: after a failover, the checkpoint can be older than
  /// that.
  void begin(int partition, std::uint64_t term, EventPosition trimmed = 0);
  std::optional<EventBuffer::Chunk> read(int partition, std::uint64_t term);
  void report(int partition, std::uint64_t term, const Progress& progress);

  /// `read_up_to` has reached an earlier `end` once the events that were here then have been read.
  [[nodiscard]] std::uint64_t end(int partition) const;
  [[nodiscard]] std::uint64_t read_up_to(int partition) const;

  [[nodiscard]] Term term() const;
  [[nodiscard]] Scans scans() const;
  [[nodiscard]] bool is_listening() const;
  /// Whether every event since the stored checkpoint is here.
  [[nodiscard]] bool could_replay() const;
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] bool is_finished() const;

  /// Whether every key has been compared with its timer since the last gap.
  [[nodiscard]] bool is_scanned() const;

  /// A position after every event up to `time` that this engine has missed, or heard before any
  /// mark; 0 if marks are off. It asks for a mark, so that a journal record with that bound is soon
  /// trimmed.
  EventPosition bound_at(Time time);

  /// No owner will replay an event before this position.
  [[nodiscard]] EventPosition kept_from() const;

  /// Whether a checkpoint needs a new mark to move on. It says so once.
  [[nodiscard]] bool take_mark_request() { return wants_mark_.exchange(false); }

  /// How many times events were missed while this engine was the owner, and how many of those
  /// times they were dropped for lack of memory.
  std::atomic<std::uint64_t> gaps = 0;
  std::atomic<std::uint64_t> overflows = 0;
  /// Whether the engines may publish marks.
  std::atomic<bool> uses_marks = false;

 private:
  struct Partition {
    EventBuffer buffer;
    Progress progress;
    bool begun = false;
    bool changed = false;
    bool overflowing = false;
    /// Events before this position are not read.
    EventPosition from = 0;
    /// In the chunks before this one, neither are events that have no position.
    std::uint64_t replay_end = 0;
    std::vector<async::Promise<async::Done>> waiting;
  };

  class Lock;

  Partition& at(int partition) { return partitions_.at(static_cast<std::size_t>(partition)); }
  void make_room(Partition& partition);
  void ask_for_scan(const Slots* slots);
  void change_all();
  void count_bytes();
  [[nodiscard]] bool has_all_since(EventPosition checkpoint) const;

  std::shared_ptr<InboxBudget> budget_;
  std::atomic<bool> wants_mark_ = false;
  mutable std::mutex mutex_;
  std::vector<Partition> partitions_;
  std::size_t bytes_ = 0;
  Term term_;
  Scans scans_;
  bool listening_ = false;
  EventPosition mark_ = 0;
  /// The first mark after a spell without any. The events that ended the spell carry an old mark.
  EventPosition quiet_until_ = 0;
  /// Every event from this position on has been heard; none during a gap.
  std::optional<EventPosition> complete_from_;
  EventPosition kept_from_ = 0;
  /// The stored checkpoint; 0 if there is none.
  EventPosition checkpoint_ = 0;
};

}  // namespace ticktally
