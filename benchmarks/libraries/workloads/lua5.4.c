/* Embed the interpreter and run workload.lua, which gets the input's number. */
#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"
#include "support.h"

int main(int argc, char **argv) {
    int input = choose_input(argc, argv);
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    if (luaL_loadfile(lua, "workload.lua")) require(0, lua_tostring(lua, -1));
    lua_pushinteger(lua, input + 1);
    if (lua_pcall(lua, 1, 0, 0)) require(0, lua_tostring(lua, -1));
    lua_close(lua);
    return 0;
}
