#pragma once

#include "bench/scenario.hpp"
#include "bench/stream_consumer.hpp"
#include "bench/wrk.hpp"

/// Bare programs. Each does the least that its job takes, and survives no fault: it has no leases,
/// no history and no second engine. So each shows how far this machine and Redis let the job go.
namespace ticktally::bench {

/// Re-arms timers in a sorted set and appends their events to a stream, which a consumer reads. The
/// commands are made beforehand, and get no replies.
Readings bare_consumed_burst(Bench& bench, int count, const EventWork& work = {});

/// The same with no consumer, for keys: it also expires and restores each, and takes their events.
Readings bare_watched_burst(Bench& bench);

/// Redis's memory for the due times in a sorted set. With `records`, it adds the data in hashes
/// that are small enough for Redis to pack.
Readings bare_memory(Bench& bench, bool records);

/// Posts one body again and again with libcurl, on one thread and with no Redis.
Readings bare_webhooks(Bench& bench, int at_once);

/// `bare_consumed_burst`, whose consumer posts as `bare_webhooks` does before it acknowledges.
Readings bare_webhook_burst(Bench& bench, int at_once);

/// An HTTP server on one thread, which reads no JSON. It stores the requests that have arrived
/// together with one HSET and one ZADD, and then answers them.
Readings bare_timer_server(Bench& bench, const Requests& requests);

}  // namespace ticktally::bench
