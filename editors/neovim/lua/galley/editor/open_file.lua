-- What the user is looking at: the file of their last window, and what they last selected in it.
local events = require("galley.util.events")

local M = {}

--- The server gives the model less than this. The limit only keeps a prompt small.
local SELECTION_LIMIT = 100000

--- Once the user has left the file out, it stays out until they include it again.
M.is_shared = true

local last_win ---@type integer?
--- Visual mode ends on the way to the prompt, so a selection counts until the cursor or the text
--- has changed.
---@type { buf: integer, tick: integer, from: integer[], to: integer[], type: string }?
local selected

---@param win? integer
---@return boolean
local function shows_file(win)
  if not win or not vim.api.nvim_win_is_valid(win) then
    return false
  end
  local buf = vim.api.nvim_win_get_buf(win)
  return vim.bo[buf].buftype == "" and vim.startswith(vim.api.nvim_buf_get_name(buf), "/")
end

--- The current window, or else the last one that showed a file, if that is in this tab page.
---@return integer?
local function file_window()
  local here = vim.api.nvim_tabpage_list_wins(0)
  for _, win in ipairs({ vim.fn.win_getid(), last_win or 0, vim.fn.win_getid(vim.fn.winnr("#")) }) do
    if vim.list_contains(here, win) and shows_file(win) then
      return win
    end
  end
end

local function remember_selection()
  local buf = vim.api.nvim_get_current_buf()
  selected = {
    buf = buf,
    tick = vim.api.nvim_buf_get_changedtick(buf),
    from = vim.fn.getpos("'<"),
    to = vim.fn.getpos("'>"),
    type = vim.fn.visualmode(),
  }
end

--- The selection's first and last line, if it still counts.
---@param win integer
---@return integer?, integer?
local function selected_lines(win)
  local buf = vim.api.nvim_win_get_buf(win)
  if
    selected
    and selected.buf == buf
    and selected.tick == vim.api.nvim_buf_get_changedtick(buf)
  then
    local line = vim.fn.line(".", win)
    if selected.from[2] <= line and line <= selected.to[2] then
      return selected.from[2], selected.to[2]
    end
  end
end

---@param win integer
---@return string
local function selected_text(win)
  assert(selected, "there is a selection")
  local lines = vim.api.nvim_win_call(win, function()
    return vim.fn.getregion(selected.from, selected.to, { type = selected.type })
  end)
  return table.concat(lines, "\n"):sub(1, SELECTION_LIMIT)
end

--- The window and its file, if that is in one of the folders.
---@param roots string[]
---@return integer?, string?
local function find(roots)
  local win = file_window()
  if not win then
    return nil, nil
  end
  local path = vim.fn.resolve(vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win)))
  for _, root in ipairs(roots) do
    if vim.startswith(path, root .. "/") then
      return win, path
    end
  end
end

--- Names what `get` would return, as in `a.lua` or `a.lua:3-5`, even while it is left out.
---@param roots string[]
---@return string?
function M.label(roots)
  local win, path = find(roots)
  if not (win and path) then
    return nil
  end
  local first, last = selected_lines(win)
  local lines = first and ":" .. first .. (last ~= first and "-" .. last or "") or ""
  return vim.fs.basename(path) .. lines
end

---@param roots string[]
---@return galley.OpenFile?
function M.get(roots)
  local win, path = find(roots)
  if not (M.is_shared and win and path) then
    return nil
  end
  local first, last = selected_lines(win)
  local selection = first and { firstLine = first, lastLine = last, text = selected_text(win) }
  return { path = path, line = vim.fn.line(".", win), selection = selection }
end

function M.toggle()
  M.is_shared = not M.is_shared
  events.emit("Status")
end

--- Forgets a selection that the user has attached themselves, so that it is not sent twice.
function M.forget_selection()
  selected = nil
end

events.autocmd("WinLeave", {}, function()
  last_win = shows_file(vim.fn.win_getid()) and vim.fn.win_getid() or last_win
end)
events.autocmd("ModeChanged", { pattern = "[vV\22]*:[^vV\22]*" }, function()
  if shows_file(vim.fn.win_getid()) then
    remember_selection()
  end
end)
-- The plugin loads on first use, so it has not seen the user enter this window.
if shows_file(vim.fn.win_getid()) then
  last_win = vim.fn.win_getid()
end

return M
