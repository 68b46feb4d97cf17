#include "core/keys/key_inbox.hpp"

#include <algorithm>
#include <utility>

#include "core/text/hash.hpp"

namespace ticktally {
namespace {

/// How far back events are kept while there is no checkpoint, for the first one to come.
constexpr EventPosition kept_without_checkpoint = position_of(Time{std::chrono::seconds{5}});

/// A checkpoint that lags further is withdrawn, since each partition's journal grows with the lag.
constexpr EventPosition longest_checkpoint_lag = position_of(Time{std::chrono::seconds{60}});

/// So that one rule's flood costs no other rule an event.
constexpr std::size_t unread_chunks_always_kept = 4;

}  // namespace

/// Holds the mutex, and afterwards wakes the partitions for which something has changed.
class KeyInbox::Lock {
 public:
  explicit Lock(KeyInbox& inbox) : inbox_(inbox), lock_(inbox.mutex_) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  ~Lock() {
    std::vector<async::Promise<async::Done>> woken;
    for (auto& partition : inbox_.partitions_) {
      if (partition.changed && !partition.waiting.empty()) {
        partition.changed = false;
        woken.insert(woken.end(), partition.waiting.begin(), partition.waiting.end());
        partition.waiting.clear();
      }
    }
    lock_.unlock();
    for (const auto& promise : woken) {
      promise.set({});
    }
  }

 private:
  KeyInbox& inbox_;
  std::unique_lock<std::mutex> lock_;
};

KeyInbox::KeyInbox(int partitions, std::shared_ptr<InboxBudget> budget)
    : budget_(std::move(budget)), partitions_(static_cast<std::size_t>(partitions)) {}

KeyInbox::~KeyInbox() {
  budget_->used -= bytes_;
}

void KeyInbox::add(std::string_view id, KeyEvent event, EventPosition position) {
  const std::scoped_lock lock{mutex_};
  auto& partition = at(partition_of(id, static_cast<int>(partitions_.size())));
  const auto chunks = partition.buffer.chunks();
  partition.buffer.add(id, event, position);
  partition.changed |= term_.epoch != 0;
  if (event != KeyEvent::scanned) {
    wants_mark_.store(true, std::memory_order_relaxed);
  }
  if (partition.buffer.chunks() != chunks) {
    make_room(partition);
  }
}

void KeyInbox::wake() {
  const Lock lock{*this};
}

void KeyInbox::count_bytes() {
  std::size_t bytes = 0;
  for (const auto& partition : partitions_) {
    bytes += partition.buffer.bytes();
  }
  budget_->used += bytes - std::exchange(bytes_, bytes);
}

void KeyInbox::make_room(Partition& partition) {
  auto& buffer = partition.buffer;
  for (count_bytes();; count_bytes()) {
    const bool unread = buffer.unread_chunks() == buffer.chunks();
    // A third of the budget is for the events that an owner has yet to read.
    const auto limit = unread && term_.epoch != 0 ? budget_->limit : budget_->limit / 3 * 2;
    if (budget_->used <= limit || (unread && buffer.chunks() <= unread_chunks_always_kept)) {
      return;
    }
    const auto dropped = buffer.drop_oldest();
    complete_from_ = complete_from_ ? std::max(*complete_from_, dropped + 1) : complete_from_;
    if (unread && term_.epoch != 0) {
      ask_for_scan(nullptr);
      if (!std::exchange(partition.overflowing, true)) {
        ++gaps;
        ++overflows;
      }
    }
  }
}

void KeyInbox::lost(const std::shared_ptr<const Slots>& slots) {
  const Lock lock{*this};
  gaps += term_.epoch != 0 ? 1 : 0;
  scans_.subscribed = false;
  complete_from_.reset();
  for (auto& partition : partitions_) {
    partition.buffer.add_doubt({Doubt::gap, slots}, mark_);
  }
  change_all();
}

void KeyInbox::moved(const SlotDoubt& doubt) {
  const Lock lock{*this};
  for (auto& partition : partitions_) {
    partition.buffer.add_doubt(doubt, mark_);
  }
  change_all();
}

void KeyInbox::missed() {
  gaps += is_scanned() ? 1 : 0;
  const Lock lock{*this};
  complete_from_.reset();
  wants_mark_ = true;
  ask_for_scan(nullptr);
}

void KeyInbox::listening(bool some, bool all, EventPosition mark) {
  const Lock lock{*this};
  listening_ = some;
  quiet_until_ = mark > mark_ + longest_checkpoint_lag / 6 ? mark : quiet_until_;
  mark_ = mark;
  if (all && mark != 0 && !complete_from_) {
    complete_from_ = mark;
  }
  if (std::exchange(scans_.subscribed, all) != all) {
    change_all();
  }
}

void KeyInbox::want_scan(const Slots* slots) {
  const Lock lock{*this};
  ask_for_scan(slots);
}

void KeyInbox::ask_for_scan(const Slots* slots) {
  static const auto every_slot = std::make_shared<const Slots>(Slots{}.set());
  if (term_.epoch == 0) {
    return;
  }
  const auto finished = [this](const Partition& one) {
    return one.progress.scanned == scans_.wanted;
  };
  const bool open = scans_.slots && !std::ranges::all_of(partitions_, finished);
  scans_.slots = slots == nullptr
                     ? every_slot
                     : std::make_shared<const Slots>(open ? *slots | *scans_.slots : *slots);
  ++scans_.wanted;
  change_all();
}

void KeyInbox::scan_ended(std::uint64_t scan) {
  const Lock lock{*this};
  scans_.done = std::max(scans_.done, scan);
  change_all();
}

void KeyInbox::change_all() {
  for (auto& partition : partitions_) {
    partition.changed = true;
  }
}

bool KeyInbox::own(const std::string& holder, std::int64_t epoch, EventPosition checkpoint) {
  const Lock lock{*this};
  term_ = {term_.number + 1, holder, epoch};
  checkpoint_ = checkpoint;
  for (auto& partition : partitions_) {
    partition.begun = false;
    partition.progress = {};
    partition.from = checkpoint;
    partition.buffer.rewind();
  }
  change_all();
  return has_all_since(checkpoint);
}

bool KeyInbox::has_all_since(EventPosition checkpoint) const {
  return checkpoint != 0 && complete_from_ && std::max(*complete_from_, kept_from_) <= checkpoint;
}

bool KeyInbox::could_replay() const {
  const std::scoped_lock lock{mutex_};
  return has_all_since(checkpoint_);
}

void KeyInbox::close(const std::string& holder) {
  const Lock lock{*this};
  term_.closing |= term_.holder == holder;
  change_all();
}

void KeyInbox::disown(const std::string& holder) {
  const Lock lock{*this};
  if (term_.holder == holder) {
    term_ = {term_.number + 1};
    scans_.done = scans_.wanted;
    change_all();
  }
}

EventPosition KeyInbox::checkpoint() const {
  const std::scoped_lock lock{mutex_};
  auto position = mark_;
  bool begun = true;
  for (const auto& one : partitions_) {
    const auto oldest = earlier(mark_, earlier(one.progress.oldest, one.buffer.oldest_unread()));
    position = std::min(position, position_of(mark_of(oldest)));
    begun &= one.begun;
  }
  position = begun ? std::max(position, checkpoint_) : checkpoint_;
  if (mark_ == 0 || mark_ > std::max(position, quiet_until_) + longest_checkpoint_lag ||
      position < kept_from_) {
    return 0;
  }
  return position;
}

void KeyInbox::stored(EventPosition checkpoint) {
  const std::scoped_lock lock{mutex_};
  checkpoint_ = checkpoint;
  const auto recent = mark_ > kept_without_checkpoint ? mark_ - kept_without_checkpoint : 1;
  kept_from_ = std::max(kept_from_, checkpoint != 0 ? checkpoint : recent);
  for (auto& partition : partitions_) {
    partition.buffer.trim(kept_from_, term_.epoch != 0);
  }
  count_bytes();
}

async::Future<async::Done> KeyInbox::change(int partition) {
  const Lock lock{*this};
  auto& waiting = at(partition).waiting;
  std::erase_if(waiting, [](const auto& promise) { return promise.abandoned(); });
  return waiting.emplace_back().future();
}

void KeyInbox::begin(int partition, std::uint64_t term, EventPosition trimmed) {
  const Lock lock{*this};
  if (term != term_.number) {
    return;
  }
  auto& one = at(partition);
  const bool restarted = std::exchange(one.begun, true);
  one.from = restarted ? checkpoint_ : one.from;
  if (one.from != 0) {
    one.from = std::max(one.from, trimmed);
    one.buffer.skip();
    one.replay_end = one.buffer.end();
    one.buffer.rewind();
  } else {
    gaps += restarted && !one.progress.idle ? 1 : 0;
    if (!restarted) {
      one.buffer.skip();
    }
    // No journal tells which events since the last mark have been dealt with.
    kept_from_ = std::max(kept_from_, position_of(mark_of(mark_)) + 1);
    wants_mark_ = true;
  }
  one.progress = {};
  ask_for_scan(nullptr);
}

std::optional<EventBuffer::Chunk> KeyInbox::read(int partition, std::uint64_t term) {
  const std::scoped_lock lock{mutex_};
  auto& one = at(partition);
  if (term != term_.number || one.buffer.unread_chunks() == 0) {
    one.overflowing = false;
    return std::nullopt;
  }
  const bool replayed = one.buffer.next() < one.replay_end;
  auto chunk = one.buffer.read();
  chunk.replayed = replayed;
  std::erase_if(chunk.notices,
                [&](const KeyNotice& notice) { return replayed && notice.position < one.from; });
  for (const auto& notice : chunk.notices) {
    one.progress.oldest = earlier(one.progress.oldest, notice.position);
  }
  one.progress.idle = false;
  return chunk;
}

void KeyInbox::report(int partition, std::uint64_t term, const Progress& progress) {
  const std::scoped_lock lock{mutex_};
  if (term == term_.number) {
    at(partition).progress = progress;
  }
}

std::uint64_t KeyInbox::end(int partition) const {
  const std::scoped_lock lock{mutex_};
  return partitions_.at(static_cast<std::size_t>(partition)).buffer.end();
}

std::uint64_t KeyInbox::read_up_to(int partition) const {
  const std::scoped_lock lock{mutex_};
  return partitions_.at(static_cast<std::size_t>(partition)).buffer.next();
}

KeyInbox::Term KeyInbox::term() const {
  const std::scoped_lock lock{mutex_};
  return term_;
}

KeyInbox::Scans KeyInbox::scans() const {
  const std::scoped_lock lock{mutex_};
  return scans_;
}

bool KeyInbox::is_listening() const {
  const std::scoped_lock lock{mutex_};
  return listening_;
}

bool KeyInbox::is_busy() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(partitions_, [](const Partition& one) { return one.progress.busy; });
}

bool KeyInbox::is_finished() const {
  const std::scoped_lock lock{mutex_};
  return term_.epoch == 0 || std::ranges::all_of(partitions_, [](const Partition& one) {
           return !one.begun || one.progress.finished;
         });
}

bool KeyInbox::is_scanned() const {
  const std::scoped_lock lock{mutex_};
  return term_.epoch != 0 && scans_.subscribed &&
         std::ranges::all_of(partitions_, [this](const Partition& one) {
           return one.begun && one.progress.scanned == scans_.wanted;
         });
}

EventPosition KeyInbox::bound_at(Time time) {
  wants_mark_ = true;
  const std::scoped_lock lock{mutex_};
  if (!uses_marks) {
    return 0;
  }
  // The time is a late bound: events have lower positions until the next mark comes.
  return scans_.subscribed && mark_ != 0 ? mark_ : position_of(time + Duration{1});
}

EventPosition KeyInbox::kept_from() const {
  const std::scoped_lock lock{mutex_};
  return kept_from_;
}

}  // namespace ticktally
