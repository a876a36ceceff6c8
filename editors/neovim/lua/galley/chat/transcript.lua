-- The buffer that shows a conversation. It redraws only the lines that have changed.
local entries = require("galley.chat.entries")
local events = require("galley.util.events")
local view = require("galley.ui.view")

local M = {}

local REDRAW_MS = 30

local buf ---@type integer
local welcome = {} ---@type galley.Line
local conversation ---@type galley.Conversation?
--- For each entry, its rendered lines and the 0-based row at which they start.
local drawn = {} ---@type { row: integer, lines: galley.Line[], is_finished_step: boolean }[]
local stale = {} ---@type table<integer, boolean>
--- The lines below the last entry, as they should be and as they are.
local footer, drawn_footer = {}, {} ---@type galley.Line[], galley.Line[]
local timer = assert(vim.uv.new_timer(), "no timer")

---@param index integer
---@return galley.Line[]
local function lines_of(index)
  local all = assert(conversation, "nothing is shown").entries
  local lines = entries.render(all[index])
  if index > 1 and not (entries.is_step(all[index - 1]) and entries.is_step(all[index])) then
    table.insert(lines, 1, {})
  end
  return lines
end

--- Folds the finished steps among some entries. The folds are manual, because Neovim computes no
--- others while the user is in Insert mode.
---@param win integer
---@param indices integer[]
local function fold(win, indices)
  vim.api.nvim_win_call(win, function()
    for _, index in ipairs(indices) do
      local row, lines = drawn[index].row, drawn[index].lines
      local first = row + (#lines[1] == 0 and 2 or 1)
      if drawn[index].is_finished_step and first < row + #lines then
        vim.cmd.fold({ range = { first, row + #lines } })
      end
    end
  end)
end

--- Skips the unchanged leading lines, so that a cursor or selection in them is not disturbed.
---@param row integer
---@param old galley.Line[]
---@param new galley.Line[]
local function rewrite(row, old, new)
  local same = 0
  while same < #old and vim.deep_equal(old[same + 1], new[same + 1]) do
    same = same + 1
  end
  local replaces_welcome = #drawn == 0
  view.write(buf, row + same, replaces_welcome and -1 or row + #old, vim.list_slice(new, same + 1))
end

---@return integer[] redrawn The entries that have changed
local function draw()
  local row, redrawn = 0, {}
  while conversation and #drawn > #conversation.entries do
    local removed = table.remove(drawn)
    view.write(buf, removed.row, removed.row + #removed.lines, {})
  end
  for index, entry in ipairs(conversation and conversation.entries or {}) do
    if stale[index] or not drawn[index] then
      local lines = lines_of(index)
      rewrite(row, drawn[index] and drawn[index].lines or {}, lines)
      local is_finished_step = entries.folds(entry)
      drawn[index] = { row = row, lines = lines, is_finished_step = is_finished_step }
      table.insert(redrawn, index)
    end
    drawn[index].row = row
    row = row + #drawn[index].lines
  end
  if #drawn > 0 and not vim.deep_equal(footer, drawn_footer) then
    rewrite(row, drawn_footer, footer)
    drawn_footer = footer
  end
  stale = {}
  return redrawn
end

---@param win integer
local function scroll_to_end(win)
  vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), vim.v.maxcol - 1 })
end

--- A window follows the stream if it was at the end, and the user is not in it.
---@param win integer
---@return boolean
local function follows(win)
  return win ~= vim.api.nvim_get_current_win() and vim.fn.line(".", win) == vim.fn.line("$", win)
end

local function redraw()
  if not view.exists(buf) then
    return
  end
  local windows = view.windows_of(buf)
  local following = vim.tbl_filter(follows, windows)
  local redrawn = draw()
  for _, win in ipairs(windows) do
    fold(win, redrawn)
  end
  vim.iter(following):each(scroll_to_end)
end

local function redraw_soon()
  if not timer:is_active() then
    timer:start(REDRAW_MS, 0, vim.schedule_wrap(redraw))
  end
end

---@param index integer
local function mark_stale(index)
  stale[index] = true
  redraw_soon()
end

---@param lines galley.Line[]
function M.set_footer(lines)
  if not vim.deep_equal(lines, footer) then
    footer = lines
    redraw_soon()
  end
end

--- Recreates a window's folds, and scrolls it to the end.
---@param win integer
function M.attach(win)
  vim.api.nvim_win_call(win, function()
    vim.cmd("silent! normal! zE")
  end)
  fold(win, vim.tbl_keys(drawn))
  scroll_to_end(win)
end

---@param shown? galley.Conversation
function M.show(shown)
  if conversation then
    conversation.on_change = nil
  end
  conversation, drawn, drawn_footer = shown, {}, {}
  if conversation then
    conversation.on_change = mark_stale
  end
  if view.exists(buf) then
    view.write(buf, 0, -1, { welcome })
    draw()
    vim.iter(view.windows_of(buf)):each(M.attach)
  end
end

--- Sets the text that is shown while the conversation is empty.
---@param line galley.Line
function M.set_welcome(line)
  welcome = line
  if view.exists(buf) and #drawn == 0 then
    view.write(buf, 0, -1, { welcome })
  end
end

local function fill()
  M.show(conversation)
  -- Neovim ships the parser, but some packagers leave it out.
  pcall(vim.treesitter.start, buf)
end

--- Returns the buffer, and whether it is new.
---@return integer, boolean
function M.buffer()
  if view.exists(buf) then
    return buf, false
  end
  buf = view.buffer("chat", { bufhidden = "hide", filetype = "markdown" })
  events.autocmd("BufReadCmd", { buffer = buf }, fill)
  fill()
  return buf, true
end

--- Scrolls the windows to the end, so that they follow the stream again.
function M.follow()
  vim.iter(view.windows_of(buf)):each(scroll_to_end)
end

---@param row integer
---@return galley.Entry?
function M.entry_at(row)
  for index, place in ipairs(drawn) do
    if row <= place.row + #place.lines then
      return conversation and conversation.entries[index]
    end
  end
end

--- The 'foldtext' of a step, which Neovim would otherwise cut at the window's edge with no sign.
---@return galley.Line
function M.fold_text()
  local entry = M.entry_at(vim.v.foldstart)
  local head = entry and entries.folds(entry) and entries.head(entry, vim.api.nvim_win_get_width(0))
  return vim.tbl_map(function(span)
    return { span[1], span[2] or "Normal" }
  end, head or { { vim.fn.getline(vim.v.foldstart) } })
end

--- Whether this tab page shows it.
---@return boolean
function M.is_visible()
  return view.window_of(buf) ~= nil
end

return M
