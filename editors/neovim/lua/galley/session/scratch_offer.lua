-- Offers a scratch folder when the server refuses to work in the current one.
local question = require("galley.session.question")
local server = require("galley.server.server")

local M = {}

---@param failure galley.Error The error from `session/new`
---@return boolean
function M.applies_to(failure)
  return failure.code == server.INVALID and vim.startswith(failure.message, "cannot work in ")
end

--- The server's advice applies only to the command line, so it is cut off.
---@param failure galley.Error
---@return string
function M.reason_of(failure)
  return (failure.message:gsub("%. Open a .*", ""))
end

function M.dismiss()
  question.dismiss(function(ask)
    return ask.kind == "scratch"
  end)
end

---@param failure galley.Error
---@param on_accept fun()
function M.show(failure, on_accept)
  local reason = M.reason_of(failure)
  M.dismiss()
  question.ask({
    kind = "scratch",
    title = "Galley needs another folder",
    detail = ("It %s.\nGo to a project with :cd, or start afresh."):format(reason),
    patches = {},
    choices = { { id = "once", label = "Work in a new scratch folder, below ~/agent-workspace" } },
    takesNote = false,
  }, function(answer)
    if answer.choice == "once" then
      on_accept()
    end
  end)
end

return M
