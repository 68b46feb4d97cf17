#include "actors/keys/key_worker.hpp"

#include <algorithm>

namespace ticktally::actors {

namespace {

/// How long a closing term goes on with its rounds.
constexpr Duration closing_time{300};

}  // namespace

KeyWorker::KeyWorker(async::Scope& tasks, KeyIo& io, int index, KeyInbox& inbox, std::string holder,
                     std::size_t memory)
    : PartitionWorker(tasks, io, index),
      io_(io),
      inbox_(inbox),
      holder_(std::move(holder)),
      memory_(memory) {
  scope.spawn(watch_inbox());
}

async::Task<> KeyWorker::watch_inbox() {
  while (true) {
    co_await inbox_.change(partition);
    changed.notify();
  }
}

async::Instant KeyWorker::start_jobs(async::Instant now) {
  if (!follow_term(now) || term_->finished) {
    return never;
  }
  // Under load a closing term would never end if it went on reading.
  const bool spills_the_rest =
      term_->closing_since != never && now >= term_->closing_since + closing_time;
  if (!spills_the_rest || inbox_.read_up_to(partition) < term_->closing_end) {
    read_inbox();
  }
  auto next = never;
  if (!is_paused(now)) {
    next = term_->closing_since != never
               ? wind_down(now)
               : std::min({start_round(now, true), start_upkeep(now), start_skimming(now)});
  }
  if (!is_paused(now) && term_->closing_since == never && term_->in_rounds < batch) {
    next = std::min(next, start_reading(now));
  }
  report(now);
  return next;
}

/// Returns whether this engine owns the rule, and the partition is ready for work.
bool KeyWorker::follow_term(async::Instant now) {
  const auto current = inbox_.term();
  if (current.number != term_->ownership.number || term_->refused) {
    if (jobs() > 0) {
      return false;
    }
    term_ = std::make_unique<Term>(Term{current});
    upcoming = {};
  }
  if (current.holder != holder_) {
    return false;
  }
  if (current.closing) {
    term_->closing_end = term_->closing_since == never ? inbox_.end(partition) : term_->closing_end;
    term_->closing_since = std::min(term_->closing_since, now);
  }
  if (!term_->begun && jobs_.begin == 0 && !is_paused(now)) {
    start(jobs_.begin, begin_term());
  }
  return term_->begun;
}

// With the fence before the first event, no event reaches two owners who can both act on it.
async::Task<> KeyWorker::begin_term() {
  auto found = co_await io_.fence(term_->ownership.epoch);
  if (found.epoch != term_->ownership.epoch) {
    throw Error{Fault::unavailable, "the rule has changed hands"};
  }
  co_await io_.barrier();
  inbox_.begin(partition, term_->ownership.number, found.trimmed);
  term_->begun = true;
  term_->has_spill = found.has_spill;
  term_->has_journal = !found.journal.empty();
  term_->inherited = std::move(found.journal);
  upcoming.expect(Time{});
}

bool KeyWorker::may_retry() const {
  return PartitionWorker::may_retry() && !term_->refused &&
         inbox_.term().number == term_->ownership.number;
}

void KeyWorker::require_term() const {
  if (term_->refused || inbox_.term().number != term_->ownership.number) {
    throw Error{Fault::unavailable, "the rule has changed hands"};
  }
}

/// Reads as far as there is memory. The rest waits in the inbox until a spill has made room.
void KeyWorker::read_inbox() {
  const auto& keys = term_->keys;
  while (keys.bytes() <= memory_ || (keys.size() == keys.size(Queue::held) && jobs_.spill == 0)) {
    const auto chunk = inbox_.read(partition, term_->ownership.number);
    if (!chunk) {
      return;
    }
    note(*chunk);
  }
}

void KeyWorker::note(const EventBuffer::Chunk& chunk) {
  constexpr std::size_t many_refreshes_a_second = 30;
  auto& term = *term_;
  if (const auto& doubt = chunk.doubt; doubt.slots) {
    term.keys.cast(doubt.kind, [&](const std::string& id) { return io_.is_in(*doubt.slots, id); });
    term.doubt_spill();
  }
  if (const auto now = scope.clock().now(); now >= term.next_second) {
    const bool adjacent = now < term.next_second + std::chrono::seconds{1};
    term.earlier_refreshes = adjacent ? term.refreshes : 0;
    term.refreshes = 0;
    term.next_second = now + std::chrono::seconds{1};
  }
  term.skims =
      std::max(term.refreshes, term.earlier_refreshes) > many_refreshes_a_second && io_.may_lag();
  const bool may_be_deletion = io_.expiry_may_be_deletion() && inbox_.is_scanned();
  std::size_t evictions = 0;
  for (const auto& notice : chunk.notices) {
    if (term.inherited.covers(notice, chunk.replayed)) {
      continue;
    }
    term.refreshes += notice.event == KeyEvent::retimed ? 1 : 0;
    evictions += notice.event == KeyEvent::evicted ? 1 : 0;
    term.oldest = earlier(term.oldest, notice.position);
    term.keys.note(notice, term.skims, may_be_deletion);
  }
  if (evictions > 0) {
    io_.count(KeyIo::Tally::evicted, evictions);
  }
}

/// After a barrier: waits until each event in the inbox has been read.
async::Task<> KeyWorker::catch_up() {
  const auto end = inbox_.end(partition);
  while (true) {
    const auto before = inbox_.read_up_to(partition);
    read_inbox();
    if (inbox_.read_up_to(partition) >= end) {
      break;
    }
    if (!may_retry()) {
      throw Error{Fault::unavailable, "the round was given up"};
    }
    // Only then, or two jobs that wait for a spill would wake each other without a pause.
    if (inbox_.read_up_to(partition) != before) {
      changed.notify();
    }
    co_await changed.wait_for(Duration{50});
  }
  require_term();
}

/// Deals with the events that are here, and after a moment spills the rest for the next owner.
async::Instant KeyWorker::wind_down(async::Instant now) {
  const auto& keys = term_->keys;
  const auto spill_from = term_->closing_since + closing_time;
  const bool has_free_keys = keys.size() > keys.size(Queue::held);
  if (!term_->arming.empty() && jobs_.arm == 0) {
    start(jobs_.arm, record_restores());
  }
  if (has_free_keys && jobs_.spill == 0 && (now >= spill_from || keys.bytes() > memory_)) {
    start(jobs_.spill, spill());
  }
  const auto next = now < spill_from ? std::min(start_round(now, false), spill_from) : never;
  term_->finished =
      keys.size() == 0 && jobs() == 0 && inbox_.read_up_to(partition) >= term_->closing_end;
  return next;
}

void KeyWorker::report(async::Instant now) {
  auto& term = *term_;
  constexpr std::size_t few_keys = 64;
  if (term.keys.size() < few_keys || now - term.oldest_found > Duration{200}) {
    term.oldest = term.keys.oldest();
    term.oldest_found = now;
  }
  const bool all_read = inbox_.read_up_to(partition) == inbox_.end(partition);
  if (term.scanned != term.walking && !term.walk_from && !term.has_spill &&
      term.keys.scanned() == 0 && inbox_.scans().done >= term.walking &&
      inbox_.read_up_to(partition) == inbox_.end(partition)) {
    term.scanned = term.walking;
  }
  const bool busy = !is_failing() && (!all_read || term.keys.size(Queue::ready) > batch);
  inbox_.report(partition, term.ownership.number,
                {term.oldest, term.scanned, busy, term.keys.size() == 0, term.finished});
}

}  // namespace ticktally::actors
