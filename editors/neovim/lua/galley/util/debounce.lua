-- Runs work once its triggers have paused.
local schedule = require("galley.util.schedule")

---@param delay_ms integer
---@param work fun()
---@return fun()
return function(delay_ms, work)
  local timer = assert(vim.uv.new_timer(), "no timer")
  return function()
    timer:start(delay_ms, 0, schedule(work))
  end
end
