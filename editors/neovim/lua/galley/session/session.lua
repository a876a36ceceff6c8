-- One open session: its state as the server reported it, and the requests that act on it.
local conversation = require("galley.session.conversation")
local events = require("galley.util.events")
local server = require("galley.server.server")
local task = require("galley.util.task")
local unsaved = require("galley.editor.unsaved")

local M = {}

local STOP_NOTICES = {
  cancelled = "Stopped.",
  max_tokens = "The reply was cut off at the model's limit.",
  max_turn_requests = "The turn was cut off at its limit of steps.",
  refusal = "The model declined to go on.",
}
local RANKS = { git = 1, output = 2 }

---@class galley.Message
---@field blocks acp.ContentBlock[]
---@field open_file? galley.OpenFile
---@field label? string Names the open file in the transcript

---@class galley.Session
---@field id string
---@field scratch? string The scratch folder, if the session works in one
---@field side_chat_parent? galley.Session Set only in a side chat
---@field conversation galley.Conversation
---@field changes table<string, galley.Change> By id
---@field status galley.StatusNotification
---@field resources? galley.ResourcesNotification
---@field options acp.SessionConfigOption.select[]
---@field commands acp.AvailableCommand[]
---@field usage? acp.UsageUpdate
---@field was_prompted? boolean
---@field package prompts integer The number of `session/prompt` requests in flight
local Session = {}
Session.__index = Session

---@param id string
---@return galley.Session
function M.new(id)
  return setmetatable({
    id = id,
    conversation = conversation.new(),
    changes = {},
    status = { roots = {}, unsentNotes = 0, tasks = {}, findings = {} },
    options = {},
    commands = {},
    prompts = 0,
  }, Session)
end

---@async
---@param method string
---@param params? table
---@return table
function Session:request(method, params)
  -- Refresh the cache, since the server may ask for unsaved buffers while Neovim is blocked.
  unsaved.collect()
  return server.request(method, vim.tbl_extend("error", { sessionId = self.id }, params or {}))
end

---@param method string
function Session:notify(method)
  server.notify(method, { sessionId = self.id })
end

---@return boolean
function Session:is_busy()
  return self.prompts > 0
end

--- Whether a turn or a background task is running.
---@return boolean
function Session:is_active()
  return self:is_busy() or #self.status.tasks > 0
end

--- The ports on which background commands listen.
---@return integer[]
function Session:ports()
  local ports = {}
  for _, running in ipairs(self.status.tasks) do
    for _, listening in ipairs(running.ports or {}) do
      table.insert(ports, listening.port)
    end
  end
  return ports
end

--- A question stays open only while the turn or sub-agent that asked it is running.
---@param ask galley.Ask
---@return boolean
function Session:awaits_answer(ask)
  if not ask.taskId then
    return self:is_busy()
  end
  return vim.iter(self.status.tasks):any(function(running)
    return running.id == ask.taskId
  end)
end

---@param id string
---@return acp.SessionConfigOption.select?
function Session:option(id)
  return vim.iter(self.options):find(function(option)
    return option.id == id
  end)
end

---@async
---@param id string
---@param value string
function Session:set_option(id, value)
  self:request("session/set_config_option", { configId = id, value = value })
end

--- Returns the changes sorted by name, with commits after the files, and git-ignored output last.
---@return galley.Change[]
function Session:sorted_changes()
  local changes = vim.tbl_values(self.changes)
  table.sort(changes, function(a, b)
    local rank, other_rank = RANKS[a.kind] or 0, RANKS[b.kind] or 0
    if rank ~= other_rank then
      return rank < other_rank
    end
    return a.name < b.name
  end)
  return changes
end

--- Counts the changes to review, which excludes git-ignored output.
---@return integer
function Session:pending_count()
  local count = 0
  for _, change in pairs(self.changes) do
    count = count + (change.kind == "output" and 0 or 1)
  end
  return count
end

--- A failed turn fails every prompt that was sent during it, so repeats are dropped.
---@package
---@param message string
function Session:add_failure(message)
  local entries = self.conversation.entries
  if #entries == 0 or entries[#entries].text ~= message then
    self.conversation:add({ kind = "failure", text = message })
  end
end

---@package
function Session:begin_prompt()
  self.was_prompted = true
  self.prompts = self.prompts + 1
  if self.prompts == 1 then
    events.emit("TurnStart", { session = self.id })
  end
  events.emit("Status")
end

---@package
---@param reason? acp.StopReason
---@param failure? string
function Session:end_prompt(reason, failure)
  self.prompts = self.prompts - 1
  if failure then
    self:add_failure(failure)
  end
  if self.prompts == 0 then
    self.conversation:end_turn()
    if STOP_NOTICES[reason] then
      self.conversation:add({ kind = "notice", text = STOP_NOTICES[reason] })
    end
    events.emit("TurnEnd", { session = self.id, reason = reason, error = failure })
  end
  events.emit("Status")
end

--- Starts a turn, or adds a message to the running one. An error is shown in the conversation.
---@async
---@param shown string
---@param message? galley.Message By default, the same text
---@return boolean succeeded
function Session:prompt(shown, message)
  message = message or { blocks = { { type = "text", text = shown } } }
  self.conversation:add({ kind = "user", text = shown, open_file = message.label })
  self:begin_prompt()
  local meta = message.open_file and { galley = { openFile = message.open_file } }
  local params = { prompt = message.blocks, _meta = meta }
  local result, failure = task.try(self.request, self, "session/prompt", params)
  local reason = result and result.stopReason
  self:end_prompt(reason, failure and not failure.is_reported and failure.message or nil)
  if reason == "end_turn" and shown ~= "/notes" then
    self:send_notes_if_done()
  end
  return failure == nil
end

--- Sends the review notes as one batch, once no change is pending and the agent is idle.
---@async
function Session:send_notes_if_done()
  if self.status.unsentNotes > 0 and not self:is_busy() and self:pending_count() == 0 then
    self:prompt("/notes")
  end
end

---@param delta galley.DraftNotification
function Session:update_draft(delta)
  for _, change in ipairs(delta.changed) do
    self.changes[change.id] = change
  end
  for _, id in ipairs(delta.removed) do
    self.changes[id] = nil
  end
  events.emit("Changes", { session = self.id, waiting = self:pending_count() })
  events.emit("Status")
end

---@param status galley.StatusNotification
function Session:update_status(status)
  self.status = status
  events.emit("Status")
end

---@param resources galley.ResourcesNotification
function Session:update_resources(resources)
  self.resources = resources
  events.emit("Status")
end

--- Clears the conversation after a rewind. The server then replays what remains.
function Session:reset()
  self.conversation = conversation.new()
  events.emit("Session", { session = self.id })
end

return M
