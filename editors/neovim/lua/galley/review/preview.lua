-- The floating window that shows one waiting hunk at its place in the user's buffer.
local decision_delay = require("galley.ui.decision_delay")
local events = require("galley.util.events")
local keys = require("galley.ui.keys")
local view = require("galley.ui.view")

local M = {}

local buf ---@type integer?
local origin ---@type integer?

---@return boolean
function M.has_focus()
  return buf == vim.api.nvim_get_current_buf()
end

--- Closes the preview, and returns to the window that it was opened from.
function M.close()
  if M.has_focus() and origin and vim.api.nvim_win_is_valid(origin) then
    vim.api.nvim_set_current_win(origin)
  end
  view.delete(buf)
  buf = nil
end

--- The width of the text in a preview that opens from the current window.
---@return integer
function M.width()
  return math.min(math.max(vim.api.nvim_win_get_width(0), 80), vim.o.columns) - 2
end

--- Opens the preview below the cursor, or above it if there is more room, and enters it.
---@param title string
---@param lines galley.Line[]
---@param preview_keys galley.Key[]
function M.open(title, lines, preview_keys)
  M.close()
  origin = vim.api.nvim_get_current_win()
  local shown = view.buffer("hunk", { filetype = "galley-hunk" })
  buf = shown
  view.write(shown, 0, -1, lines)
  keys.set(shown, preview_keys)
  local row = vim.fn.screenpos(origin, vim.fn.line("."), 1).row
  local below, above = vim.o.lines - vim.o.cmdheight - row - 2, row - 3
  local is_below = #lines <= below or below >= above
  local win = view.panel(shown, {
    relative = "editor",
    anchor = is_below and "NW" or "SW",
    row = is_below and row or row - 1,
    col = vim.fn.win_screenpos(origin)[2] - 1,
    width = M.width(),
    height = 1,
    border = "rounded",
    title = " " .. title .. " ",
  })
  local needed = vim.api.nvim_win_text_height(win, {}).all
  local height = math.max(1, math.min(needed, is_below and below or above))
  local more = height < needed and " ↓ more below " or ""
  local footer = more .. " a accept  r reject  c note  ]c next  q close "
  vim.api.nvim_win_set_config(win, { height = height, footer = footer, footer_pos = "right" })
  vim.api.nvim_set_current_win(win)
  decision_delay.start()
  events.autocmd("WinLeave", { buffer = shown }, function()
    vim.schedule_wrap(view.delete)(shown)
  end)
end

return M
