-- The lines below the conversation during a turn: how long it has run, what it is waiting for, and
-- the messages that are queued.
local question = require("galley.session.question")
local text = require("galley.util.text")

local M = {}

local ELAPSED_AFTER_MS = 3000
local SILENT_AFTER_MS = 15000

---@param milliseconds integer
---@return string
local function duration(milliseconds)
  local seconds = math.floor(milliseconds / 1000)
  return seconds < 60 and seconds .. " s" or ("%d min %d s"):format(seconds / 60, seconds % 60)
end

---@param session galley.Session
---@return galley.Line[]
local function elapsed(session)
  local now, waiting = vim.uv.now(), session.waiting
  if not session.started or question.is_waiting() or now - session.started < ELAPSED_AFTER_MS then
    return {}
  end
  local lines = { {}, { { "Working for " .. duration(now - session.started), "GalleyMuted" } } }
  if waiting and now - waiting.since >= SILENT_AFTER_MS then
    table.insert(lines, { { text.one_line(waiting.text), "GalleyWarning" } })
    table.insert(lines, { { ":Galley retry asks again.", "GalleyKey" } })
  end
  return lines
end

---@param session? galley.Session
---@return galley.Line[]
function M.lines(session)
  if not session then
    return {}
  end
  local lines, queued = elapsed(session), session.outbox:queued()
  if #queued > 0 then
    vim.list_extend(lines, { {}, { { "Queued. <Up> takes it back:", "GalleyWarning" } } })
  end
  for _, message in ipairs(queued) do
    for _, line in ipairs(text.lines(message.entry.text)) do
      table.insert(lines, { { "> " .. line, "GalleyMuted" } })
    end
  end
  return lines
end

return M
