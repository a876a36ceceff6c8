-- Keeps the open sessions' folders the same as Neovim's.
local dialogs = require("galley.ui.dialogs")
local roots = require("galley.editor.roots")
local scratch_offer = require("galley.session.scratch_offer")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")

local M = {}

--- The open sessions that work in the user's folders.
---@return galley.Session[]
local function in_workspace()
  return vim.tbl_filter(function(session)
    return not session.scratch
  end, vim.tbl_values(sessions.open))
end

--- Sends the current list of folders to the server.
---@async
function M.send_roots()
  sessions.lock(function()
    for _, session in ipairs(in_workspace()) do
      session:request("_galley/roots", { roots = roots.list(session.status.roots[1]) })
    end
  end)
end

--- Moves a session to Neovim's folder. Below one of its own folders there is no need to, and above
--- one the draft cannot go.
---@async
---@param session galley.Session
local function follow(session)
  local cwd = roots.cwd()
  session.is_left_behind = false
  for _, root in ipairs(session.status.roots) do
    if root ~= cwd and vim.fs.relpath(root, cwd) then
      return
    elseif root ~= cwd and vim.fs.relpath(cwd, root) then
      task.fail("It cannot move to a folder above its own.")
    end
  end
  if cwd ~= session.status.roots[1] and session:is_busy() then
    -- Moving would stop the turn, and the user may well come back before it ends.
    session.is_left_behind = true
    vim.schedule_wrap(dialogs.info)("The agent follows you once its turn has ended.")
  else
    session:request("_galley/roots", { roots = roots.list(cwd) })
  end
end

--- Moves the sessions after a `:cd`. One that cannot follow stays open where it is.
---@async
function M.follow_cwd()
  scratch_offer.dismiss()
  sessions.lock(function()
    for _, session in ipairs(in_workspace()) do
      local _, failure = task.try(follow, session)
      if failure and not failure.is_reported and session == sessions.current then
        local folder = vim.fn.fnamemodify(session.status.roots[1], ":~")
        local advice = "The session stays in %s. %s :Galley new starts one here."
        -- `:cd` has yet to print the folder, which after a message would need a hit-enter.
        vim.schedule_wrap(dialogs.warn)(advice:format(folder, failure.message))
      end
    end
  end)
end

return M
