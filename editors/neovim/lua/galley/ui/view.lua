-- Helpers for the plugin's buffers and windows. Text is written through the API, never a command.
require("galley.ui.highlights")
local events = require("galley.util.events")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

--- A piece of text, with its highlight group.
---@alias galley.Span { [1]: string, [2]: string? }
---@alias galley.Line galley.Span[]

local namespace = vim.api.nvim_create_namespace("galley.view")

local PATCH_GROUPS = { ["+"] = "GalleyAdded", ["-"] = "GalleyRemoved" }

--- A panel resets these options, because a split inherits them from the user's window.
local PANEL = {
  breakindent = true,
  colorcolumn = "",
  conceallevel = 0,
  cursorbind = false,
  cursorcolumn = false,
  cursorline = false,
  diff = false,
  fillchars = "eob: ,fold: ",
  foldcolumn = "0",
  foldmethod = "manual",
  linebreak = true,
  list = false,
  number = false,
  relativenumber = false,
  scrollbind = false,
  scrolloff = 0,
  signcolumn = "no",
  smoothscroll = true,
  spell = false,
  statuscolumn = "",
  winbar = "",
  winfixbuf = true,
  wrap = true,
}

--- Deletes any buffer of this name, such as one from a restored Vim session or a closed review.
---@param name string
local function free_name(name)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(buf) == name then
      if vim.bo[buf].modified then
        task.fail("First write or drop your edit of %s.", name)
      end
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
end

---@param name string
---@param options? table<string, any>
---@return integer
function M.buffer(name, options)
  free_name("galley://" .. name)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, "galley://" .. name)
  local defaults = { modeline = false, modifiable = false, undolevels = -1, bufhidden = "wipe" }
  for option, value in pairs(vim.tbl_extend("force", defaults, options or {})) do
    vim.bo[buf][option] = value
  end
  return buf
end

---@param buf? integer
---@return boolean
function M.exists(buf)
  return buf ~= nil and vim.api.nvim_buf_is_loaded(buf)
end

--- Deletes a buffer, which also closes its windows.
---@param buf? integer
function M.delete(buf)
  if buf and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

--- Whether a buffer is one of the plugin's own.
---@param buf integer
---@return boolean
function M.is_own(buf)
  return vim.startswith(vim.api.nvim_buf_get_name(buf), "galley://")
end

--- The window that shows a buffer in this tab page.
---@param buf? integer
---@return integer?
function M.window_of(buf)
  local win = M.exists(buf) and vim.fn.bufwinid(buf) or -1
  return win ~= -1 and win or nil
end

--- The windows that show a buffer, in any tab page.
---@param buf? integer
---@return integer[]
function M.windows_of(buf)
  return buf and vim.fn.win_findbuf(buf) or {}
end

---@param win integer
---@param options table<string, any>
function M.configure(win, options)
  for option, value in pairs(options) do
    vim.wo[win][0][option] = value
  end
  vim.w[win].galley_panel = true
end

--- Undoes the options that belong to a panel's window and not to its buffer, so that the window can
--- show any file.
---@param win integer
function M.release(win)
  M.configure(win, { winfixbuf = false, winfixheight = false, winfixwidth = false })
  vim.w[win].galley_panel = nil
end

-- Neovim keeps its last window when the buffer in it is deleted, and gives it an empty one.
events.autocmd("BufEnter", {}, function(args)
  if vim.w.galley_panel and not M.is_own(args.buf) then
    M.release(vim.api.nvim_get_current_win())
  end
end)

--- Opens a plain window, and leaves the focus where it is.
---@param buf integer
---@param place vim.api.keyset.win_config
---@param options? table<string, any>
---@return integer
function M.panel(buf, place, options)
  local win = vim.api.nvim_open_win(buf, false, place)
  M.configure(win, vim.tbl_extend("force", PANEL, options or {}))
  return win
end

--- Skips a window that has none above or below it, since its rows would go to the command line.
---@param win integer
---@param height integer
function M.set_height(win, height)
  local is_stacked = vim.api.nvim_win_call(win, function()
    return vim.fn.winnr("j") ~= vim.fn.winnr("k")
  end)
  if is_stacked then
    vim.api.nvim_win_set_height(win, height)
  end
end

--- Resizes a window to its text, up to a limit. Returns whether all of the text is visible.
---@param win integer
---@param limit integer
---@return boolean
function M.fit(win, limit)
  local needed = vim.api.nvim_win_text_height(win, {}).all + (vim.wo[win].winbar == "" and 0 or 1)
  M.set_height(win, math.min(needed, math.max(limit, 2)))
  return vim.api.nvim_win_get_height(win) >= needed
end

--- Returns a function that gives this tab page's windows their sizes back, if they are still the
--- same windows.
---@return fun()
function M.save_sizes()
  local win, layout, sizes = vim.api.nvim_get_current_win(), vim.fn.winlayout(), vim.fn.winrestcmd()
  return function()
    local tab = vim.fn.win_id2tabwin(win)[1]
    if tab ~= 0 and vim.deep_equal(vim.fn.winlayout(tab), layout) then
      vim.fn.win_execute(win, sizes)
    end
  end
end

--- A line's text, without its highlights.
---@param line galley.Line
---@return string
function M.plain(line)
  local pieces = vim.tbl_map(function(span)
    return span[1]
  end, line)
  return (table.concat(pieces):gsub("\n", " "))
end

---@param buf integer
---@param row integer
---@param line galley.Line
local function highlight(buf, row, line)
  local column = 0
  for _, span in ipairs(line) do
    local end_column = column + #span[1]
    if span[2] then
      local mark = { end_col = end_column, hl_group = span[2] }
      vim.api.nvim_buf_set_extmark(buf, namespace, row, column, mark)
    end
    column = end_column
  end
end

--- As `nvim_buf_set_lines`, for a buffer that the user cannot change.
---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
function M.set_lines(buf, first, last, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, last, false, lines)
  vim.bo[buf].modifiable = false
end

--- Replaces the rows from `first` up to `last`, which count from 0.
---@param buf integer
---@param first integer
---@param last integer
---@param lines galley.Line[]
function M.write(buf, first, last, lines)
  if last ~= first then
    vim.api.nvim_buf_clear_namespace(buf, namespace, first, last)
  end
  M.set_lines(buf, first, last, vim.tbl_map(M.plain, lines))
  for index, line in ipairs(lines) do
    highlight(buf, first + index - 1, line)
  end
end

---@param content string
---@param group? string
---@return galley.Line[]
function M.lines(content, group)
  return vim.tbl_map(function(line)
    return { { line, group } }
  end, text.lines(content))
end

---@param patch string Unified hunks
---@return galley.Line[]
function M.patch(patch)
  return vim.tbl_map(function(line)
    return { { line, PATCH_GROUPS[line:sub(1, 1)] or "GalleyMuted" } }
  end, text.lines(patch))
end

--- Sets a window's 'winbar'. If it is too long, the end of `left` is truncated.
---@param win integer
---@param left galley.Line
---@param right? galley.Line
function M.bar(win, left, right)
  ---@param line galley.Line
  ---@return string
  local function format(line)
    return table.concat(vim.tbl_map(function(span)
      local escaped = text.one_line(span[1]):gsub("%%", "%%%%")
      return ("%%#%s#%s"):format(span[2] or "WinBar", escaped) .. "%*"
    end, line))
  end
  vim.wo[win][0].winbar = format(left) .. "%<%= " .. format(right or {})
end

--- Picks a window to open a file in: the current one, the previous one, or any ordinary one.
---@return integer?
local function file_window()
  local nearest = { vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr("#")) }
  return vim.iter(vim.list_extend(nearest, vim.api.nvim_tabpage_list_wins(0))):find(function(win)
    return win ~= 0
      and vim.bo[vim.api.nvim_win_get_buf(win)].buftype == ""
      and vim.fn.win_gettype(win) == ""
      and not vim.wo[win].winfixbuf
  end)
end

--- Shows a file. Its name is never put in a command, where it could run code.
---@param path string
---@param line? integer
function M.edit(path, line)
  local buf = vim.fn.bufadd(path)
  vim.bo[buf].buflisted = true
  local win = file_window()
  if win then
    vim.api.nvim_set_current_win(win)
  else
    vim.cmd("topleft vnew")
  end
  vim.cmd.buffer({ count = buf, mods = { hide = true } })
  if line then
    vim.fn.cursor(line, 1)
  end
end

return M
