-- Applies ACP's `session/update` to a session.
local events = require("galley.util.events")

local M = {}

---@type table<string, fun(conversation: galley.Conversation, update: table)>
local SPOKEN = {
  user_message_chunk = function(conversation, update)
    conversation:add({ kind = "user", text = update.content.text })
  end,
  agent_message_chunk = function(conversation, update)
    local voice = vim.tbl_get(update, "_meta", "galley", "voice")
    if voice then
      local kind = voice == "listing" and "listing" or "notice"
      conversation:add({ kind = kind, text = update.content.text })
    else
      conversation:stream("model", update.content.text)
    end
  end,
  agent_thought_chunk = function(conversation, update)
    conversation:stream("thought", update.content.text)
  end,
  plan = function(conversation, update)
    -- An empty list only clears the last one, which a transcript keeps.
    if #update.entries > 0 then
      conversation:add({ kind = "todos", text = "", todos = update.entries })
    end
  end,
  tool_call = function(conversation, update)
    conversation:add_call(update)
  end,
  tool_call_update = function(conversation, update)
    conversation:update_call(update)
  end,
}

---@type table<string, fun(session: galley.Session, update: table)>
local STATE = {
  usage_update = function(session, update)
    session.usage = { used = update.used, size = update.size }
  end,
  config_option_update = function(session, update)
    session.options = update.configOptions
  end,
  available_commands_update = function(session, update)
    session.commands = update.availableCommands
  end,
}

---@param session galley.Session
---@param update table
function M.apply(session, update)
  local kind = update.sessionUpdate
  if SPOKEN[kind] then
    SPOKEN[kind](session.conversation, update)
  elseif STATE[kind] then
    STATE[kind](session, update)
    events.emit("Status")
  end
end

return M
