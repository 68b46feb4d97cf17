#include <algorithm>

#include "actors/keys/key_worker.hpp"
#include "core/keys/candidacy.hpp"
#include "core/keys/explain.hpp"

namespace ticktally::actors {
namespace {

/// Whether a restored key may expire before a round can read it. If not, the events of its restore
/// do no harm, and must stay: they look just like those of a key that the application has set.
bool may_expire_unread(const Timer& timer, Time now) {
  return timer.due < now + Candidacy::term;
}

}  // namespace

async::Instant KeyWorker::start_round(async::Instant now, bool with_due) {
  constexpr std::size_t worth_a_round = 64;
  auto& term = *term_;
  if (jobs_.rounds >= (term.large_values ? 1 : most_rounds) || term.in_rounds >= batch) {
    return never;
  }
  const auto ready = term.keys.size(Queue::ready);
  const auto due_at = with_due ? redis_clock.when(upcoming.due_at()) : never;
  if (ready == 0 && due_at > now) {
    return due_at;
  }
  const bool large = ready >= worth_a_round || (due_at <= now && upcoming.is_cut_short());
  if (const auto time = large ? now : gather(now); time > now) {
    return time;
  }

  const auto hears = io_.hearing();
  Round round{.commit{partition, upcoming_version, {}, term.ownership.epoch}};
  for (auto& stored : upcoming.take_due(redis_clock.at(now), with_due ? batch : 0)) {
    if (!hears(stored.id)) {
      upcoming.pass_over(stored);
    } else if (term.keys.hold(stored.id)) {
      round.keys.push_back({std::move(stored), true, !term.has_spill});
    } else {
      upcoming.finish(stored.id);
    }
  }
  for (auto& id : term.keys.hold_oldest(Queue::ready, batch)) {
    if (hears(id)) {
      upcoming.forget(id);
      round.keys.push_back({{std::move(id)}});
    } else {
      term.keys.release(id, Queue::unreachable);
    }
  }
  if (!round.keys.empty()) {
    term.in_rounds += round.keys.size();
    start(jobs_.rounds, run_round(std::move(round)));
  }
  return now;
}

async::Task<> KeyWorker::run_round(Round round) {
  try {
    // The index is read before the keys, so a commit fails if a timer is newer than its reading.
    co_await read_timers(round);
    co_await read_keys(round);
    co_await commit_round(round);
    round.room.reset();
    co_await restore(round);
  } catch (const Error&) {
    end_round(round);
    throw;
  }
  end_round(round);
}

async::Task<> KeyWorker::read_timers(Round& round) {
  std::vector<std::string> ids;
  for (const auto& key : round.keys) {
    if (!key.has_timer) {
      ids.push_back(key.stored.id);
    }
  }
  if (ids.empty()) {
    co_return;
  }
  auto snapshot = co_await io_.read(ids, term_->has_spill);
  redis_clock.set(snapshot.now, scope.clock().now());
  term_->large_values = snapshot.timers.size() < ids.size();
  // Timers from two reads have no version in common, unless nothing came between the reads.
  const bool one_read = ids.size() == round.keys.size() || snapshot.version == round.commit.version;
  round.commit.version = one_read ? snapshot.version : "";
  std::size_t next = 0;
  for (auto& key : round.keys) {
    if (!key.has_timer && next < snapshot.timers.size()) {
      key.stored = std::move(snapshot.timers[next]);
      key.spilled = snapshot.spilled.empty() ? "" : std::move(snapshot.spilled[next]);
      key.has_timer = true;
      ++next;
    }
  }
}

async::Task<> KeyWorker::read_keys(Round& round) {
  std::vector<std::size_t> positions;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < round.keys.size(); ++i) {
    if (auto& key = round.keys[i]; key.has_timer) {
      key.events = term_->keys.take(key.stored.id);
      key.state = RoundKey::State::taken;
      positions.push_back(i);
      ids.push_back(key.stored.id);
    }
  }
  auto readings = co_await io_.read_keys(std::move(ids));
  co_await catch_up();
  term_->large_values |= readings.keys.size() < positions.size();

  const auto schedule = io_.schedule();
  round.room = std::make_unique<QueueRoom>(io_, readings.keys.size());
  auto& room = *round.room;
  round.commit.changes.reserve(readings.keys.size());
  for (std::size_t i = 0; i < readings.keys.size(); ++i) {
    if (auto& reading = readings.keys[i]) {
      judge(round, positions[i], {{}, std::move(*reading), readings.now}, room, schedule);
    } else {
      round.keys[positions[i]].unreachable = true;
    }
  }
  round.commit.at_maxmemory = room.at_maxmemory();
}

void KeyWorker::judge(Round& round, std::size_t index, Evidence evidence, QueueRoom& room,
                      const Schedule& schedule) {
  auto& key = round.keys[index];
  const auto& stored = key.stored;
  auto& news = term_->keys.news(stored.id);
  key.events.cast(term_->keys.doubt(stored.id));
  evidence.before = decode_events(key.spilled);
  evidence.before.append(key.events);
  evidence.around = news;
  evidence.has_spilled = !key.spilled.empty();
  const auto known = io_.wants_verdicts() ? explain(stored, evidence) : "";
  late_expiries_.filter(stored, evidence, term_->inherited.has(stored.id));

  const bool key_has_gone =
      !evidence.reading.exists && (!stored.timer || stored.timer->key != KeyState::evicted);
  const auto now = evidence.now;
  auto verdict = room.has_room() ? std::nullopt : postpone(stored, evidence);
  const bool postponed = verdict.has_value();
  try {
    verdict = verdict ? std::move(verdict)
                      : reconcile(stored, std::move(evidence), schedule, io_.policy());
  } catch (const std::exception& error) {
    verdict = {io_.give_up_on(stored, error, now), key.events};
    verdict->used.append(news);
  }
  auto& [update, used, unsettled, without_value] = *verdict;
  const bool has_spilled = !key.spilled.empty();
  if (has_spilled && unsettled.events() > news.events()) {
    return;  // Spilled events are dealt with all at once, or left where they are.
  }
  if (!known.empty()) {
    io_.log_verdict(stored.id, known + "; " + explain(update));
  }
  // If this engine missed the expiry, or heard it before any mark, another may still hold it. The
  // journal must then keep that engine from replaying it.
  const bool lacks_position = key_has_gone && (postponed || !update.fired.empty()) &&
                              used.last == 0 && !has_spilled && unsettled.events() == 0;
  const auto heard_up_to =
      lacks_position ? Journal::expired_before(inbox_.bound_at(now)) : used.last;
  // A new owner must not replay an event that has had its effect, even if that was none.
  const bool for_journal = heard_up_to != 0 && (stored.timer || !used.expired.empty());
  if (!has_spilled) {
    key.events = std::move(used);
  } else if (unsettled.events() == 0) {
    key.events.append(news);
  }
  room.add(update);
  if (update.timer && unsettled.events() == 0 &&
      (update.timer->key == KeyState::needs_arming ||
       update.timer->key == KeyState::needs_writing)) {
    round.unarmed.emplace_back(index, *update.timer);
  }
  news = std::move(unsettled);
  key.without_value = without_value;
  key.next_due = update.timer ? update.timer->wakes() : Upcoming::never;
  if (key.due || has_spilled || for_journal || update.timer != stored.timer ||
      !update.fired.empty() || !update.dead.empty()) {
    round.changed.push_back(index);
    round.commit.changes.push_back(
        {{stored.id, std::move(key.stored.timer)}, std::move(update), heard_up_to, has_spilled});
    term_->has_journal |= heard_up_to != 0;
  } else {
    key.state = RoundKey::State::settled;
  }
}

async::Task<> KeyWorker::commit_round(Round& round) {
  round.commit.now = redis_now();
  if (round.changed.empty()) {
    co_return;
  }
  bool repeated = false;
  const auto committed = co_await commit(round.commit, repeated);
  if (committed.fenced) {
    term_->refused = true;
    throw Error{Fault::unavailable, "the rule has changed hands"};
  }
  std::vector<bool> stale(round.changed.size(), committed.full);
  for (const auto position : committed.stale) {
    stale[position] = true;
  }
  std::size_t without_value = 0;
  for (std::size_t i = 0; i < round.changed.size(); ++i) {
    auto& key = round.keys[round.changed[i]];
    if (!stale[i]) {
      key.state = RoundKey::State::settled;
      without_value += key.without_value;
      // After a failover in mid-round, the new master still has the key, and will expire it again.
      const auto& update = round.commit.changes[i].update;
      if ((repeated || term_->keys.doubt(key.stored.id) == Doubt::gap) && !update.timer &&
          !update.fired.empty()) {
        late_expiries_.has_fired(key.stored.id);
      }
    } else if (repeated && !committed.full) {
      key.events = {};  // It was likely our own first try that changed the timer.
    }
    if (key.due) {
      upcoming.finish(key.stored.id);
    } else {
      upcoming.forget(key.stored.id);
    }
    key.due = false;
  }
  if (without_value > 0) {
    io_.count(KeyIo::Tally::without_value, without_value);
  }
  upcoming.note_earliest(committed.earliest);
  round.commit.version = committed.version;
}

async::Task<> KeyWorker::restore(Round& round) {
  auto& term = *term_;
  std::vector<std::size_t> positions;
  std::vector<StoredTimer> timers;
  for (auto& [index, timer] : round.unarmed) {
    if (round.keys[index].state == RoundKey::State::settled) {
      positions.push_back(index);
      timers.push_back({round.keys[index].stored.id, std::move(timer)});
    }
  }
  if (timers.empty()) {
    co_return;
  }
  std::vector<bool> written;
  try {
    written = co_await io_.restore(timers, round.commit.now + Candidacy::term * 2 / 3);
  } catch (const Error&) {
    // The keys may be back all the same. If one expires before it can be read, the events of its
    // restore would pass for a new TTL, and shift the series.
    read_inbox();
    for (const auto& stored : timers) {
      if (may_expire_unread(*stored.timer, redis_now())) {
        term.keys.news(stored.id).forget_restore();
      }
      term.keys.put_back(stored.id, {});
    }
    throw;
  }
  term.last_restore = redis_now();
  term.arming_version = term.arming.empty() ? round.commit.version : "";
  for (std::size_t i = 0; i < timers.size(); ++i) {
    if (written[i]) {
      round.keys[positions[i]].state = RoundKey::State::restoring;
      TimerUpdate armed{timers[i].timer};
      armed.timer->key = KeyState::armed;
      term.arming.push_back({std::move(timers[i]), std::move(armed)});
    }
  }
}

void KeyWorker::end_round(Round& round) {
  auto& term = *term_;
  for (auto& key : round.keys) {
    const auto& id = key.stored.id;
    if (key.due) {
      upcoming.finish(id);
    }
    if (key.state == RoundKey::State::taken) {
      term.keys.put_back(id, std::move(key.events));
    } else {
      upcoming.expect(key.next_due);
    }
    if (key.state != RoundKey::State::restoring) {
      // Or a key that is refreshed during each of its rounds would never leave the rounds.
      const bool may_wait = term.skims && term.keys.news(id).only_retimed();
      const auto queue = may_wait ? Queue::refreshed : Queue::ready;
      term.keys.release(id, key.unreachable ? Queue::unreachable : queue);
      --term.in_rounds;
    }
  }
}

/// Marks the timers of restored keys as armed, and forgets the events that the restores caused.
async::Task<> KeyWorker::record_restores() {
  auto& term = *term_;
  redis::Commit armed{partition,
                      term.arming_version,
                      redis_now(),
                      term.ownership.epoch,
                      std::exchange(term.arming, {}),
                      redis::Commit::AtMaxmemory::go_on};
  const auto restored = term.last_restore;
  std::optional<Error> failure;
  try {
    co_await io_.barrier();
    co_await catch_up();
  } catch (const Error& error) {
    failure = error;
  }
  for (auto& change : armed.changes) {
    auto& news = term.keys.news(change.before.id);
    // A new owner that replayed the restore would take it for the application's write.
    if (news.expired.empty() || may_expire_unread(*change.before.timer, redis_now())) {
      change.heard_up_to = news.forget_restore();
    }
    change.heard_up_to = news.events() == 0 ? news.last : change.heard_up_to;
    // This engine missed the restore's events, or heard them before any mark.
    if (change.heard_up_to == 0 && !news.first_life().written) {
      change.heard_up_to = Journal::restored_before(inbox_.bound_at(restored));
    }
    term.has_journal |= change.heard_up_to != 0;
  }
  try {
    bool repeated = false;
    const auto committed = co_await commit(armed, repeated);
    std::vector<StoredTimer> stale;
    for (const auto position : committed.stale) {
      stale.push_back(armed.changes[position].before);
    }
    if (!stale.empty()) {
      co_await io_.withdraw_orphans(std::move(stale));
    }
  } catch (const Error& error) {
    failure = error;
  }
  for (const auto& change : armed.changes) {
    if (failure) {
      term.keys.put_back(change.before.id, {});
    }
    upcoming.forget(change.before.id);
    term.keys.release(change.before.id);
  }
  term.in_rounds -= armed.changes.size();
  if (failure) {
    throw Error{*failure};
  }
}

}  // namespace ticktally::actors
