-- The commands that choose from a list, unless an argument names the choice.
local chat = require("galley.chat")
local dialogs = require("galley.ui.dialogs")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@param is_current boolean
---@param name string
---@param description? string
---@return string
local function label(is_current, name, description)
  return vim.trim(("%-7s %s"):format(name, description or "")) .. (is_current and " (now)" or "")
end

---@async
---@param session galley.Session
---@param id string
---@param value? string
function M.set(session, id, value)
  if value then
    session:set_option(id, value)
    dialogs.info(("%s is now %s."):format(id, value))
  end
end

---@async
---@param option acp.SessionConfigOption.select
---@return string?
function M.pick_value(option)
  local chosen = dialogs.select(option.name, option.options, function(choice)
    return label(choice.value == option.currentValue, choice.value, choice.description)
  end)
  return chosen and chosen.value
end

---@async
---@param name string
function M.mode(name)
  local session = sessions.get()
  local option = assert(session:option("mode"), "every session has a mode")
  M.set(session, "mode", name ~= "" and name or M.pick_value(option))
end

---@async
---@param session galley.Session
---@return string?
local function pick_model(session)
  local models = session:request("_galley/models").models ---@type galley.Model[]
  local chosen = dialogs.select("Model", models, function(model)
    local is_current = model.id == session:option("model").currentValue
    return label(is_current, model.title and model.title .. ":" or model.id, model.description)
  end)
  return chosen and chosen.id
end

---@async
---@param name string
function M.model(name)
  local session = sessions.get()
  local choice = name ~= "" and name or pick_model(session)
  if choice then
    M.set(session, "model", choice)
    chat.look_for_model(session)
  end
end

---@async
---@param name string
function M.environment(name)
  local session = sessions.get()
  local option = session:option("environment")
  if option then
    M.set(session, "environment", name ~= "" and name or M.pick_value(option))
  else
    -- The slash command reads the settings again, and says how to add an environment.
    chat.send(vim.trim("/environment " .. name))
  end
end

---@async
---@param session galley.Session
---@return string?
local function pick_category(session)
  local categories = vim.tbl_filter(function(option)
    return not option.category and not vim.startswith(option.id, "agent.")
  end, session.options)
  table.insert(categories, { id = "rules", currentValue = "list the active rules" })
  local chosen = dialogs.select("Permissions", categories, function(option)
    return ("%-10s  %s"):format(option.id, option.currentValue)
  end)
  return chosen and chosen.id
end

---@async
---@param words string A category and its value, or only the category, or nothing
function M.permissions(words)
  local session = sessions.get()
  local named, value = words:match("^(%S*)%s*(.*)")
  local id = named ~= "" and named or pick_category(session)
  if id == "rules" then
    chat.send("/permissions")
  elseif id then
    local option = session:option(id) or task.fail("There is no category %s.", id)
    M.set(session, id, value ~= "" and value or M.pick_value(option))
  end
end

---@async
---@param prompt string
---@return acp.SessionInfo?
local function pick_session(prompt)
  local stored = sessions.stored()
  if #stored == 0 then
    task.fail("This folder has no session yet.")
  end
  return dialogs.select(prompt, stored, function(listing)
    local meta = listing._meta.galley ---@type galley.ListingMeta
    local is_current = sessions.current ~= nil and sessions.current.id == listing.sessionId
    local title = vim.fn.strcharpart(listing.title, 0, 36) .. (meta.parent and " (fork)" or "")
    local waiting = meta.waitingFiles > 0 and ", " .. text.count(meta.waitingFiles, "change") or ""
    return label(is_current, listing.updatedAt:sub(1, 10), " " .. title .. waiting)
  end)
end

---@async
function M.session()
  local listing = pick_session("Session")
  if listing then
    sessions.resume({ id = listing.sessionId, folder = listing.cwd })
    chat.open()
  end
end

---@async
function M.delete()
  local listing = pick_session("Delete")
  local question = listing
      and listing._meta.galley.sharesDraft
      and "Delete its conversation? The pending changes stay with its fork or parent."
    or "Delete it, with its pending changes and undo history?"
  if listing and dialogs.confirm(question) then
    sessions.delete(listing.sessionId)
    dialogs.info("Deleted the session.")
  end
end

---@async
---@param number string
function M.rewind(number)
  if number ~= "" then
    chat.send("/rewind " .. number)
    return
  end
  local turns = sessions.get():request("_galley/turns").turns ---@type galley.Turn[]
  if #turns == 0 then
    task.fail("There is no turn to go back to.")
  end
  local chosen = dialogs.select("Go back to before", turns, function(turn)
    return vim.fn.strcharpart(turn.text, 0, 70)
  end)
  if chosen then
    M.rewind(tostring(chosen.number))
  end
end

---@async
function M.tasks()
  local session = sessions.get()
  local running = session.status.tasks
  if #running == 0 then
    dialogs.info("Nothing runs in the background.")
    return
  end
  local everything = { title = "All of them" }
  local offered = vim.list_extend(vim.deepcopy(running), #running > 1 and { everything } or {})
  local chosen = dialogs.select("Stop", offered, function(item)
    return item.title .. (item.tokens and (" (%s)"):format(text.count(item.tokens, "token")) or "")
  end)
  for _, item in ipairs(chosen == everything and running or { chosen }) do
    session:request("_galley/stopTask", { id = item.id })
  end
end

return M
