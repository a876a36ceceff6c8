-- One open session: its state as the server reported it, and the requests that act on it.
local buffer_text = require("galley.editor.buffer_text")
local conversation = require("galley.session.conversation")
local draft = require("galley.session.draft")
local events = require("galley.util.events")
local outbox = require("galley.session.outbox")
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
local RETRY_ADVICE = ":Galley retry tries again."
local SET_UP_ADVICE = ":Galley config sets up a model, and :Galley retry then tries again."
local LOGIN_ADVICE = ":Galley login opens a terminal in which you can log in."

---@class galley.Message
---@field blocks acp.ContentBlock[]
---@field open_file? galley.OpenFile
---@field label? string Names the open file in the transcript
---@field on_delivered? fun(holds_secret: boolean)

---@class galley.Session
---@field id string
---@field scratch? string The scratch folder, if the session works in one
---@field side_chat_parent? galley.Session Set only in a side chat
---@field conversation galley.Conversation
---@field outbox galley.Outbox
---@field started? integer When the running turn began, by `vim.uv.now()`
---@field waiting? { text: string, since: integer } The last word on a request to the model
---@field missing_model? string Why no model is configured or found
---@field draft galley.Draft
---@field status galley.StatusNotification
---@field resources? galley.ResourcesNotification
---@field options acp.SessionConfigOption.select[]
---@field commands acp.AvailableCommand[]
---@field usage? acp.UsageUpdate
---@field is_replaying? boolean The server is sending the stored conversation
---@field is_left_behind? boolean A `:cd` waits for the end of the turn
---@field has_old_settings? boolean The user has saved config.toml since it opened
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
    outbox = outbox.new(),
    draft = draft.new(),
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
  unsaved.collect()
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

--- A failed turn fails every prompt that was sent during it, so repeats are dropped.
---@package
---@param failure galley.Error
function Session:add_failure(failure)
  local entry = { kind = "failure", text = failure.message }
  local of_model = vim.tbl_get(failure, "data", "galley")
  if of_model then
    entry.text, entry.needs_setup = of_model.cause, of_model.needsSetUp
    entry.advice = of_model.needsSetUp and SET_UP_ADVICE or RETRY_ADVICE
    if of_model.logIn then
      entry.log_in, entry.advice = of_model.logIn, LOGIN_ADVICE
    end
  end
  local last = self:last_entry()
  if not (last and last.text == entry.text) then
    self.conversation:add(entry)
  end
end

--- Whether it has no model, or its last turn failed for want of another key, address or model.
---@return boolean
function Session:needs_model()
  local last = self:last_entry()
  if last then
    return last.needs_setup == true
  end
  return self.missing_model ~= nil
end

---@return galley.Entry?
function Session:last_entry()
  return self.conversation.entries[#self.conversation.entries]
end

---@package
function Session:begin_prompt()
  self.was_prompted = true
  self.prompts = self.prompts + 1
  if self.prompts == 1 then
    self.started = vim.uv.now()
    events.emit("TurnStart", { session = self.id })
  end
  events.emit("Status")
end

---@package
---@param reason? acp.StopReason
---@param failure? galley.Error
function Session:end_prompt(reason, failure)
  self.prompts = self.prompts - 1
  if failure then
    self:add_failure(failure)
  end
  if self.prompts == 0 then
    self.started, self.waiting = nil, nil
    self.conversation:end_turn()
    if STOP_NOTICES[reason] then
      self.conversation:add({ kind = "notice", text = STOP_NOTICES[reason] })
    end
    events.emit(
      "TurnEnd",
      { session = self.id, reason = reason, error = failure and failure.message }
    )
  end
  events.emit("Status")
end

--- Shows a message at once, or during a turn queues it.
---@package
---@param shown string
---@param label? string
---@return galley.Outgoing
function Session:post(shown, label)
  if shown == "/retry" then
    self.conversation:add({ kind = "notice", text = "Trying again." })
    return self.outbox:add(nil, false)
  end
  local entry = { kind = "user", text = shown, open_file = label }
  if not self:is_busy() then
    self.conversation:add(entry)
  end
  return self.outbox:add(entry, self:is_busy())
end

--- Starts a turn, or adds a message to the running one. An error is shown in the conversation.
---@async
---@param shown string
---@param message? galley.Message By default, the same text
---@return { succeeded: boolean, was_delivered: boolean }
function Session:prompt(shown, message)
  message = message or { blocks = { { type = "text", text = shown } } }
  -- The model hears of edits to its plan with the next message.
  pcall(buffer_text.save, ("/%s/plan.md"):format(self.id))
  local outgoing = self:post(shown, message.label)
  outgoing.on_delivered = message.on_delivered
  self:begin_prompt()
  local meta = { galley = { messageId = outgoing.id, openFile = message.open_file } }
  local params = { prompt = message.blocks, _meta = meta }
  local result, failure = task.try(self.request, self, "session/prompt", params)
  local reason = result and not outgoing.is_withdrawn and result.stopReason or nil
  self.outbox:remove(outgoing)
  self:end_prompt(reason, failure and not failure.is_reported and failure or nil)
  if reason == "end_turn" and shown ~= "/notes" then
    task.run(self.send_notes_if_done, self)
  end
  return { succeeded = failure == nil, was_delivered = outgoing.is_delivered == true }
end

--- Takes back the last queued message, whose `prompt` then returns without a delivery.
---@async
function Session:withdraw()
  local queued = self.outbox:queued()
  local last = queued[#queued]
  last.is_withdrawn = true
  if not self:request("_galley/withdraw", { messageId = last.id }).withdrawn then
    last.is_withdrawn = false
    task.fail("The agent already has that message.")
  end
end

--- Stops the running turn, and waits for its end.
---@async
function Session:stop_and_wait()
  self:notify("session/cancel")
  while self:is_busy() do
    task.await(function(done)
      events.autocmd("User", { pattern = "GalleyTurnEnd", once = true }, vim.schedule_wrap(done))
    end)
  end
end

--- Sends the review notes as one batch, once no change is pending and the agent is idle.
---@async
function Session:send_notes_if_done()
  if self.status.unsentNotes > 0 and not self:is_busy() and self.draft:pending_count() == 0 then
    self:prompt("/notes")
  end
end

---@param delta galley.DraftNotification
function Session:update_draft(delta)
  self.draft:apply(delta)
  if #delta.changed + #delta.removed == 0 and not delta.plan then
    events.emit("Seen")
    return
  end
  events.emit("Changes", { session = self.id, waiting = self.draft:pending_count() })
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
