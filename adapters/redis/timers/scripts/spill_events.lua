-- Adds to the stored events of some keys. Safe to repeat.
-- KEYS: a partition. ARGV: the owner's epoch; a random text; packed ids; packed events for each;
-- a journal record, which may be empty, and its score.
-- Returns 0 if the partition is fenced for another epoch, else 1.
local epoch, last = unpack(redis.call('HMGET', meta, 'epoch', 'spilled'))
if refuses(epoch, ARGV[1]) then
  return 0
elseif last == ARGV[2] then
  return 1
end
local ids, events = cmsgpack.unpack(ARGV[3]), cmsgpack.unpack(ARGV[4])
local earlier, fields = redis.call('HMGET', spill, unpack(ids)), {}
for i = 1, #ids do
  fields[2 * i - 1], fields[2 * i] = ids[i], earlier[i] and earlier[i] .. events[i] or events[i]
end
past_maxmemory(meta)
redis.call('HSET', meta, 'spilled', ARGV[2])
write_all('HSET', spill, fields)
if ARGV[5] ~= '' then
  redis.call('ZADD', journal, ARGV[6], ARGV[5])
end
return 1
