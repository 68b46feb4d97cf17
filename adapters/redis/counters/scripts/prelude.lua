-- Prepended to the scripts whose KEYS are a counter's keys.

-- In the order of CounterKey in layout.hpp.
local live, sealed, batch, once = unpack(KEYS, 1, 4)

-- The score of an idempotency key in `once` is: Unix second of use * fingerprints + fingerprint.
local fingerprints = 2 ^ 20

-- Deletes idempotency keys that are over ten minutes old, at most `added` + 2,000 of them.
local function forget_keys(added)
  local old = redis.call('ZCOUNT', once, '-inf', (now_ms() / 1000 - 601) * fingerprints)
  if old > 0 then
    redis.call('ZREMRANGEBYRANK', once, 0, math.min(old, added + 2000) - 1)
  end
end

-- For an answer that rests on reads alone. A master that has just become a replica still has
-- counts, members and idempotency keys that its successor lacks.
local function require_master()
  local probe = redis.pcall('HDEL', batch, '')
  if type(probe) == 'table' and probe.err:find('^READONLY') then
    error(probe)
  end
end

local function negated(step)
  if step == '0' then
    return step
  end
  return step:sub(1, 1) == '-' and step:sub(2) or '-' .. step
end

-- Adds the value of each key after the counter's own to its field, and deletes the key. ARGV[1] is
-- a packed list with two items for each key: its field, and 'decimal' or ''. Returns the string
-- keys that stay, because their values cannot be added.
local function move_keys()
  local stuck = {}
  if #KEYS == 4 then
    return stuck
  end
  past_maxmemory(batch)
  local fields = cmsgpack.unpack(ARGV[1])
  for i = 1, #KEYS - 4 do
    local key, field = KEYS[4 + i], fields[2 * i - 1]
    local value = redis.pcall('GETRANGE', key, 0, 64)
    if type(value) == 'table' then
      stuck[#stuck + 1] = not value.err:find('^WRONGTYPE') and key or nil
    elseif value ~= '' then
      local command = fields[2 * i] == 'decimal' and #value <= 64 and 'HINCRBYFLOAT' or 'HINCRBY'
      if type(redis.pcall(command, live, field, value)) == 'table' then
        stuck[#stuck + 1] = key
      elseif type(redis.pcall('DEL', key)) == 'table' then
        redis.call(command, live, field, negated(value)) -- Or the next scan would add it again.
        stuck[#stuck + 1] = key
      end
    end
  end
  return stuck
end

