-- Goes on in the attempt that the user has picked, once the command that picked it has ended.
local events = require("galley.util.events")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")

local M = {}

--- The picked session's id, by the id of the session in which `/pick` runs.
---@type table<string, string>
local picks = {}

---@param session galley.Session
---@param update table One `session/update`
function M.note_pick(session, update)
  picks[session.id] = vim.tbl_get(update, "_meta", "galley", "opens") or picks[session.id]
end

function M.listen()
  events.autocmd("User", { pattern = "GalleyTurnEnd" }, function(args)
    local id, session = picks[args.data.session], sessions.open[args.data.session]
    picks[args.data.session] = nil
    if id and session then
      task.run(sessions.resume, { id = id, folder = session.status.roots[1] })
    end
  end)
end

return M
