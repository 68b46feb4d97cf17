-- Adds groups of steps to the live hash. Each group is applied whole or not at all.
-- KEYS: a counter's keys.
-- ARGV: a packed list of groups. A group is an idempotency key or '', a fingerprint of the steps
-- (below 2^20), a list that alternates field and step, and 'public' or ''. A step is an integer, or
-- a list of a merge ('sum', 'max', 'min' or 'last') and a value.
-- Returns, for each group, '' or the reason why the group was refused.
local most_keys = 10000000
local public_keys_per_minute = 30000

-- Lua's numbers keep 15 digits, so a decimal is four of them, of nine digits each, with its sign on
-- each. The point lies between the second and the third. Returns nil for other text.
local limb = 1e9

local function decimal(text)
  local sign, whole, fraction = text:match('^(%-?)(%d+)%.?(%d*)$')
  if not whole or #whole > 24 or #fraction > 18 then
    return nil
  end
  local digits = ('0'):rep(24 - #whole) .. whole .. fraction .. ('0'):rep(18 - #fraction)
  local unit = sign == '-' and -1 or 1
  return {unit * digits:sub(1, 15), unit * digits:sub(16, 24), unit * digits:sub(25, 33),
    unit * digits:sub(34, 42)}
end

-- a + unit * b, with only the first limb signed.
local function combined(a, unit, b)
  local result, carry = {}, 0
  for i = 4, 2, -1 do
    local sum = a[i] + unit * b[i] + carry
    carry = math.floor(sum / limb)
    result[i] = sum - carry * limb
  end
  result[1] = a[1] + unit * b[1] + carry
  return result
end

local function decimal_text(number)
  if number[1] < 0 then
    return '-' .. decimal_text(combined({0, 0, 0, 0}, -1, number))
  end
  local text = ('%.0f%09d.%09d%09d'):format(math.abs(number[1]), number[2], number[3], number[4])
  return (text:gsub('^0+(%d)', '%1'):gsub('0+$', ''):gsub('%.$', ''))
end

-- A decimal, or a time as a decimal of Unix seconds.
local function comparable(text)
  local year, month, day, hour, minute, second, fraction, zone =
    text:match('^(%d+)-(%d%d)-(%d%d)[Tt ](%d%d):(%d%d):(%d%d)(%.?%d*)(.*)$')
  if not year then
    return decimal(text)
  end
  local sign, hours, minutes = zone:match('^([+-])(%d%d):(%d%d)$')
  if sign then
    minute = minute - (sign .. '1') * (hours * 60 + minutes)
  end
  -- The year starts in March, so that a leap day is its last.
  year, month = year - (month < '03' and 1 or 0), (month + 9) % 12
  local days = year * 365 + math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400) +
    math.floor((153 * month + 2) / 5) + day - 719469
  return decimal(('%.0f'):format(days * 86400 + hour * 3600 + minute * 60 + second) .. fraction)
end

-- The field's new value, or nil if its old one cannot be added to.
local function merged(old, merge, value)
  if not old or merge == 'last' then
    return value
  elseif merge == 'sum' then
    old = decimal(old)
    return old and decimal_text(combined(old, 1, decimal(value)))
  end
  local a, b = comparable(old), comparable(value)
  if not a or not b then
    return value
  end
  return (combined(a, -1, b)[1] < 0) == (merge == 'max') and value or old
end

-- Returns a table for an error. Notes in `olds[i]` what the field held.
local function merge_step(steps, i, olds)
  local old = redis.pcall('HMGET', live, steps[i])
  if old.err then
    return old
  end
  olds[i] = old[1]
  local value = merged(old[1], unpack(steps[i + 1]))
  return value and redis.pcall('HSET', live, steps[i], value)
    or {err = 'ERR hash value is not a decimal number'}
end

local function undo(steps, i, olds)
  if olds[i] then
    redis.call('HSET', live, steps[i], olds[i])
  elseif olds[i] == false then
    redis.call('HDEL', live, steps[i])
  else
    redis.call('HINCRBY', live, steps[i], negated(steps[i + 1]))
  end
end

local function add(steps)
  local olds = {}
  for i = 1, #steps, 2 do
    local result = type(steps[i + 1]) == 'table' and merge_step(steps, i, olds)
      or redis.pcall('HINCRBY', live, steps[i], steps[i + 1])
    if type(result) == 'table' then
      if result.err:find('^READONLY') then
        error(result) -- Nothing is written, and the client must look for the master.
      end
      for done = i - 2, 1, -2 do
        undo(steps, done, olds)
      end
      return result.err
    end
  end
  return ''
end

local second, keys_seen = nil, 0

local public_keys -- How many have been kept in this minute.

local function has_room_for_public_key()
  if not public_keys then
    local minute, count = unpack(redis.call('HMGET', batch, 'public_minute', 'public_keys'))
    public_keys = tonumber(minute) == math.floor(second / 60) and tonumber(count) or 0
  end
  return public_keys < public_keys_per_minute
end

local function add_once(key, fingerprint, steps, is_public)
  keys_seen = keys_seen + 1
  local score = redis.call('ZSCORE', once, key)
  if score then
    require_master()
    return score % fingerprints == fingerprint and ''
      or 'USED the Idempotency-Key was used for other steps'
  elseif redis.call('ZCARD', once) >= most_keys then
    return 'BUSY too many Idempotency-Keys in ten minutes'
  end
  second = second or math.floor(now_ms() / 1000)
  if is_public and not has_room_for_public_key() then
    return 'BUSY too many Idempotency-Keys without the token in this minute'
  end
  local refusal = add(steps)
  if refusal == '' then
    redis.call('ZADD', once, second * fingerprints + fingerprint, key)
    if is_public then
      public_keys = public_keys + 1
      redis.call('HSET', batch, 'public_minute', math.floor(second / 60), 'public_keys',
        public_keys)
    end
  end
  return refusal
end

local results = {}
for i, group in ipairs(cmsgpack.unpack(ARGV[1])) do
  results[i] = group[1] == '' and add(group[3])
    or add_once(group[1], tonumber(group[2]), group[3], group[4] == 'public')
end
if keys_seen > 0 then
  forget_keys(keys_seen)
end
return results
