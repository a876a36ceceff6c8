-- The windows that show one proposal: its text, with the user's beside it in diff mode.
local marks = require("galley.review.marks")
local view = require("galley.ui.view")

local M = {}

local DESCRIPTION_HEIGHT = 5

---@class galley.Pane
---@field win integer
---@field proposal? galley.Proposal
---@field buf? integer The proposed text
---@field old_buf? integer The user's text, in diff mode
---@field package description_buf? integer
local Pane = {}
Pane.__index = Pane

---@param win integer
---@return galley.Pane
function M.new(win)
  return setmetatable({ win = win, buf = vim.api.nvim_win_get_buf(win) }, Pane)
end

---@param side string
---@param proposal galley.Proposal
---@param lines string[]
---@return integer
local function text_buffer(side, proposal, lines)
  local change = proposal.change
  local buf = view.buffer(side .. "/" .. change.name)
  view.set_lines(buf, 0, -1, lines)
  vim.b[buf].galley_path = side == "yours" and change.from or change.path
  if change.hasText then
    vim.bo[buf].filetype = vim.filetype.match({ filename = change.path, buf = buf }) or ""
  end
  return buf
end

---@param win integer
local function diff_this(win)
  vim.api.nvim_win_call(win, vim.cmd.diffthis)
  view.configure(win, { foldcolumn = "0" })
end

--- Moves the cursor to the main window first, if it is in one that will close.
---@package
function Pane:close_side_windows()
  local current = vim.api.nvim_get_current_buf()
  if current == self.old_buf or current == self.description_buf then
    vim.api.nvim_set_current_win(self.win)
  end
  view.delete(self.old_buf)
  view.delete(self.description_buf)
  self.old_buf, self.description_buf = nil, nil
  vim.api.nvim_win_call(self.win, vim.cmd.diffoff)
end

---@package
---@param buf integer
function Pane:replace_buffer(buf)
  vim.wo[self.win].winfixbuf = false
  vim.api.nvim_win_set_buf(self.win, buf)
  self.buf = buf
  view.configure(self.win, { winfixbuf = true })
end

---@package
---@param description string
function Pane:open_description(description)
  self.description_buf = view.buffer("about")
  view.write(self.description_buf, 0, -1, view.lines(description, "GalleyWarning"))
  local place = { split = "above", win = self.win, height = 1 }
  view.fit(view.panel(self.description_buf, place, { winfixheight = true }), DESCRIPTION_HEIGHT)
end

---@package
---@param proposal galley.Proposal
function Pane:open_old(proposal)
  self.old_buf = text_buffer("yours", proposal, proposal.old)
  local place = { split = "left", win = self.win }
  local win = view.panel(self.old_buf, place, { number = true, smoothscroll = false })
  view.bar(win, { { "Yours", "GalleyMuted" } })
  diff_this(win)
  diff_this(self.win)
end

function Pane:clear()
  self:close_side_windows()
  if self.proposal then
    self:replace_buffer(view.buffer("review"))
  end
  self.proposal = nil
  view.configure(self.win, { winbar = "", number = false, fillchars = "eob: " })
end

---@param proposal galley.Proposal
---@param is_inline boolean
function Pane:show(proposal, is_inline)
  -- Clearing first frees the buffer's name for reuse.
  self:clear()
  self.proposal = proposal
  self:replace_buffer(text_buffer("proposed", proposal, proposal:lines()))
  local has_text = proposal.change.hasText
  view.configure(self.win, {
    conceallevel = 0,
    fillchars = "eob: ,fold: ",
    foldcolumn = "0",
    foldenable = false,
    linebreak = true,
    number = has_text,
    signcolumn = has_text and "yes" or "no",
    statuscolumn = "",
    wrap = not proposal:has_two_sides(),
  })
  if has_text and proposal.description ~= "" then
    self:open_description(proposal.description)
  end
  if proposal:has_two_sides() and not is_inline then
    self:open_old(proposal)
  end
  marks.draw(self.buf, proposal, is_inline)
  self:draw_bar()
end

---@param shown galley.Note[]
function Pane:draw_notes(shown)
  if view.exists(self.buf) then
    local info = vim.fn.getwininfo(self.win)[1]
    marks.draw_notes(self.buf, self.proposal, shown, info.width - info.textoff)
  end
end

--- Whether the cursor is in the user's side of the diff.
---@return boolean
function Pane:is_in_old()
  return vim.api.nvim_get_current_buf() == self.old_buf
end

--- The hunk under the cursor, from 1.
---@return integer?
function Pane:hunk()
  local is_old = self:is_in_old()
  local row = is_old and vim.fn.line(".") or vim.fn.line(".", self.win)
  return self.proposal and self.proposal:hunk_at(row, is_old)
end

---@return boolean
function Pane:is_editing()
  return view.exists(self.buf) and vim.bo[self.buf].modifiable
end

function Pane:draw_bar()
  local proposal = self.proposal
  if not proposal then
    return
  end
  local hint = ""
  if self:is_editing() then
    hint = ":w keeps your edit, :e! drops it"
  elseif proposal.change.conflict and proposal.change.kind == "git" then
    hint = "r drops the commits, C has the agent redo them"
  elseif proposal.change.conflict then
    hint = proposal.editable and "e resolves it" or "r rejects it"
  elseif #proposal.hunks > 0 then
    hint = ("hunk %s/%d"):format(self:hunk() or "-", #proposal.hunks)
    hint = proposal:was_seen(self:hunk()) and "seen, " .. hint or hint
  end
  view.bar(self.win, { { proposal.change.title, "GalleyTitle" } }, { { hint, "GalleyKey" } })
end

---@param row integer
function Pane:go_to(row)
  vim.api.nvim_win_call(self.win, function()
    vim.fn.cursor(row, 1)
    vim.cmd("normal! zvzz")
    -- Virtual lines above line 1 would otherwise be scrolled out of view.
    if vim.fn.line("w0") == 1 then
      local above = vim.api.nvim_win_text_height(0, { start_row = 0, end_row = 0 }).fill
      vim.fn.winrestview({ topfill = above })
    end
  end)
  local old_win = view.window_of(self.old_buf)
  if old_win then
    local hunk = self.proposal.hunks[self.proposal:hunk_at(row)]
    vim.api.nvim_win_call(old_win, function()
      vim.fn.cursor(hunk and hunk.oldStart or 1, 1)
    end)
    vim.api.nvim_win_call(self.win, vim.cmd.syncbind)
  end
  self:draw_bar()
end

function Pane:close()
  view.delete(self.old_buf)
  view.delete(self.description_buf)
  view.delete(self.buf)
end

return M
