#include "actors/rule_context.hpp"

#include <algorithm>

#include "actors/actions/mistakes.hpp"
#include "actors/sources/source.hpp"
#include "adapters/redis/deliveries/action_names.hpp"
#include "config/rule_actions.hpp"
#include "config/stored_name.hpp"

namespace ticktally::actors {

RuleContext::RuleContext(const Config& config, const std::string& rule_name, RuleServices& services,
                         std::size_t shard_count)
    : name(rule_name),
      stored_name(stored_name_of(name, config.timers.at(name))),
      name_space(config.redis.name_space),
      lease(config.engine.lease),
      log(services.log.with("rule", name)),
      shards(std::min<std::size_t>(shard_count, redis::partitions)),
      shared(services),
      redis(services.redis),
      layout(name_space, stored_name),
      timers(redis, layout, 1),
      history(redis, layout),
      events(redis, layout),
      ownership(shared.claims, layout.owner(), config.timers.at(name).keys),
      routers(shards),
      rearmers(shards),
      source(std::make_shared<Source>(*this)) {
  configure(config);
  if (const auto& rule = config.timers.at(name); !rule.keys.empty()) {
    keys.emplace(redis, redis::KeyMatcher{rule.keys, redis::own_prefix(name_space)});
    inbox = shared.feed.inbox_for(stored_name, keys->matcher());
  }
}

void RuleContext::configure(const Config& config) {
  const auto& rule = config.timers.at(name);
  const auto actions = actions_of(rule);
  const bool is_stream = actions_of_kind<StreamAction>(rule).size() == actions.size();
  const auto kept = rule.history.value_or(is_stream ? HistoryConfig{.max = 0} : HistoryConfig{});
  settings_ = std::make_shared<const RuleSettings>(
      RuleSettings{rule, schedule_of(rule), config.mail, kept, actions});
  for (const auto& mistake : action_mistakes(name, rule)) {
    log.warning(mistake.text);
  }
  // A stream takes a whole batch in one round trip, so one lease serves for all of it.
  timers.set_per_entry(is_stream ? redis::TimerStore::batch : 1);
  timers.set_history_max(kept.max);
  for (auto* queue : queues()) {
    queue->deliveries.set_history_max(kept.max);
  }
  source->configure(rule, config.database.url);
  queue_limit.set_limit(rule.max_queued);
  key_policy = {rule.keep_value, rule.on_evict == OnEvict::cancel};
}

std::vector<int> RuleContext::partitions_of(std::size_t shard) const {
  std::vector<int> partitions;
  for (int partition = 0; partition < redis::partitions; ++partition) {
    if (shard_of(partition) == shard) {
      partitions.push_back(partition);
    }
  }
  return partitions;
}

ActionQueue& RuleContext::queue_of(const std::string& action) {
  const std::scoped_lock lock{queues_mutex_};
  if (const auto found = queues_.find(action); found != queues_.end()) {
    return found->second;
  }
  auto names = action.empty() ? layout : redis::RuleKeys{name_space, stored_name, action};
  return queues_.try_emplace(action, redis, std::move(names), action, lease, shards).first->second;
}

std::vector<ActionQueue*> RuleContext::queues() {
  const auto current = settings();
  std::vector<ActionQueue*> present;
  for (const auto& [action, named] : current->actions) {
    present.push_back(&queue_of(action));
  }
  return present;
}

async::Task<std::vector<ActionQueue*>> RuleContext::all_queues() {
  const auto now = async::real_clock().now();
  if (now >= queues_found_until_.load()) {
    const auto names = co_await redis::stored_actions(redis, name_space, stored_name);
    for (const auto& action : names) {
      queue_of(action);
    }
    queue_of("");
    queues_found_until_ = now + std::chrono::seconds{5};
  }
  const std::scoped_lock lock{queues_mutex_};
  std::vector<ActionQueue*> all;
  for (auto& [action, queue] : queues_) {
    all.push_back(&queue);
  }
  co_return all;
}

async::Task<RuleContext::Totals> RuleContext::totals() {
  const auto all = co_await all_queues();
  Totals found;
  for (const auto* queue : all) {
    auto one = co_await redis::read_totals(redis, queue->layout);
    if (queue->action.empty()) {
      found.all = one;
    } else {
      found.all.add(one);
    }
    found.by_action.emplace(queue->action, std::move(one));
  }
  co_return found;
}

async::Task<> RuleContext::announce(const redis::Commit& commit) {
  auto earliest = Time::max();
  bool fires = false;
  for (const auto& change : commit.changes) {
    earliest = std::min(earliest, change.update.timer ? change.update.timer->wakes() : Time::max());
    fires |= !change.update.fired.empty();
  }
  announce_deliveries(commit);
  co_await announce_timer(commit.partition, earliest, commit.now);
  if (fires) {
    co_await shared.hints.give(stored_name);
  }
}

async::Task<> RuleContext::announce_timer(int partition, Time wakes, Time now) {
  // Each engine's next sweep finds what is further off.
  if (wakes < now + std::chrono::seconds{30}) {
    routers[shard_of(partition)].tell(Expect{partition, wakes});
    co_await shared.hints.give(stored_name);
  }
}

async::Task<> RuleContext::hint() {
  sweeper.tell(Look{});
  return shared.hints.give(stored_name);
}

void RuleContext::announce_deliveries(const redis::Commit& commit) {
  std::map<std::string, std::int64_t> queued;
  for (const auto& change : commit.changes) {
    for (const auto& occurrence : change.update.fired) {
      ++queued[occurrence.action];
    }
  }
  for (const auto& [action, count] : queued) {
    queue_of(action).dispatchers[shard_of(commit.partition)].tell(
        Expect{commit.partition, commit.now});
    shared.hints.add(stored_name);
    if (!action.empty()) {
      queue_limit.add(commit.partition, count);
    }
  }
  const auto drops = [](const redis::Change& change) { return !change.update.dropped.empty(); };
  if (std::any_of(commit.changes.begin(), commit.changes.end(), drops)) {
    history_grew = true;
  }
}

void RuleContext::note_queue_length(int partition, std::int64_t length) {
  if (settings()->rule.actions.empty()) {
    queue_limit.set_length(partition, length);
  }
}

void RuleContext::offer_room() {
  if (queue_limit.release()) {
    for (const auto& router : routers) {
      router.tell(QueueHasRoom{});
    }
  }
}

Event event_of(const Occurrence& occurrence, const RuleContext& rule) {
  return {rule.layout.event_of(occurrence),
          rule.name,
          occurrence.id,
          occurrence.due,
          occurrence.failures + 1,
          data_json(occurrence.value),
          occurrence.years,
          occurrence.action,
          occurrence.zone,
          occurrence.reached};
}

}  // namespace ticktally::actors
