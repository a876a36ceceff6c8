-- Applies ACP's `session/update` to a session.
local events = require("galley.util.events")

local M = {}

---@param session galley.Session
---@param update acp.SessionUpdate
function M.apply(session, update)
  local conversation = session.conversation
  if update.sessionUpdate == "user_message_chunk" then
    local turn = vim.tbl_get(update, "_meta", "galley", "turn")
    conversation:add({ kind = "user", text = update.content.text, turn = turn })
  elseif update.sessionUpdate == "agent_message_chunk" then
    local voice = vim.tbl_get(update, "_meta", "galley", "voice")
    if vim.tbl_get(update, "_meta", "galley", "discards") then
      conversation:discard_reply()
    elseif vim.tbl_get(update, "_meta", "galley", "unfinished") then
      conversation:add({ kind = "warning", text = update.content.text })
    elseif voice then
      local kind = voice == "listing" and "listing" or "notice"
      conversation:add({ kind = kind, text = update.content.text })
    else
      conversation:stream("model", update.content.text)
      -- A stored reply comes whole.
      if session.is_replaying then
        conversation:end_reply()
      end
    end
  elseif update.sessionUpdate == "agent_thought_chunk" then
    conversation:stream("thought", update.content.text)
  elseif update.sessionUpdate == "plan" then
    -- An empty list only clears the previous one, which should stay in the transcript.
    if #update.entries > 0 then
      conversation:add({ kind = "todos", text = "", todos = update.entries })
    end
  elseif update.sessionUpdate == "tool_call" then
    conversation:add_call(update)
  elseif update.sessionUpdate == "tool_call_update" then
    conversation:update_call(update)
  elseif update.sessionUpdate == "usage_update" then
    -- The usage follows each reply of the model.
    conversation:end_reply()
    session.usage = update
    events.emit("Status")
  elseif update.sessionUpdate == "config_option_update" then
    session.options = update.configOptions
    events.emit("Status")
  elseif update.sessionUpdate == "available_commands_update" then
    session.commands = update.availableCommands
    events.emit("Status")
  end
end

return M
