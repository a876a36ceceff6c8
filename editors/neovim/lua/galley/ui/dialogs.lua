-- Messages and prompts. They use `vim.notify` and `vim.ui`, which the user may have replaced.
local notify = require("galley.util.notify")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@param message string
function M.info(message)
  notify(message)
end

---@param message string
function M.warn(message)
  notify(message, vim.log.levels.WARN)
end

--- Clears what a built-in prompt leaves behind, or the next message would need a hit-enter.
---@async
---@param start fun(done: fun(...))
---@return any
local function prompted(start)
  local answer = task.await(start)
  vim.cmd.redraw()
  vim.api.nvim_echo({}, false, {})
  return answer
end

--- Returns nil if the user cancels.
---@async
---@param prompt string
---@param default? string
---@return string?
function M.input(prompt, default)
  return prompted(function(done)
    vim.ui.input({ prompt = text.one_line(prompt), default = default }, done)
  end)
end

---@async
---@param prompt string
---@return boolean
function M.confirm(prompt)
  local answer = vim.trim(M.input(prompt .. " [y/N] ") or ""):lower()
  return answer == "y" or answer == "yes"
end

--- Returns nil if the user cancels.
---@async
---@generic T
---@param prompt string
---@param items T[]
---@param describe? fun(item: T): string
---@return T?
function M.select(prompt, items, describe)
  local function format_item(item)
    return text.one_line((describe or tostring)(item))
  end
  return prompted(function(done)
    vim.ui.select(items, { prompt = prompt, format_item = format_item }, done)
  end)
end

return M
