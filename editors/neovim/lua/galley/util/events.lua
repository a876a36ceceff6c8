-- User autocommands. The plugin's own views listen to the same ones as the user's code.
local M = {}

---@alias galley.Event
---| "Session"
---| "Status"
---| "Changes"
---| "Seen"
---| "TurnStart"
---| "TurnEnd"
---| "Question"
---| "Landed"
---| "Port"

M.group = vim.api.nvim_create_augroup("galley", {})

---@param event galley.Event
---@param data? table
function M.emit(event, data)
  vim.api.nvim_exec_autocmds("User", { pattern = "Galley" .. event, data = data, modeline = false })
end

---@param event galley.Event
---@param listener fun()
function M.on(event, listener)
  M.autocmd("User", { pattern = "Galley" .. event }, listener)
end

---@param event string|string[]
---@param options vim.api.keyset.create_autocmd
---@param listener fun(args: vim.api.keyset.create_autocmd.callback_args)
function M.autocmd(event, options, listener)
  options.group = M.group
  -- A callback that returned true would delete its autocommand.
  options.callback = function(args)
    listener(args)
  end
  vim.api.nvim_create_autocmd(event, options)
end

return M
