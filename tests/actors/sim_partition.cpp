#include "tests/actors/sim_partition.hpp"

#include <algorithm>

namespace ticktally::test {

std::optional<Timer> SimPartition::timer_of(const std::string& id) const {
  const auto found = timers.find(id);
  return found != timers.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<Time> SimPartition::earliest() const {
  auto time = Time::max();
  for (const auto& [id, timer] : timers) {
    time = std::min(time, timer.due);
  }
  return timers.empty() ? std::nullopt : std::optional{time};
}

std::vector<redis::ListPosition> SimPartition::list(const redis::ListPosition& after,
                                                    std::size_t most) const {
  std::vector<redis::ListPosition> positions;
  for (const auto& [id, timer] : timers) {
    if (redis::ListPosition position{timer.due, id}; after < position) {
      positions.push_back(std::move(position));
    }
  }
  std::sort(positions.begin(), positions.end());
  positions.resize(std::min(most, positions.size()));
  return positions;
}

redis::Snapshot SimPartition::read(const std::vector<std::string>& ids, bool with_spill) const {
  redis::Snapshot snapshot{sim_.now(), version(), earliest()};
  for (const auto& id : ids) {
    snapshot.timers.push_back({id, timer_of(id)});
    if (with_spill) {
      snapshot.spilled.push_back(spilled.contains(id) ? spilled.at(id) : "");
    }
  }
  return snapshot;
}

redis::Snapshot SimPartition::read_due(std::size_t most, Duration ahead, std::size_t skip) const {
  redis::Snapshot snapshot{sim_.now(), version()};
  const auto all = list({}, SIZE_MAX);
  for (auto rank = skip; rank < all.size() && !snapshot.earliest; ++rank) {
    if (all[rank].time <= sim_.now() + ahead && rank - skip < most) {
      snapshot.timers.push_back({all[rank].member, timer_of(all[rank].member)});
    } else {
      snapshot.earliest = all[rank].time;
    }
  }
  return snapshot;
}

bool SimPartition::commit(const redis::Commit& commit, std::vector<std::size_t>& open,
                          redis::Committed& result) {
  if (commit.epoch != 0 && epoch_ != 0 && commit.epoch != epoch_) {
    sim_.trace("a commit is fenced");
    ++fenced_commits;
    result.fenced = true;
    return false;
  }
  if (commit.estimated && sim_.now() < commit.now) {
    result.early = true;
    result.now = sim_.now();
    return false;
  }
  const bool undisturbed = commit.version == version();
  const auto stale = std::erase_if(open, [&](std::size_t position) {
    const auto& before = commit.changes[position].before;
    const bool changed = before.timer != timer_of(before.id);
    if (changed) {
      sim_.trace("timer {} is stale", before.id);
      result.stale.push_back(position);
    }
    return changed;
  });
  if (stale > 0) {
    insist(!undisturbed, "a commit has the latest version, and a timer from an earlier one");
    return !open.empty();
  }
  Record record;
  for (const auto position : open) {
    apply(commit.changes[position], record);
  }
  add_to_journal(std::move(record));
  ++commits_;
  result.version = undisturbed ? version() : "";
  result.earliest = earliest();
  result.queued = 0;
  result.now = sim_.now();
  return false;
}

void SimPartition::apply(const redis::Change& change, Record& record) {
  const auto& id = change.before.id;
  if (const auto& timer = change.update.timer) {
    sim_.trace("timer {} is due at {} with {}, state {}", id, Simulation::shown(timer->due),
               timer->value.bytes, static_cast<char>(timer->key));
    timers[id] = *timer;
  } else {
    sim_.trace("timer {} is gone", id);
    timers.erase(id);
  }
  for (const auto& occurrence : change.update.fired) {
    sim_.trace("timer {} FIRES for {} with {}", id, Simulation::shown(occurrence.due),
               occurrence.value.bytes);
    fired.push_back({occurrence, sim_.now()});
  }
  if (change.heard_up_to != 0) {
    record[id] = change.heard_up_to;
  }
  if (change.ends_spill) {
    spilled.erase(id);
  }
}

void SimPartition::put(const std::string& id, const std::optional<Timer>& timer) {
  Record unused;
  apply({{id}, {timer}}, unused);
  ++commits_;
}

void SimPartition::add_to_journal(Record record) {
  EventPosition latest = 0;
  for (const auto& [id, position] : record) {
    sim_.trace("journal {} up to {}+{}", id, Simulation::shown(mark_of(position)),
               position - position_of(mark_of(position)));
    latest = std::max(latest, position);
  }
  if (latest != 0) {
    journal_.emplace(mark_of(latest), std::move(record));
  }
}

redis::Inheritance SimPartition::fence(std::int64_t epoch) {
  sim_.trace("a partition is fenced");
  epoch_ = std::max(epoch_, epoch);
  redis::Inheritance found{epoch_, !spilled.empty(), {}, trimmed_};
  for (const auto& [mark, record] : journal_) {
    for (const auto& [id, position] : record) {
      found.journal.add({id, position});
    }
  }
  return found;
}

bool SimPartition::spill(const redis::Spill& spill) {
  if (epoch_ != 0 && spill.epoch != epoch_) {
    return false;
  }
  if (std::exchange(last_spill_, spill.token) != spill.token) {
    ++spills;
    Record record;
    for (std::size_t i = 0; i < spill.ids.size(); ++i) {
      sim_.trace("spill {} gets {} events", spill.ids[i], spill.events[i].events());
      spilled[spill.ids[i]] += encode_events(spill.events[i]);
      if (spill.events[i].last != 0) {
        record[spill.ids[i]] = spill.events[i].last;
      }
    }
    add_to_journal(std::move(record));
  }
  return true;
}

redis::IdPage SimPartition::spilled_ids(const std::string& cursor, std::size_t most) const {
  redis::IdPage page;
  auto next = spilled.lower_bound(cursor);
  for (; next != spilled.end() && page.ids.size() < most; ++next) {
    page.ids.push_back(next->first);
  }
  page.cursor = next != spilled.end() ? next->first : "";
  return page;
}

bool SimPartition::trim_journal(std::int64_t epoch, EventPosition kept_from) {
  if (epoch == epoch_ && !journal_.empty() && journal_.begin()->first < mark_of(kept_from)) {
    trimmed_ = position_of(mark_of(kept_from));
    journal_.erase(journal_.begin(), journal_.lower_bound(mark_of(kept_from)));
  }
  return !journal_.empty();
}

}  // namespace ticktally::test
