-- Ignores a deciding key that comes too soon to be meant for what is on the screen: a double press,
-- a held key, or the rest of a word that was being typed.
local config = require("galley.config")
local task = require("galley.util.task")

local M = {}

local ready_at = 0
local typing_ends_at = 0
--- The window in which the user was typing, until their next key.
local typing_win ---@type integer?

---@return number milliseconds
local function now()
  return vim.uv.hrtime() / 1e6
end

--- Starts the delay. Call it whenever what a key would decide has changed.
function M.start()
  ready_at = now() + config.get().decision_delay
end

--- Call it when the focus leaves Insert mode for a window in which letters decide. If a letter
--- follows at once, the user is still typing, and it goes to the window that they left.
function M.expect_typing()
  typing_win = vim.api.nvim_get_current_win()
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

--- `j` and `k` are not text, since they are used to read.
---@param typed string
---@return boolean
local function is_text(typed)
  return typed:find("^[%a ]+$") ~= nil and not typed:find("[jk]") and vim.fn.mode() == "n"
end

--- If these letters go on with the user's typing, types them in the window that was left.
---@param typed string
---@return boolean has_resumed
function M.resume_typing(typed)
  local win = now() < typing_ends_at and typing_win
  typing_win = nil
  if not (win and vim.api.nvim_win_is_valid(win) and is_text(typed) and typed:find("^%a")) then
    return false
  end
  local go_back = vim.keycode(("<Cmd>call win_gotoid(%d)<CR>A"):format(win))
  vim.api.nvim_feedkeys(go_back .. typed, "in", false)
  return true
end

-- Text that is typed on prolongs the delay.
vim.on_key(function(key, typed)
  -- Keys that are fed here would land inside a mapping's own, so a mapping resumes by itself.
  if key == typed and M.resume_typing(typed) then
    -- An empty string makes Neovim discard the key.
    return ""
  elseif #typed == 1 and is_text(typed) and now() < math.max(ready_at, typing_ends_at) then
    M.start()
  end
end, vim.api.nvim_create_namespace("galley.decision_delay"))

return M
