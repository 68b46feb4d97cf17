#include "adapters/redis/timers/event_store.hpp"

#include "adapters/redis/client/client.hpp"
#include "adapters/redis/client/packed.hpp"
#include "adapters/redis/client/scan.hpp"
#include "adapters/redis/preludes.hpp"

namespace ticktally::redis {

async::Task<Inheritance> EventStore::fence(int partition, std::int64_t epoch) {
  static const PartitionScript script{
#include "adapters/redis/timers/scripts/fence.lua.inc"
  };
  constexpr std::int64_t page = 100;
  Command command{script, keys_.of(partition)};
  command.add(epoch);
  const auto reply = co_await client_.call(std::move(command));
  Inheritance found{reply[0].integer(), reply[1].integer() > 0};
  found.trimmed = position_of(reply[2].time_if_any().value_or(Time{}));
  for (std::int64_t first = 0, size = page; size == page; first += page) {
    Command range{"ZRANGE", keys_.of(partition, PartitionKey::journal)};
    range.add(first).add(first + page - 1);
    const auto records = co_await client_.call(std::move(range));
    for (std::size_t i = 0; i < records.size(); ++i) {
      for (const auto& entry : decode_journal(records[i].text())) {
        found.journal.add(entry);
      }
    }
    size = static_cast<std::int64_t>(records.size());
  }
  co_return found;
}

async::Task<bool> EventStore::spill(int partition, const Spill& spill) {
  static const PartitionScript script{
#include "adapters/redis/timers/scripts/spill_events.lua.inc"
  };
  Packed events;
  std::string record;
  EventPosition latest = 0;
  for (std::size_t i = 0; i < spill.ids.size(); ++i) {
    events.add(encode_events(spill.events[i]));
    if (const auto position = spill.events[i].last; position != 0) {
      append_to_journal(record, spill.ids[i], position);
      latest = std::max(latest, position);
    }
  }
  Command command{script, keys_.of(partition)};
  command.add(spill.epoch).add(spill.token).add(Packed::of(spill.ids).bytes()).add(events.bytes());
  command.add(record).add(mark_of(latest));
  const auto reply = co_await client_.call(std::move(command));
  co_return reply.integer() == 1;
}

async::Task<IdPage> EventStore::spilled_ids(int partition, std::string cursor) {
  Command command{"HSCAN", keys_.of(partition, PartitionKey::spill)};
  const auto reply = co_await client_.call(scan_from(std::move(command), cursor));
  IdPage page{{}, next_cursor(reply)};
  for (std::size_t i = 0; i < reply[1].size(); i += 2) {
    page.ids.emplace_back(reply[1][i].text());
  }
  co_return page;
}

async::Task<bool> EventStore::trim_journal(int partition, std::int64_t epoch,
                                           EventPosition kept_from) {
  static const PartitionScript script{
#include "adapters/redis/timers/scripts/trim_journal.lua.inc"
  };
  Command command{script, keys_.of(partition)};
  command.add(epoch).add(mark_of(kept_from));
  const auto reply = co_await client_.call(std::move(command));
  co_return reply.integer() > 0;
}

}  // namespace ticktally::redis
