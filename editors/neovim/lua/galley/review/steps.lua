-- What `u` and `<C-r>` take back in the review: edits of a proposal, and landings. The server knows
-- only landings, and they may be in any file, so one that is not known to be on the screen asks.
local decisions = require("galley.review.decisions")
local dialogs = require("galley.ui.dialogs")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@class galley.Edit
---@field id string Of the change
---@field revision string Stands for `text`
---@field text string
---@field previous? string Unset if the edit resolved a conflict

---@class galley.Step
---@field edit? galley.Edit
---@field paths? string[] Of a landing
---@field is_buried? boolean Something has been rejected since, which the user may mean instead

---@class galley.Steps
---@field package done galley.Step[]
---@field package undone galley.Step[]
---@field package landed? string[] Collects what the request under way writes
local Steps = {}
Steps.__index = Steps

---@return galley.Steps
function M.new()
  return setmetatable({ done = {}, undone = {} }, Steps)
end

---@param edit galley.Edit
function Steps:add_edit(edit)
  table.insert(self.done, { edit = edit })
  self.undone = {}
end

function Steps:add_rejection()
  for _, step in ipairs(self.done) do
    step.is_buried = true
  end
end

--- Call it once the server's last landing may be another than the last one here.
function Steps:forget_landings()
  local function is_edit(step)
    return step.edit ~= nil
  end
  self.done, self.undone = vim.tbl_filter(is_edit, self.done), vim.tbl_filter(is_edit, self.undone)
end

---@param paths string[]
function Steps:on_landed(paths)
  if self.landed then
    vim.list_extend(self.landed, paths)
  else
    self:forget_landings()
  end
end

--- Runs `work`, and adds what it writes to the disk as a step.
---@async
---@package
---@param list "done"|"undone"
---@param work async fun()
---@return string[] paths
function Steps:record(list, work)
  local paths = {}
  self.landed = paths
  local _, failure = task.try(work)
  self.landed = nil
  if #paths > 0 then
    table.insert(self[list], { paths = paths })
  else
    self:forget_landings()
  end
  if failure then
    error(failure)
  end
  return paths
end

---@async
---@param accept async fun()
function Steps:add_landing(accept)
  self.undone = {}
  self:record("done", accept)
end

--- The last step of a list, once that is rid of edits of changes that no longer wait.
---@param list galley.Step[]
---@param session galley.Session
---@return galley.Step?
local function last_of(list, session)
  while list[#list] and list[#list].edit and not session.draft.changes[list[#list].edit.id] do
    table.remove(list)
  end
  return list[#list]
end

--- Proposes the text from before an edit, and returns the edit that reverses that.
---@async
---@param review galley.Review
---@param edit galley.Edit
---@return galley.Edit
local function reverse(review, edit)
  review:reveal(edit.id)
  local previous = edit.previous or task.fail("A resolved conflict stays so. e edits it again.")
  local params = { id = edit.id, revision = edit.revision, text = previous }
  local revision = review.session:request("_galley/propose", params).revision
  return { id = edit.id, revision = revision, text = previous, previous = edit.text }
end

---@param review galley.Review
---@param step? galley.Step
---@return boolean
local function is_on_screen(review, step)
  local shown = review.pane.proposal
  return step ~= nil
    and shown ~= nil
    and not step.is_buried
    and not review.session:is_active()
    and vim.deep_equal(step.paths, { shown.change.path })
end

local DIRECTIONS = {
  undo = {
    from = "done",
    to = "undone",
    flag = "canUndo",
    after_edit = "Undid your edit. <C-r> redoes it.",
    unknown = "Undo the last landing? It may be in any file.",
    known = "Undo the landing in %s?",
  },
  redo = {
    from = "undone",
    to = "done",
    flag = "canRedo",
    after_edit = "Redid your edit.",
    unknown = "Take back the last undo or rewind? It may change any file.",
    known = "Land %s again?",
  },
}

---@param step? galley.Step
---@param direction table
---@return string
local function question_about(step, direction)
  if not (step and step.paths) then
    return direction.unknown
  end
  local name = vim.fn.fnamemodify(step.paths[1], ":~:.")
  return direction.known:format(#step.paths == 1 and name or text.count(#step.paths, "file"))
end

---@async
---@param review galley.Review
---@param verb "undo"|"redo"
function Steps:take_back(review, verb)
  local direction, session = DIRECTIONS[verb], review.session
  local step = last_of(self[direction.from], session)
  if step and step.edit then
    table.remove(self[direction.from])
    table.insert(self[direction.to], { edit = reverse(review, step.edit) })
    dialogs.info(direction.after_edit)
  elseif not session.status[direction.flag] then
    task.fail("There is nothing to %s.", verb)
  elseif is_on_screen(review, step) or dialogs.confirm(question_about(step, direction)) then
    table.remove(self[direction.from])
    local paths = self:record(direction.to, function()
      decisions[verb](session)
    end)
    review:select_path(paths[1])
  end
end

return M
