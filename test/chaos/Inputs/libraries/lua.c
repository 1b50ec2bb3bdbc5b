// A script with a coroutine, an open file and a table keyed by C functions, which calls MPI.
#include "steps.h"

#include <lauxlib.h>
#include <lualib.h>

static const char script[] =
    "local name, rank = ...\n"
    "local log, total = io.open(name, 'w'), 0\n"
    "local weights = {[mean] = 0.5, [math.sin] = 2, [math.cos] = 3}\n"
    "math.randomseed(rank)\n"
    "return coroutine.wrap(function()\n"
    "  while true do\n"
    "    local samples = {}\n"
    "    for i = 1, 12000 do samples[i] = {math.sin(math.random() + total)} end\n"
    "    total = weights[mean] * mean(total) + weights[math.sin] * samples[#samples][1]\n"
    "    log:write(string.format('%a\\n', total))\n"
    "    coroutine.yield(total)\n"
    "  end\n"
    "end)\n";

static int mean_for_script(lua_State *lua) {
    lua_pushnumber(lua, mean(luaL_checknumber(lua, 1)));
    return 1;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "mean", mean_for_script);
    MUST(luaL_loadstring(lua, script) == LUA_OK);
    lua_pushstring(lua, own_file("log"));
    lua_pushinteger(lua, own_rank());
    lua_call(lua, 2, 1);
    double total = 0;
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        lua_pushvalue(lua, -1);
        MUST(lua_pcall(lua, 0, 1, 0) == LUA_OK);
        total += lua_tonumber(lua, -1);
        lua_pop(lua, 1);
    }
    print_result(&total, sizeof total);
    lua_close(lua);
    return MPI_Finalize();
}
