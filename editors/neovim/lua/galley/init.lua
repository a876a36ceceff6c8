-- The public Lua API. Requiring it loads nothing else.
local M = {}

--- Optional: the same as setting `vim.g.galley`.
---@param options? galley.Options
function M.setup(options)
  vim.g.galley = options
end

--- Returns a short status text, or "" until there is a session.
---@return string
function M.statusline()
  if not package.loaded["galley.session.sessions"] then
    return ""
  end
  return require("galley.chat.status").line()
end

return M
