-- Tables, strings, closures, objects, coroutines and arithmetic. No result depends on the order of `pairs`.
local input = ...
local size, rounds = ({ 2000, 5000 })[input], ({ 10, 4 })[input]
math.randomseed(input * 7919)

local function mix(hash, value) return (hash * 1000003 + value) & 0xffffffffffff end

local function tables()
  local records, totals, hash = {}, {}, 0
  for i = 1, size do records[#records + 1] = { id = i, group = math.random(50), score = math.random(10000) } end
  -- The sort picks pivots by the clock when a partition is lopsided, so the order must be total.
  table.sort(records, function(a, b) return a.score < b.score or a.score == b.score and a.id < b.id end)
  for _, record in ipairs(records) do
    totals[record.group] = (totals[record.group] or 0) + record.score
    hash = mix(hash, record.id)
  end
  for group, total in pairs(totals) do hash = hash + group * total end
  local stack = {}
  for _, record in ipairs(records) do
    if record.id % 3 == 0 then table.remove(stack) else table.insert(stack, record) end
  end
  return mix(hash, #stack)
end

local function strings()
  local names, lines, counts, hash = { "alpha", "beta", "gamma", "delta", "omega" }, {}, {}, 0
  for i = 1, size do lines[i] = string.format("%s%d = %d;", names[math.random(5)], math.random(99), i) end
  local text = table.concat(lines, "\n")
  for key, value in text:gmatch("(%w+) = (%d+)") do
    local name = key:upper() .. ":" .. key:sub(1, 2)
    counts[name] = (counts[name] or 0) + tonumber(value)
  end
  for name, count in pairs(counts) do hash = hash + name:byte(-4) * count end
  local replaced, matches = text:gsub("%s+", " ")
  for i = 1, #replaced, 7 do hash = mix(hash, replaced:byte(i)) end
  return mix(hash, matches)
end

local function closures()
  local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
  local function counter(step)
    local count = 0
    return function()
      count = count + step
      return count
    end
  end
  local hash = fibonacci(input == 1 and 20 or 22)
  for i = 1, size do
    local advance = counter(i)
    for _ = 1, 5 do hash = mix(hash, advance()) end
  end
  for value in coroutine.wrap(function() for i = 1, size do coroutine.yield(i * i) end end) do
    hash = mix(hash, value)
  end
  return hash
end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return Vector.new(a.x + b.x, a.y + b.y) end
function Vector:scaled(factor) return Vector.new(self.x * factor, self.y * factor) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function objects()
  local position, velocity, travelled = Vector.new(1, 0), Vector.new(0, 0.9 + math.random() / 5), 0
  for _ = 1, size do
    velocity = velocity + position:scaled(-0.01)
    position = position + velocity:scaled(0.01)
    travelled = travelled + velocity:length()
  end
  return math.floor(travelled * 1000)
end

local function arithmetic()
  local limit, composite, hash, area = size * 10, {}, 0, 0.0
  for i = 1, limit do composite[i] = false end
  for i = 2, limit do
    if not composite[i] then
      hash = mix(hash, i)
      for j = i * i, limit, i do composite[j] = true end
    end
  end
  for i = 1, limit do
    local x = (i - 0.5) / limit
    area = area + 4 / (1 + x * x)
    hash = (hash ~ i // 3 + i % 7) & 0xffffffff
  end
  return mix(hash, math.floor(area))
end

for round = 1, rounds do print(round, tables(), strings(), closures(), objects(), arithmetic()) end
