-- A session's messages and tool calls, as a list of entries.
local M = {}

---@class galley.Entry
---@field kind "user"|"model"|"thought"|"notice"|"warning"|"listing"|"failure"|"call"|"todos"
---@field text string
---@field is_live? boolean The entry is still streaming or running
---@field title? string
---@field tool? acp.ToolKind
---@field status? acp.ToolCallStatus
---@field summary? string
---@field location? acp.ToolCallLocation
---@field open_file? string Names the file that went with a message
---@field turn? integer The turn that a message began
---@field advice? string What the user can do about a failure
---@field needs_setup? boolean Another key, address or model would mend the failure
---@field log_in? string The name of the guest that needs a login
---@field todos? acp.PlanEntry[]

---@class galley.Conversation
---@field entries galley.Entry[]
---@field on_change? fun(index: integer) Set by the view that shows the conversation
---@field package calls table<string, integer> The index of each unfinished call
---@field package reply_start? integer The index of the first entry of the reply that is streaming
local Conversation = {}
Conversation.__index = Conversation

---@return galley.Conversation
function M.new()
  return setmetatable({ entries = {}, calls = {} }, Conversation)
end

---@package
---@param index integer
function Conversation:notify_change(index)
  if self.on_change then
    self.on_change(index)
  end
end

--- Ends the model's text, so that its next words start a paragraph of their own.
function Conversation:end_stream()
  local last = self.entries[#self.entries]
  if last and last.is_live and last.kind ~= "call" then
    last.is_live = false
    self:notify_change(#self.entries)
  end
end

---@param entry galley.Entry
function Conversation:add(entry)
  self:end_stream()
  table.insert(self.entries, entry)
  self:notify_change(#self.entries)
end

---@param kind "model"|"thought"
---@param text string
function Conversation:stream(kind, text)
  local last = self.entries[#self.entries]
  if last and last.is_live and last.kind == kind then
    last.text = last.text .. text
    self:notify_change(#self.entries)
  elseif text:find("%S") then
    self:add({ kind = kind, text = text, is_live = true })
    self.reply_start = self.reply_start or #self.entries
  end
end

function Conversation:end_reply()
  self:end_stream()
  self.reply_start = nil
end

--- Removes the text and the thoughts of a reply that broke off. No call runs meanwhile.
function Conversation:discard_reply()
  for index = #self.entries, self.reply_start or math.huge, -1 do
    local kind = self.entries[index].kind
    if kind == "model" or kind == "thought" then
      table.remove(self.entries, index)
    end
    self:notify_change(index)
  end
  self.reply_start = nil
end

---@param update acp.ToolCall
function Conversation:add_call(update)
  self:add({ kind = "call", text = "", title = update.title, tool = update.kind })
  self.calls[update.toolCallId] = #self.entries
  self:update_call(update)
end

---@param update acp.ToolCall|acp.ToolCallUpdate
function Conversation:update_call(update)
  local index = self.calls[update.toolCallId]
  if not index then
    return
  end
  local call = self.entries[index]
  call.status = update.status or call.status
  call.text = vim.tbl_get(update, "content", 1, "content", "text") or call.text
  call.summary = vim.tbl_get(update, "_meta", "galley", "summary")
  call.location = vim.tbl_get(update, "locations", 1) or call.location
  call.is_live = call.status == "pending" or call.status == "in_progress"
  if not call.is_live then
    self.calls[update.toolCallId] = nil
  end
  self:notify_change(index)
end

--- Ends the stream and fails any unfinished call, since no more updates will come for them.
function Conversation:end_turn()
  self:end_reply()
  for id in pairs(self.calls) do
    self:update_call({ toolCallId = id, status = "failed" })
  end
end

return M
