-- Stands before the scripts whose KEYS are one partition of a rule. docs/storage.md describes them.

-- In the order of PartitionKey in layout.hpp.
local meta, due, timers, states, queue, entries, leases, dead, letters, named, spent, marks,
  letter_names, history, withdrawn, spill, journal = unpack(KEYS)

-- The lowest score in a sorted set, or nil.
local function earliest(key)
  return redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
end

-- Whether a partition whose last fence is `fence` refuses an owner of this epoch. A later epoch is
-- refused too: a failover has lost its fence, so another owner may be at work.
local function refuses(fence, epoch)
  return fence and fence ~= epoch
end

-- HMGET, for a list of any length.
local function read_all(key, fields)
  local at_once = math.min(#fields, 4000)
  local values = at_once > 0 and redis.call('HMGET', key, unpack(fields, 1, at_once)) or {}
  for i = at_once + 1, #fields do
    values[i] = redis.call('HGET', key, fields[i])
  end
  return values
end

-- How many deliveries wait. `batched` counts those beyond the first of each batch.
local function queue_length()
  local length = redis.call('ZCARD', queue)
  return length > 0 and length + (redis.call('HGET', meta, 'batched') or 0) or 0
end

local function add_batched(count)
  if count ~= 0 then
    local batched = (redis.call('HGET', meta, 'batched') or 0) + count
    redis.call('HSET', meta, 'batched', math.max(batched, 0))
  end
end

-- The field of `history` that has the number of the latest record for this id, or for another id
-- that shares the field.
local function history_head(id)
  return string.format('h%d', tonumber(redis.sha1hex(id):sub(1, 3), 16) % 1024)
end

-- Adds records to the history, unless `most` is 0. Each is {id, due time, attempt, outcome, reason,
-- recipient, action}. The partition keeps `most` at most; the Housekeeper trims the whole rule.
local function write_history(records, most)
  most = tonumber(most)
  if most == 0 or #records == 0 then
    return
  end
  local first, next, time = unpack(redis.call('HMGET', history, 'first', 'next', 'time'))
  first, next = tonumber(first) or 1, tonumber(next) or 1
  time = math.max(tonumber(time) or 0, now_ms())
  local names, heads, writes, old = {}, {}, {}, {}
  for i, record in ipairs(records) do
    names[i] = history_head(record[1])
  end
  local stored = read_all(history, names)
  for i, record in ipairs(records) do
    local id, recipient, head = record[1], record[6] or '', names[i]
    local previous = heads[head] or tonumber(stored[i]) or 0
    writes[#writes + 1] = string.format('%d', next)
    writes[#writes + 1] = cmsgpack.pack(time, next - previous, id, time - record[2],
      tonumber(record[3]), tonumber(record[4]), record[5], recipient == id or recipient,
      record[7] or '')
    heads[head], next = next, next + 1
  end
  for head, number in pairs(heads) do
    writes[#writes + 1] = head
    writes[#writes + 1] = string.format('%d', number)
  end
  while next - first > most and #old < 2 * #records do
    old[#old + 1], first = string.format('%d', first), first + 1
  end
  write_all('HSET', history, writes)
  write_all('HDEL', history, old)
  redis.call('HSET', history, 'first', first, 'next', next, 'time', time)
end

