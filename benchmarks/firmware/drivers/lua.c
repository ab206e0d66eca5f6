// Lua with the libraries that need no operating system.
#include "board.h"
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local primes, sieve = {}, {}\n"
    "for n = 2, 500 do\n"
    "  if not sieve[n] then primes[#primes + 1] = n; for m = n * n, 500, n do sieve[m] = true end end\n"
    "end\n"
    "table.sort(primes, function(a, b) return a % 10 * 1000 + a < b % 10 * 1000 + b end)\n"
    "print(#primes, table.concat(primes, ',', 1, 12), table.unpack(table.move(primes, 3, 5, 1, {})))\n"
    "local V = {}; V.__index = V\n"
    "V.__add = function(a, b) return setmetatable({x = a.x + b.x}, V) end\n"
    "V.__tostring = function(v) return ('<%5.2f %q %x>'):format(v.x, 'a\\nb', 255) end\n"
    "print(setmetatable({x = 1.5}, V) + {x = math.pi}, 7 // 2, -7 % 3, 2 ^ 0.5, 1 << 40 | 5, math.log(10, 3))\n"
    "local squares = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i * i) end end)\n"
    "print(squares(), squares(), squares(), pcall(error, 'no'), select(2, pcall(function() return V.a.b end)))\n"
    "print(('key=12, other=(a(b))'):gsub('(%w+)=(%d+)', '%2:%1'), ('f(a(b))c'):match('%b()'), ('ab'):rep(3, '-'))\n"
    "print(string.unpack('<i2z>d', string.pack('<i2z>d', -2, 'text', 0.25)), utf8.len(utf8.char(228, 8364)))\n"
    "print(load(string.dump(load('local a = ... return a * 2')))(21), select(2, load('x = = 1')))\n"
    "for _, mode in ipairs{'generational', 'incremental'} do\n"
    "  collectgarbage(mode)\n"
    "  local weak = setmetatable({}, {__mode = 'v'})\n"
    "  for i = 1, 3000 do weak[i] = {tostring(i)} end\n"
    "  collectgarbage(); print(mode, next(weak))\n"
    "end\n"
    "do local c <close> = setmetatable({}, {__close = function() print('closed') end}); goto done end ::done::\n";

int main(void) {
    static const luaL_Reg libraries[] = {{"_G", luaopen_base},        {"coroutine", luaopen_coroutine},
                                         {"table", luaopen_table},    {"string", luaopen_string},
                                         {"math", luaopen_math},      {"utf8", luaopen_utf8}};
    lua_State *state = luaL_newstate();
    for (size_t i = 0; i < COUNT(libraries); i++) luaL_requiref(state, libraries[i].name, libraries[i].func, 1);
    int failed = luaL_dostring(state, script);
    if (failed) say(lua_tostring(state, -1));
    lua_close(state);
    return failed;
}
