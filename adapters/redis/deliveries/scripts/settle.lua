-- Ends leases, but not one that has passed to another engine.
-- KEYS: a partition. ARGV: packed settlements; the most history records; the ms for which the
-- destination rests; 1 if this call is a repeat.
-- A settlement is {kind, the entry's name, the token, ...}, as `settle` below reads it. `record` is
-- for `write_history`.
-- Returns when the next entry is ready, the queue's length, and the positions of the batches that
-- had been split.
local now = now_ms()
local done, records, split, batched = {}, {}, {}, 0
local failures, failure, delivered = 0, nil, false

local function requeue(name, time, tried)
  redis.call('ZADD', queue, time, name)
  if tried then
    redis.call('HSET', leases, name, '') -- Tells release 0.1.0 that the entry waits for a retry.
  else
    redis.call('HDEL', leases, name)
  end
end

local function failed(reason)
  failures, failure = failures + 1, reason
end

-- Release 0.1.0 cancels an entry by taking it out of `named`.
local function is_cancelled(name)
  local mark = redis.call('HGET', marks, name)
  return mark == 'c' or mark == 'l' or not (is_batch(name) or redis.call('ZSCORE', named, name))
end

local settle = {}

function settle.split(name)
  split_batch(name)
end

function settle.delivered(name, record)
  done[#done + 1], records[#records + 1] = name, record
  batched, failures, failure, delivered = batched + 1 - counted_size(name), 0, nil, true
end

function settle.skipped(name, record)
  done[#done + 1], records[#records + 1] = name, record
end

function settle.unsent(name, time, tried, reason)
  if reason ~= '' then
    failed(reason)
  end
  if redis.call('HGET', marks, name) == 'c' or (tried == '1' and is_cancelled(name)) then
    drop_cancelled(name, records)
    -- For the cancel that waits for it. What no cancel has collected in a minute is deleted.
    local old = redis.call('ZCOUNT', withdrawn, '-inf', now - 60000)
    if old > 0 then
      redis.call('ZREMRANGEBYRANK', withdrawn, 0, old - 1)
    end
    redis.call('ZADD', withdrawn, now, name)
  else
    requeue(name, time == '' and now or time, tried == '1')
  end
end

-- The stored occurrence is used, since setting the timer again may have given it new data.
function settle.retry(name, record, delay, reached)
  local one = occurrence_of(name)
  records[#records + 1] = record
  failed(record[5])
  if is_cancelled(name) then
    return drop_cancelled(name, records)
  elseif one then
    one.failures = tonumber(record[3])
    one.reached = reached ~= '' and reached or one.reached
    redis.call('HSET', entries, name, occurrence_bytes(one))
  end
  redis.call('HSET', marks, name, 'r' .. record[5])
  requeue(name, now + delay, true)
end

-- `stand_in` is the occurrence to keep if the stored one is damaged.
function settle.dead(name, record, event, stand_in, reached)
  local one = stand_in ~= '' and read_occurrence(stand_in, 1) or occurrence_of(name)
  one.reached = reached ~= '' and reached or one.reached
  if record[3] ~= '0' then
    one.failures = tonumber(record[3])
    failed(record[5])
  end
  if is_cancelled(name) then
    one.flags = with_flag(one.flags, OF_CANCELLED_TIMER)
  end
  write_letter(event, one, record[5])
  redis.call('ZADD', dead, now, event)
  redis.call('ZADD', letter_names, 0, one.name .. '/' .. event)
  done[#done + 1], records[#records + 1] = name, record
  batched = batched + 1 - counted_size(name)
end

-- For the status: when a delivery last succeeded, and what has failed since.
local function write_health()
  local since, earlier = unpack(redis.call('HMGET', meta, 'failing_since', 'failures'))
  if delivered then
    redis.call('HSET', meta, 'delivered_at', now)
    if since then
      redis.call('HDEL', meta, 'failing_since', 'failed_at', 'failures', 'failure')
    end
    since, earlier = nil, nil
  end
  if failure then
    redis.call('HSET', meta, 'failing_since', since or now, 'failed_at', now, 'failures',
      (earlier or 0) + failures, 'failure', failure)
  end
end

past_maxmemory(leases)
local settlements, names = cmsgpack.unpack(ARGV[1]), {}
for position, settlement in ipairs(settlements) do
  names[position] = settlement[2]
end
local tokens = read_all(leases, names)
for position, settlement in ipairs(settlements) do
  local kind, name, token = unpack(settlement)
  if (tokens[position] or redis.call('HGET', leases, name)) == token then
    settle[kind](name, unpack(settlement, 4))
    tokens = kind == 'split' and {} or tokens -- A split gives other entries new leases.
  elseif is_batch(name) then
    split[#split + 1] = position - 1
  elseif kind == 'delivered' and ARGV[4] ~= '1' then
    records[#records + 1] = settlement[4] -- The lease was lost, but the receiver has the event.
  end
end
dequeue(done)
add_batched(batched)
write_history(records, ARGV[2])
write_health()
if ARGV[3] ~= '0' and now + ARGV[3] > tonumber(redis.call('HGET', meta, 'rest_until') or 0) then
  redis.call('HSET', meta, 'rest_until', now + ARGV[3])
end
tidy_empty_queue()
return {earliest(queue) or false, queue_length(), split}
