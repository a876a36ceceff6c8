-- Ignores a deciding key that comes too soon to be meant for what is on the screen: a double press,
-- a held key, or the rest of a word that was being typed.
local config = require("galley.config")
local task = require("galley.util.task")

local M = {}

local ready_at = 0
local typing_ends_at = 0

---@return number milliseconds
local function now()
  return vim.uv.hrtime() / 1e6
end

--- Starts the delay. Call it whenever what a key would decide has changed.
function M.start()
  ready_at = now() + config.get().decision_delay
end

--- Call it when the focus leaves Insert mode for a window in which letters decide. If letters
--- follow at once, they start the delay.
function M.expect_typing()
  typing_ends_at = now() + config.get().decision_delay
end

--- Fails during the delay. Either way the delay starts anew, so that a held key decides only once.
function M.require_elapsed()
  local is_early = now() < ready_at
  M.start()
  if is_early then
    task.fail("That key came too soon to count. Press it again.")
  end
end

-- Text that is typed on prolongs the delay. `j` and `k` do not, since they are used to read.
vim.on_key(function(_, typed)
  local is_text = typed:find("^[%a ]$") and not typed:find("[jk]")
  if is_text and now() < math.max(ready_at, typing_ends_at) and vim.fn.mode() == "n" then
    M.start()
  end
end, vim.api.nvim_create_namespace("galley.decision_delay"))

return M
