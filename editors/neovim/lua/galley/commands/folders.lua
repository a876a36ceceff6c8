-- The commands that add and remove folders.
local dialogs = require("galley.ui.dialogs")
local follow_editor = require("galley.session.follow_editor")
local roots = require("galley.editor.roots")
local scratch_offer = require("galley.session.scratch_offer")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")

local M = {}

---@param name string
---@return string
local function resolve(name)
  return vim.fn.resolve(vim.fs.abspath(vim.fs.normalize(name, { expand_env = false })))
end

---@param folder string
---@return string
local function shorten(folder)
  return vim.fn.fnamemodify(folder, ":~")
end

---@param folder string
local function remove_root(folder)
  roots.added = vim.tbl_filter(function(other)
    return other ~= folder
  end, roots.added)
end

---@return string[]
local function listed()
  return roots.list(sessions.folder())
end

---@return string[]
function M.suggested()
  return roots.suggested(sessions.folder())
end

function M.show()
  dialogs.info("The folders are " .. table.concat(vim.tbl_map(shorten, listed()), ", ") .. ".")
end

---@async
---@param name string Without one, the language servers' folders are offered
function M.add(name)
  if name == "" and #M.suggested() == 0 then
    task.fail("Name a folder. No language server has another to offer.")
  end
  local folder = name ~= "" and resolve(name) or dialogs.select("Add", M.suggested(), shorten)
  if not folder then
    return
  elseif vim.list_contains(listed(), folder) then
    task.fail("%s is one of the folders already.", shorten(folder))
  elseif sessions.get().scratch then
    task.fail("A scratch session has one folder. :Galley new leaves it.")
  end
  table.insert(roots.added, folder)
  local _, failure = task.try(follow_editor.send_roots)
  if failure then
    remove_root(folder)
    if scratch_offer.applies_to(failure) then
      task.fail("It %s.", scratch_offer.reason_of(failure))
    end
    error(failure)
  end
  M.show()
end

---@async
---@param name string
function M.remove(name)
  if #roots.added == 0 then
    task.fail("No folder has been added.")
  end
  local folder = name ~= "" and resolve(name) or dialogs.select("Remove", roots.added, shorten)
  if not folder then
    return
  elseif not vim.list_contains(roots.added, folder) then
    task.fail("%s has not been added.", name)
  end
  remove_root(folder)
  follow_editor.send_roots()
  M.show()
end

return M
