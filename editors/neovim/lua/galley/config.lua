-- Reads the plugin's options from `vim.g.galley`, and locates the server's settings file.
local task = require("galley.util.task")

local M = {}

---@class galley.Options
---@field program? string The galley program
---@field width? integer The chat's width, in columns
---@field layout? "auto"|"diff"|"inline" How a change is shown
---@field notifications? boolean Whether to notify a user who is elsewhere
---@field signs? boolean Whether waiting hunks show in the user's buffers
---@field decision_delay? integer In milliseconds, from showing a thing until a key can decide it

local DEFAULTS = {
  program = "galley",
  width = 64,
  layout = "auto",
  notifications = true,
  signs = true,
  decision_delay = 500,
}
local LAYOUTS = { "auto", "diff", "inline" }

---@param name string
---@param value any
local function check(name, value)
  if DEFAULTS[name] == nil then
    task.fail("vim.g.galley has no option %s. See :help galley-options.", name)
  elseif type(value) ~= type(DEFAULTS[name]) then
    task.fail("vim.g.galley.%s must be a %s.", name, type(DEFAULTS[name]))
  elseif name == "layout" and not vim.list_contains(LAYOUTS, value) then
    task.fail("vim.g.galley.layout must be auto, diff or inline.")
  elseif name == "width" and (value < 20 or value % 1 ~= 0) then
    task.fail("vim.g.galley.width must be a whole number, from 20.")
  elseif name == "decision_delay" and value < 0 then
    task.fail("vim.g.galley.decision_delay must not be negative.")
  end
end

--- Every option has a value in the result.
---@return table<string, any>
function M.get()
  local options = vim.g.galley or {}
  if type(options) ~= "table" then
    task.fail("vim.g.galley must be a table.")
  end
  for name, value in pairs(options) do
    check(name, value)
  end
  return vim.tbl_extend("force", DEFAULTS, options)
end

---@return string
function M.settings_path()
  local folder = vim.env.XDG_CONFIG_HOME or ""
  return vim.fs.normalize((folder ~= "" and folder or "~/.config") .. "/galley/config.toml")
end

return M
