-- Reads fields of the live hash and of the sealed batch at one moment.
-- KEYS: a counter's keys, then the keys for `move_keys`.
-- ARGV: the fields for `move_keys`; a new batch id, used if the live hash has none yet; then the
-- fields to read.
-- Returns the live hash's batch id and values, then the sealed batch's id, token and values.

require_master()

-- A value that stayed in its key could join any later batch, and the ledger would not tell which.
move_keys()
local live_id, id, token = unpack(redis.call('HMGET', batch, 'next', 'id', 'token'))
if not live_id then
  live_id = ARGV[2]
  past_maxmemory(batch)
  redis.call('HSET', batch, 'next', live_id)
end
return {live_id, redis.call('HMGET', live, unpack(ARGV, 3)), id, token,
  redis.call('HMGET', sealed, unpack(ARGV, 3))}
