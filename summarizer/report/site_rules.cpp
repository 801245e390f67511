#include <fmt/format.h>
#include <lua.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "jobsum/core/error.hpp"
#include "jobsum/core/text.hpp"
#include "judges.hpp"
#include "units.hpp"

namespace jobsum::report {
namespace {

constexpr int kMostSteps = 1'000'000;
constexpr std::size_t kMostBytes = 16U << 20U;
constexpr std::size_t kLongestText = 1000;

/// A Lua state that can reach no file or process. The site's code runs only inside `call`.
class Interpreter {
 public:
  Interpreter() : owner_(lua_newstate(allocate, this), lua_close), lua_(owner_.get()) {
    if (lua_ == nullptr) throw std::bad_alloc();
    for (const luaL_Reg& library : {luaL_Reg{"_G", luaopen_base}, luaL_Reg{"string", luaopen_string},
                                    luaL_Reg{"table", luaopen_table}, luaL_Reg{"math", luaopen_math}}) {
      luaL_requiref(lua_, library.name, library.func, 1);
    }
    // pcall could catch the step limit's error, and a finalizer runs without the limit.
    for (const char* name : {"dofile", "loadfile", "load", "print", "warn", "collectgarbage", "pcall",
                             "xpcall", "setmetatable"}) {
      lua_pushnil(lua_);
      lua_setglobal(lua_, name);
    }
    lua_settop(lua_, 0);
    lua_newtable(lua_);
    lua_pushvalue(lua_, kRules);
    lua_setglobal(lua_, "rules");
  }
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() = default;

  /// Returns the rules' names, sorted. Throws Error.
  std::vector<std::string> load(const std::filesystem::path& file) {
    if (luaL_loadfilex(lua_, file.c_str(), "t") != LUA_OK) throw Error(text_at(-1));
    call(0);
    lua_settop(lua_, kRules);
    std::vector<std::string> names;
    for (lua_pushnil(lua_); lua_next(lua_, kRules) != 0; lua_pop(lua_, 1)) {
      if (lua_type(lua_, -2) == LUA_TSTRING) names.emplace_back(lua_tostring(lua_, -2));
    }
    if (names.empty())
      throw Error("it has no rule", Hint{"write each as `function rules.NAME(job) ... end`"});
    std::ranges::sort(names);
    return names;
  }

  /// Throws Error.
  std::optional<Finding> apply(const std::string& name, const Evidence& evidence) {
    lua_settop(lua_, kRules);
    lua_getfield(lua_, kRules, name.c_str());
    push_job(evidence);
    call(1);
    if (lua_gettop(lua_) == kRules || lua_toboolean(lua_, kRules + 1) == 0) return std::nullopt;
    const Hint hint{R"(return a text, and then any options such as "--mem=4G")"};
    if (lua_type(lua_, kRules + 1) != LUA_TSTRING) throw Error("its result is not text", hint);
    Finding finding{name, Tone::warning, text_at(kRules + 1)};
    for (int index = kRules + 2; index <= lua_gettop(lua_); ++index) {
      finding.options.push_back(text_at(index));
      if (!finding.options.back().starts_with("--"))
        throw Error("it returned something that is no option", hint);
    }
    return finding;
  }

 private:
  /// Where the table of rules stays on the stack.
  static constexpr int kRules = 1;

  static void* allocate(void* self, void* block, std::size_t old_size, std::size_t size) {
    Interpreter& interpreter = *static_cast<Interpreter*>(self);
    const std::size_t others = interpreter.bytes_ - (block == nullptr ? 0 : old_size);
    if (size == 0) {
      std::free(block);
      interpreter.bytes_ = others;
      return nullptr;
    }
    // Outside a call Lua would answer a refusal by ending the process.
    if (interpreter.in_call_ && others + size > std::max(kMostBytes, interpreter.bytes_)) return nullptr;
    void* const moved = std::realloc(block, size);
    if (moved != nullptr) interpreter.bytes_ = others + size;
    return moved;
  }

  void call(int arguments) {
    const auto stop = [](lua_State* lua, lua_Debug*) {
      luaL_error(lua, "it took over %d steps", kMostSteps);
    };
    lua_sethook(lua_, stop, LUA_MASKCOUNT, kMostSteps);
    in_call_ = true;
    const int status = lua_pcall(lua_, arguments, LUA_MULTRET, 0);
    in_call_ = false;
    if (status != LUA_OK) throw Error(text_at(-1));
  }

  [[nodiscard]] std::string text_at(int index) const {
    const char* text = lua_tostring(lua_, index);
    return excerpt(text != nullptr ? text : luaL_typename(lua_, index), kLongestText);
  }

  void set_text(const char* key, std::string_view text) {
    lua_pushlstring(lua_, text.data(), text.size());
    lua_setfield(lua_, -2, key);
  }

  void set_flag(const char* key, bool flag) {
    lua_pushboolean(lua_, static_cast<int>(flag));
    lua_setfield(lua_, -2, key);
  }

  /// Whole numbers become integers, which Lua prints without ".0".
  void set(const char* key, Figure figure) {
    if (!figure) return;
    if (*figure == std::floor(*figure) && *figure < 0x1p53) {
      lua_pushinteger(lua_, static_cast<lua_Integer>(*figure));
    } else {
      lua_pushnumber(lua_, *figure);
    }
    lua_setfield(lua_, -2, key);
  }

  /// A new table for each rule, so that none sees another's changes.
  void push_job(const Evidence& evidence) {
    const Run& run = evidence.run;
    const Efficiency& efficiency = evidence.efficiency;
    const Totals& totals = efficiency.totals;
    lua_newtable(lua_);
    set_text("id", to_string(run.public_id));
    set_text("name", run.name);
    set_text("user", run.user);
    set_text("account", run.account);
    set_text("cluster", run.cluster);
    set_text("partition", run.partition);
    set_text("qos", run.qos);
    set_text("state", to_string(run.state));
    set_text("gpu_model", totals.gpu_model);
    set_flag("interactive", evidence.interactive());
    set_flag("shares_gpus", efficiency.shares_gpus);
    set("nodes", static_cast<double>(run.nodes.size()));
    set("cpus", run.allocation.cpus ? run.allocation.cpus : totals.cpus);
    set("gpus", efficiency.gpus);
    set("seconds", efficiency.seconds);
    if (run.time_limit) set("time_limit_seconds", to_seconds(*run.time_limit));
    set("cpu_percent", efficiency.cpu_percent);
    set("memory_gb", divided(totals.total_memory_bytes, kGigabyte));
    set("used_memory_gb", divided(totals.used_memory_bytes, kGigabyte));
    set("gpu_percent", efficiency.gpu_percent);
    set("gpu_memory_gb", divided(totals.gpu_total_memory_bytes, kGigabyte));
    set("used_gpu_memory_gb", divided(totals.gpu_used_memory_bytes, kGigabyte));
    set("gpu_idle_at_end_seconds", totals.gpu_idle_at_end_seconds);
  }

  std::size_t bytes_ = 0;
  bool in_call_ = false;
  std::unique_ptr<lua_State, void (*)(lua_State*)> owner_;
  lua_State* lua_;
};

}  // namespace

void apply_site_rules(const Evidence& evidence, Advice& advice) {
  const std::filesystem::path& file = evidence.settings.rules_file;
  Interpreter interpreter;
  std::vector<std::string> names;
  try {
    names = interpreter.load(file);
  } catch (const Error& error) {
    advice.broken_rules.push_back(
        fmt::format("the rules in {} were skipped: {}", file.string(), error.what()));
  }
  for (const std::string& name : names) {
    try {
      if (auto finding = interpreter.apply(name, evidence)) advice.findings.push_back(std::move(*finding));
    } catch (const Error& error) {
      advice.broken_rules.push_back(
          fmt::format("the rule {} in {} was skipped: {}", name, file.string(), error.what()));
    }
  }
}

}  // namespace jobsum::report
