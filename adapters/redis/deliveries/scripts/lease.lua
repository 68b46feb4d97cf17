-- Leases the queue entries that are ready, oldest first, by hiding them until the lease ends.
-- KEYS: a partition. ARGV: a random text; the lease in ms; the ms within which sending must start;
-- how many occurrences at most; 1 if the caller takes batches; the most history records; 1 to
-- take the newest instead.
-- Returns the time, when the next entry is ready, the token, and the entries' names and contents in
-- turn. Returns the time alone if the rule is paused or its destination rests.
local now = now_ms()
local paused, rest_until = read_meta('rest_until')
if paused or (tonumber(rest_until) or 0) > now then
  return {now}
end
local token = string.format('%d:', now + ARGV[3]) .. ARGV[1]
local hidden_until = string.format('%d', now + ARGV[2])
local room, bytes, marked = tonumber(ARGV[4]), 0, redis.call('EXISTS', marks) == 1
local taken, scores, tokens, records = {}, {}, {}, {}
past_maxmemory(leases)
local ready = ARGV[7] == '1'
  and redis.call('ZRANGE', queue, now, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, room)
  or redis.call('ZRANGE', queue, '-inf', now, 'BYSCORE', 'LIMIT', 0, room)
-- Reads ahead as many entries as the reply has room for, going by the largest so far.
local contents, largest = {}, ARGV[5] == '1' and reply_budget or 1
local function content_of(i)
  if not contents[i] then
    local more = i == 1 and 0 or math.min(math.floor((reply_budget - bytes) / largest), 23)
    local last = math.min(i + more, #ready)
    for j, found in ipairs(redis.call('HMGET', entries, unpack(ready, i, last))) do
      contents[i + j - 1] = found or ''
      largest = math.max(largest, #(found or ''))
    end
  end
  return contents[i]
end

for i, name in ipairs(ready) do
  if ARGV[5] ~= '1' and is_batch(name) and split_batch(name) then
    break
  elseif marked and redis.call('HGET', marks, name) == 'c' then
    drop_cancelled(name, records)
  else
    local entry, count = content_of(i), #taken
    taken[count + 1], taken[count + 2] = name, entry
    scores[count + 1], scores[count + 2] = hidden_until, name
    tokens[count + 1], tokens[count + 2] = name, token
    bytes, room = bytes + #entry, room - counted_size(name)
    if bytes > reply_budget or room <= 0 then
      break
    end
  end
end
write_all('ZADD', queue, scores)
if #tokens > 32 then
  -- One long value makes it a hash table, where a listpack is searched from its start for each
  -- field. The next `past_maxmemory` deletes that value.
  redis.call('HSET', leases, '', string.rep(' ', 100))
end
write_all('HSET', leases, tokens)
write_history(records, ARGV[6])
return {now, earliest(queue) or false, token, taken}
