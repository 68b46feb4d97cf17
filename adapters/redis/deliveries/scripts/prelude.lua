-- Follows the timers' prelude in the scripts that work on queue entries and dead letters.

-- As HistoryRecord::Outcome numbers it.
local CANCELLED = 4
-- The flags of an occurrence record.
local HAS_YEARS, REVIVED, OF_CANCELLED_TIMER, HAS_ACTION, HAS_ZONE, HAS_REACHED =
  1, 2, 4, 8, 16, 32

-- Whether the rule is paused, and these fields of `meta`. A named action has a `meta` of its own,
-- and its keys end with the rule's.
local function read_meta(...)
  local fields = redis.call('HMGET', meta, 'paused', ...)
  if KEYS[18] then
    fields[1] = redis.call('HGET', KEYS[18], 'paused')
  end
  return unpack(fields)
end

local function has_flag(flags, flag)
  return flags % (2 * flag) >= flag
end

local function with_flag(flags, flag)
  return has_flag(flags, flag) and flags or flags + flag
end

-- Reads a LEB128 at `at`, and returns it with the position after it. Ten bytes are a negative one.
local function read_number(bytes, at)
  local number, inverse, scale, start = 0, 0, 1, at
  repeat
    local byte = bytes:byte(at)
    if at - start == 9 then
      return -inverse - 1, at + 1
    end
    number, inverse = number + byte % 128 * scale, inverse + (127 - byte % 128) * scale
    scale, at = scale * 128, at + 1
  until byte < 128
  return number, at
end

local function number_bytes(number)
  return number < 128 and string.char(number)
    or string.char(number % 128 + 128) .. number_bytes(math.floor(number / 128))
end

local function read_string(bytes, at)
  local size, start = read_number(bytes, at)
  assert(start + size <= #bytes + 1)
  return bytes:sub(start, start + size - 1), start + size
end

-- Reads the occurrence record at `at`, and returns it with the position after it. Its `head`,
-- `value` and `tail` are the bytes before, of and after the value, failures and flags. The
-- tail does not include `reached`, which comes last.
local function read_occurrence(bytes, at)
  local one, start, size = {action = ''}, at, nil
  one.id, at = read_string(bytes, at)
  one.due, at = read_number(bytes, at)
  one.head, start = bytes:sub(start, at - 1), at
  size, at = read_number(bytes, at + 1)
  one.value = bytes:sub(start, at + size - 1)
  one.failures, at = read_number(bytes, at + size)
  one.flags, at = read_number(bytes, at)
  start = at
  if has_flag(one.flags, HAS_YEARS) then
    at = select(2, read_number(bytes, at))
  end
  if has_flag(one.flags, HAS_ACTION) then
    one.action, at = read_string(bytes, at)
  end
  if has_flag(one.flags, HAS_ZONE) then
    at = select(2, read_string(bytes, at))
  end
  one.tail = bytes:sub(start, at - 1)
  if has_flag(one.flags, HAS_REACHED) then
    one.reached, at = read_string(bytes, at)
  end
  one.name = #one.id .. ':' .. one.id .. string.format(':%d', one.due) ..
    (one.action == '' and '' or ':' .. one.action)
  return one, at
end

local function occurrence_bytes(one)
  local flags, tail = one.flags, one.tail
  if one.reached then
    flags, tail = with_flag(flags, HAS_REACHED), tail .. number_bytes(#one.reached) .. one.reached
  end
  return one.head .. one.value .. number_bytes(one.failures) .. number_bytes(flags) .. tail
end

-- The occurrence of an entry that is no batch, or nil if its record is damaged.
local function occurrence_of(name)
  local whole, one = pcall(read_occurrence, redis.call('HGET', entries, name), 1)
  return whole and one or nil
end

-- A dead letter's occurrence and reason, or nil if the letter is missing or damaged.
local function read_letter(event)
  local whole, one, reason = pcall(function(letter)
    local text, at = read_string(letter, 1)
    return read_occurrence(letter, at), text
  end, redis.call('HGET', letters, event))
  return whole and one or nil, reason
end

local function write_letter(event, one, reason)
  redis.call('HSET', letters, event, number_bytes(#reason) .. reason .. occurrence_bytes(one))
end

local function is_batch(name)
  return not name:find(':', 1, true)
end

-- How many occurrences an entry counts for in `queue_length`.
local function counted_size(name)
  return tonumber(name:match('^b(%d+)%-')) or 1
end

-- The token of the entry's lease, or nil if it has none that still runs.
local function lease_of(name, now)
  local token = redis.call('HGET', leases, name)
  if token and token ~= '' and (tonumber(redis.call('ZSCORE', queue, name)) or 0) > now then
    return token
  end
end

-- The time by which the holder of a lease starts to send. A token of release 0.1.0 has none.
local function start_limit(token)
  return tonumber(token:match('^(%d+):'))
end

-- An engine of release 0.1.0 does not notice that its entry has been split or marked.
local function held_by_old_engine(name, now)
  local token = lease_of(name, now)
  return token ~= nil and not start_limit(token)
end

local function dequeue(names)
  for _, key in ipairs({queue, named}) do
    write_all('ZREM', key, names)
  end
  for _, key in ipairs({entries, leases, redis.call('EXISTS', marks) == 1 and marks or nil}) do
    write_all('HDEL', key, names)
  end
end

-- Ends an entry that was cancelled unsent, and adds that to `records`. Setting the timer again may
-- then fire the occurrence.
local function drop_cancelled(name, records)
  local one = occurrence_of(name)
  if one then
    records[#records + 1] = {one.id, one.due, 0, CANCELLED, '', '', one.action}
  end
  if one and one.action ~= '' then
    redis.call('ZADD', spent, now_ms(), name) -- The occurrence's other actions may have been sent.
  else
    redis.call('ZREM', spent, name)
  end
  dequeue({name})
end

-- Replaces a batch with an entry for each of its occurrences, under the same lease if it has one.
-- Returns false for a batch that is damaged.
local function split_batch(name)
  local content, time = redis.call('HGET', entries, name) or '', redis.call('ZSCORE', queue, name)
  local token = redis.call('HGET', leases, name)
  local contents, times, names, tokens, at = {}, {}, {}, {}, 1
  local whole = pcall(function()
    while time and at <= #content do
      local start, count, one = at, #times, nil
      one, at = read_occurrence(content, at)
      contents[count + 1], contents[count + 2] = one.name, content:sub(start, at - 1)
      times[count + 1], times[count + 2] = time, one.name
      names[count + 1], names[count + 2] = '0', one.name
      tokens[count + 1], tokens[count + 2] = one.name, token
    end
  end)
  if whole then
    dequeue({name})
    add_batched(time and 1 - counted_size(name) or 0)
    write_all('HSET', entries, contents)
    write_all('ZADD', queue, times)
    write_all('ZADD', named, names)
    write_all('HSET', leases, token and tokens or {})
  end
  return whole
end

-- Engines of release 0.1.0 do not clear what they do not know of. An empty queue has none of it.
local function tidy_empty_queue()
  if redis.call('EXISTS', queue) == 0 then
    redis.call('UNLINK', marks, named)
    redis.call('HDEL', meta, 'batched')
  end
end

