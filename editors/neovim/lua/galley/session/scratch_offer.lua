-- The plugin's own question, for a folder that the server refuses to work in.
local question = require("galley.session.question")
local server = require("galley.server.server")

local M = {}

---@param failure galley.Error Of `session/new`
---@return boolean
function M.applies_to(failure)
  return failure.code == server.INVALID and vim.startswith(failure.message, "cannot work in ")
end

function M.withdraw()
  question.withdraw(function(ask)
    return ask.kind == "scratch"
  end)
end

---@param failure galley.Error
---@param on_accept fun()
function M.show(failure, on_accept)
  -- The advice that the server adds is for the command line.
  local reason = failure.message:gsub("%. Open a .*", "")
  M.withdraw()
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
