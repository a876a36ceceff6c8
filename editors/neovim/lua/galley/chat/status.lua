-- A session's state in a few words, for the statusline and the window bars.
local question = require("galley.session.question")
local sessions = require("galley.session.sessions")
local text = require("galley.util.text")
local view = require("galley.ui.view")

local M = {}

---@param spans galley.Span[]
---@return galley.Line
local function separated(spans)
  local line = {}
  for index, span in ipairs(spans) do
    if index > 1 then
      table.insert(line, { " · ", "GalleyMuted" })
    end
    table.insert(line, span)
  end
  return line
end

---@param session galley.Session
---@param id string
---@return string
local function value_of(session, id)
  local option = session:option(id)
  return option and option.currentValue or ""
end

--- For the choice `default`, the description holds the name of the actual model. A guest has a title.
---@param session galley.Session
---@return string
local function model_name(session)
  local value, option = value_of(session, "model"), session:option("model")
  for _, choice in ipairs(option and option.options or {}) do
    if choice.value == value then
      return value == "default" and (choice.description or "no model") or choice.name
    end
  end
  return value
end

--- Describes the running work, and anything that needs the user's attention.
---@param session galley.Session
---@return galley.Span[]
local function activity(session)
  local spans = {}
  if question.is_waiting() then
    table.insert(spans, { "needs you", "GalleyWarning" })
  elseif session:is_busy() then
    table.insert(spans, { "working", "GalleyOk" })
  end
  local counts = {
    { session.draft:pending_count(), "change" },
    { session.status.unsentNotes, "note" },
    { #session.status.tasks, "task" },
  }
  for _, count in ipairs(counts) do
    if count[1] > 0 then
      table.insert(spans, { text.count(count[1], count[2]), "GalleyChanged" })
    end
  end
  for _, port in ipairs(session:ports()) do
    table.insert(spans, { ":" .. port, "GalleyKey" })
  end
  return spans
end

--- Names the agent's folder, whether it is sandboxed, and the draft's back end.
---@param session galley.Session
---@return galley.Line
function M.workspace(session)
  local status = session.status
  local folder = session.scratch and "scratch" or vim.fs.basename(status.roots[1])
  local others = #status.roots > 1 and " +" .. #status.roots - 1 or ""
  return separated({
    { (session.side_chat_parent and "side chat in " or "") .. folder .. others, "GalleyTitle" },
    status.sandboxed and { "sandboxed", "GalleyMuted" } or { "NO SANDBOX", "GalleyError" },
    { status.draft, "GalleyMuted" },
  })
end

--- Says how to get a model, or else how the user's files are protected.
---@param session galley.Session
---@return galley.Line
function M.welcome(session)
  if session.missing_model then
    return {
      { session.missing_model .. " ", "GalleyWarning" },
      { ":Galley config sets one up. :Galley model lists other agents.", "GalleyKey" },
    }
  elseif not session.status.sandboxed then
    return { { "There is no sandbox, so commands can reach your real files.", "GalleyError" } }
  elseif value_of(session, "mode") == "bypass" or value_of(session, "filesystem") == "auto" then
    return { { "Changes land at once, and each landing can be undone.", "GalleyWarning" } }
  end
  local notice = "Nothing reaches your files until you accept it, shell commands included."
  return { { notice, "GalleyMuted" } }
end

---@param session galley.Session
---@return galley.Line
function M.summary(session)
  local mode = value_of(session, "mode")
  local spans = { { mode, mode == "bypass" and "GalleyWarning" or "GalleyTitle" } }
  return separated(vim.list_extend(spans, activity(session)))
end

--- Empty if no price is known. A plus marks a cost that leaves out requests with no known price.
---@param usage? acp.UsageUpdate
---@return string
local function cost_of(usage)
  if not (usage and usage.cost) then
    return ""
  end
  local amount = usage.cost.amount
  local form = amount > 0 and amount < 0.01 and " $%.4f%s" or " $%.2f%s"
  return form:format(amount, vim.tbl_get(usage, "_meta", "galley", "costIsPartial") and "+" or "")
end

--- The model, how full its context is, and what the session has cost.
---@param session galley.Session
---@return galley.Line
function M.model(session)
  local usage = session.usage
  local percent = usage and usage.size > 0 and (" %d%%"):format(100 * usage.used / usage.size) or ""
  return { { model_name(session) .. percent .. cost_of(usage), "GalleyMuted" } }
end

---@return string
function M.line()
  return sessions.current and "Galley " .. view.plain(M.summary(sessions.current)) or ""
end

return M
