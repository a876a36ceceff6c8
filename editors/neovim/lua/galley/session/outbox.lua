-- The messages that have been sent, and that the server has not stored yet.
local M = {}

---@class galley.Outgoing
---@field id string
---@field entry? galley.Entry Unset for a prompt that the transcript does not show
---@field is_queued boolean It was sent during a turn, and joins the transcript when delivered
---@field is_delivered? boolean
---@field is_withdrawn? boolean
---@field on_delivered? fun(holds_secret: boolean)

---@class galley.Outbox
---@field package messages galley.Outgoing[] Oldest first, until their prompts are answered
local Outbox = {}
Outbox.__index = Outbox

local last_id = 0

---@return galley.Outbox
function M.new()
  return setmetatable({ messages = {} }, Outbox)
end

---@param entry? galley.Entry
---@param is_queued boolean
---@return galley.Outgoing
function Outbox:add(entry, is_queued)
  last_id = last_id + 1
  local message = { id = tostring(last_id), entry = entry, is_queued = is_queued }
  table.insert(self.messages, message)
  return message
end

---@param message galley.Outgoing
function Outbox:remove(message)
  self.messages = vim.tbl_filter(function(other)
    return other ~= message
  end, self.messages)
end

--- A command that begins a turn is delivered twice, the second time with that turn.
---@param delivery galley.DeliveredNotification
---@param conversation galley.Conversation
function Outbox:deliver(delivery, conversation)
  ---@type galley.Outgoing?
  local message = vim.iter(self.messages):find(function(other)
    return other.id == delivery.messageId
  end)
  if message and message.entry then
    message.entry.turn = delivery.turn
  end
  if not message or message.is_delivered then
    return
  end
  message.is_delivered = true
  if message.is_queued and message.entry then
    conversation:add(message.entry)
  end
  if message.on_delivered then
    message.on_delivered(delivery.holdsSecret == true)
  end
end

--- The messages that wait for the running turn to take them.
---@return galley.Outgoing[]
function Outbox:queued()
  return vim.tbl_filter(function(message)
    return message.is_queued and message.entry ~= nil and not message.is_delivered
  end, self.messages)
end

return M
