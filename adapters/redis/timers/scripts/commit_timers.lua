-- Changes timers and queues their occurrences in one step, unless someone else was first.
-- KEYS: a partition. ARGV: the owner's epoch or 0; the version that was read; the new version;
-- packed ids, due times, records, key states and receipts as they were read, where a receipt is a
-- timer's position, a member of `spent` and its score or 0; packed writes, each a command, the
-- index of its key and its arguments; what to do at maxmemory, as Commit::AtMaxmemory names it;
-- how many more occurrences than entries the writes queue; packed history records; how many
-- history records to keep; a time that Redis's clock must have reached; packed arguments of XADD.
-- With those, a stream follows the partition's keys, and the occurrences go straight into it.
-- Without, the keys that follow are those of named actions, for the writes.
-- Returns 'fenced' or 'full'; or 'early' and the time; or 'queue' if the stream must wait; or
-- 'stale' with the positions of the timers that have changed since. It has written nothing then.
-- Else 'done', whether nothing else came between, the earliest due time, the queue's length (unless
-- it has used the stream) and the time.
local now, appends = now_ms(), cmsgpack.unpack(ARGV[11])
local stream = #appends > 0 and KEYS[18]
local stored = redis.call('HMGET', meta, 'epoch', 'version', 'paused', 'failing_since')
if ARGV[1] ~= '0' and refuses(stored[1], ARGV[1]) then
  return {'fenced'}
elseif now < tonumber(ARGV[10]) then
  return {'early', now}
elseif stream and (stored[3] or stored[4] or redis.call('EXISTS', queue) == 1) then
  return {'queue'}
end
local undisturbed = stored[2] == ARGV[2]
if not undisturbed then
  local ids, times, records, key_states, receipts = unpack(cmsgpack.unpack(ARGV[4]))
  local stored_times = redis.call('ZMSCORE', due, unpack(ids))
  local stored_records = redis.call('HMGET', timers, unpack(ids))
  local stored_states = redis.call('HMGET', states, unpack(ids))
  local stale, taken = {}, {}
  for _, receipt in ipairs(receipts) do
    if tonumber(redis.call('ZSCORE', spent, receipt[2]) or 0) ~= tonumber(receipt[3]) then
      taken[receipt[1] + 1] = true
    end
  end
  for i = 1, #ids do
    if taken[i] or tonumber(stored_times[i] or '') ~= tonumber(times[i])
        or (stored_records[i] or '') ~= records[i]
        or (stored_states[i] or '') ~= key_states[i] then
      stale[#stale + 1] = i - 1
    end
  end
  if #stale > 0 then
    return {'stale', stale}
  end
end

if stream then
  -- What Redis takes once in a script, it takes again.
  for i, arguments in ipairs(appends) do
    local call = i == 1 and redis.pcall or redis.call
    if type(call('XADD', stream, unpack(arguments))) == 'table' then
      return {'queue'}
    end
  end
elseif ARGV[6] == 'keep_queue_short' and
    type(redis.pcall('HSET', meta, 'version', ARGV[3])) == 'table' then
  -- At maxmemory a short queue keeps deliveries going, and they free memory. A long one only grows.
  past_maxmemory(meta)
  if queue_length() >= 100 then
    redis.call('HSET', meta, 'full_at', now)
    return {'full'}
  end
elseif ARGV[6] == 'go_on' then
  past_maxmemory(meta)
end
redis.call('HSET', meta, 'version', ARGV[3], unpack(stream and {'delivered_at', now} or {}))
add_batched(tonumber(ARGV[7]))
write_history(cmsgpack.unpack(ARGV[8]), ARGV[9])
local trims = ARGV[3]:sub(1, 1) == '0' -- One commit in 16, and each that adds to `spent`.
for _, write in ipairs(cmsgpack.unpack(ARGV[5])) do
  local key = KEYS[write[2] + 1]
  write_all(write[1], key, write[3])
  trims = trims or key == spent
end
local two_days = 2 * 24 * 3600 * 1000
local forgotten = trims and redis.call('ZCOUNT', spent, '-inf', now - two_days) or 0
if forgotten > 0 then
  redis.call('ZREMRANGEBYRANK', spent, 0, math.min(forgotten, 2000) - 1)
end
return {'done', undisturbed and 1 or 0, earliest(due) or false, not stream and queue_length(), now}
