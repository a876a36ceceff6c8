-- The commands for a guest, which is another coding agent that Galley runs in the draft.
local chat = require("galley.chat")
local dialogs = require("galley.ui.dialogs")
local pickers = require("galley.commands.pickers")
local server = require("galley.server.server")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")

local M = {}

local OPTION_PREFIX = "agent."

---@param session? galley.Session
---@return acp.SessionConfigOption.select[]
local function options_of(session)
  return vim.tbl_filter(function(option)
    return vim.startswith(option.id, OPTION_PREFIX)
  end, session and session.options or {})
end

---@param session galley.Session
---@return string
local function name_of_guest(session)
  return session:option("model").currentValue:match("^agent:([^:]+)")
    or task.fail("This session uses Galley's own agent. :Galley model picks another.")
end

---@async
---@param session galley.Session
---@return acp.SessionConfigOption.select?
local function pick_option(session)
  return dialogs.select("The agent's options", options_of(session), function(option)
    return ("%-10s  %s"):format(option.name, option.currentValue)
  end)
end

---@async
---@param words string An option and its value, or only the option, or nothing
function M.set_option(words)
  local session = sessions.get()
  name_of_guest(session)
  if #options_of(session) == 0 then
    -- A guest tells its options once it runs. This command starts it, or says why it cannot.
    chat.open()
    session:prompt("/agent")
  end
  if #options_of(session) == 0 then
    return
  end
  local id, value = words:match("^(%S*)%s*(.*)")
  local option = id == "" and pick_option(session) or session:option(OPTION_PREFIX .. id)
  if option then
    pickers.set(session, option.id, value ~= "" and value or pickers.pick_value(option))
  elseif id ~= "" then
    task.fail("The agent has no option %s.", id)
  end
end

---@param earlier string
---@return string[]
function M.complete_option(_, earlier)
  local words = {}
  for _, option in ipairs(options_of(sessions.current)) do
    local id = option.id:sub(#OPTION_PREFIX + 1)
    if earlier == "" then
      table.insert(words, id)
    end
    for _, choice in ipairs(earlier == id and option.options or {}) do
      table.insert(words, choice.value)
    end
  end
  return words
end

--- Opens the guest's own terminal interface, in which it runs its login.
---@async
function M.log_in()
  local session = sessions.get()
  local last = session:last_entry()
  -- A `/model` that fails for want of a login has not switched the session to the guest.
  local name = last and last.log_in or name_of_guest(session)
  local command = { server.program(), "guest", "--login", name }
  local folder = sessions.folder()
  vim.cmd.tabnew()
  vim.fn.jobstart(command, { term = true, cwd = folder })
  vim.cmd.startinsert()
end

return M
