-- The review's tab page: the list of changes, above the pane that shows the selected one.
local config = require("galley.config")
local decision_delay = require("galley.ui.decision_delay")
local events = require("galley.util.events")
local list = require("galley.review.list")
local notes = require("galley.review.notes")
local outline = require("galley.review.outline")
local pane_in = require("galley.review.pane").new
local proposal_of = require("galley.review.proposal").new
local seen = require("galley.review.seen")
local selection = require("galley.review.selection")
local server = require("galley.server.server")
local steps = require("galley.review.steps")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

local DIFF_COLUMNS = 120

---@class galley.Review
---@field session galley.Session
---@field pane galley.Pane
---@field list_buf integer
---@field list_win integer
---@field rows galley.Change[] As the list shows them
---@field package outline galley.Outline
---@field package opened table<string, boolean> The open headings, by key
---@field steps galley.Steps
---@field is_inline boolean
---@field on_shown fun(review: galley.Review) Called when the pane has new buffers
---@field package tab integer
---@field package origin integer The tab page that the user came from
---@field package requested? galley.Change The change that the pane shows or is fetching
local Review = {}
Review.__index = Review

---@param session galley.Session
---@param on_shown fun(review: galley.Review)
---@return galley.Review
function M.open(session, on_shown)
  local layout = config.get().layout
  local self = setmetatable({ session = session, rows = {}, on_shown = on_shown }, Review)
  self.is_inline = layout == "inline" or (layout == "auto" and vim.o.columns < DIFF_COLUMNS)
  self.outline, self.opened = { rows = {}, headings = {}, nested = {} }, {}
  self.steps = steps.new()
  self.origin = vim.api.nvim_get_current_tabpage()
  vim.cmd.sbuffer({ view.buffer("review"), mods = { tab = vim.fn.tabpagenr() } })
  self.tab = vim.api.nvim_get_current_tabpage()
  self.pane = pane_in(vim.api.nvim_get_current_win())
  self.list_buf = view.buffer("changes", { filetype = "galley-changes" })
  local options = { cursorline = true, winfixheight = true, wrap = false }
  self.list_win = view.panel(self.list_buf, { split = "above", win = -1, height = 2 }, options)
  for _, win in ipairs({ self.list_win, self.pane.win }) do
    events.autocmd("WinClosed", { pattern = tostring(win), once = true }, function()
      vim.schedule_wrap(self.close)(self)
    end)
  end
  return self
end

---@return boolean
function Review:is_open()
  return vim.api.nvim_win_is_valid(self.list_win) and vim.api.nvim_win_is_valid(self.pane.win)
end

--- The review is drawn only while visible, so its window commands never affect another tab page.
---@return boolean
function Review:is_visible()
  return self:is_open() and self.tab == vim.api.nvim_get_current_tabpage()
end

--- Closes the review's tab page if only Galley's own windows, such as the chat, remain in it.
---@param tab integer
local function close_sidebar_tab(tab)
  if not vim.api.nvim_tabpage_is_valid(tab) or vim.fn.tabpagenr("$") == 1 then
    return
  end
  local number = vim.api.nvim_tabpage_get_number(tab)
  if vim.iter(vim.fn.tabpagebuflist(number)):all(view.is_own) then
    vim.cmd.tabclose(number)
  end
end

--- Closes the review, but keeps the pane open if it has an unsaved edit.
function Review:close()
  if self:is_visible() and vim.api.nvim_tabpage_is_valid(self.origin) then
    vim.api.nvim_set_current_tabpage(self.origin)
  end
  view.delete(self.list_buf)
  if not (self.pane:is_editing() and vim.bo[self.pane.buf].modified) then
    self.pane:close()
    close_sidebar_tab(self.tab)
  end
end

--- The change under the list's cursor.
---@return galley.Change?
function Review:selected()
  return self.rows[vim.fn.line(".", self.list_win)]
end

--- The heading under the list's cursor, if that is on one.
---@return galley.Heading?
function Review:heading()
  return self.outline.headings[vim.fn.line(".", self.list_win)]
end

--- Opens or closes the heading that the list's cursor is on or below.
function Review:toggle_heading()
  local row = vim.fn.line(".", self.list_win)
  while self.outline.nested[row] do
    row = row - 1
  end
  local heading = self.outline.headings[row] or task.fail("This row has no files folded below it.")
  self.opened[heading.key] = not heading.is_open
  self:select(row)
  self:draw()
  -- The files of the last heading would otherwise open below the window.
  vim.api.nvim_win_call(self.list_win, function()
    vim.fn.winrestview({ topline = heading.is_open and 1 or row })
  end)
end

--- Shows a proposal. A later revision of the same file opens at the hunk that comes next.
---@param proposal galley.Proposal
function Review:show(proposal)
  local shown = self.pane.proposal
  local is_same = shown and shown.change.id == proposal.change.id
  local sites = (self:heading() or {}).sites
  local index = sites and sites[1].hunks[1] + 1 or 1
  if shown and is_same then
    local row = vim.fn.line(".", self.pane.win)
    index = math.max(1, #vim.tbl_filter(function(stop)
      return stop <= row
    end, shown:jump_rows()))
  end
  if not (shown and is_same and shown.change.revision == proposal.change.revision) then
    decision_delay.start()
  end
  proposal.seen_before = self.session.draft:seen_of(proposal.change).hunks
  self.pane:show(proposal, self.is_inline)
  self:draw_status()
  local stops = proposal:jump_rows()
  self.pane:go_to(stops[math.min(index, #stops)] or 1)
  self:on_shown()
  seen.note_view(self)
end

--- Fetches the selected change, and shows it unless the user has moved on meanwhile.
---@async
function Review:reload()
  self.requested = nil
  if not self:is_visible() or self.pane:is_editing() then
    return
  end
  local change, session = self:selected(), self.session
  self.requested = change
  if not change then
    self.pane:clear()
    self:on_shown()
    return
  end
  local content, failure = task.try(session.request, session, "_galley/change", { id = change.id })
  if failure and failure.code ~= server.NOT_FOUND then
    error(failure)
  elseif self.requested ~= change then
    return
  elseif content and self:is_visible() and not self.pane:is_editing() then
    self:show(proposal_of(content))
  else
    self.requested = nil
  end
end

--- Loads the selected change into the pane, unless it is already there.
function Review:sync_pane()
  if not self.requested or self:selected() ~= self.requested then
    task.run(self.reload, self)
  end
end

---@param row integer
function Review:select(row)
  vim.api.nvim_win_set_cursor(self.list_win, { math.max(1, math.min(row, #self.rows)), 0 })
  self:sync_pane()
end

--- Returns a change's own row, unless that is hidden below a heading.
---@param id? string
---@return integer?
function Review:row_of(id)
  for row, change in ipairs(self.rows) do
    if change.id == id and not self.outline.headings[row] then
      return row
    end
  end
end

--- Selects a change, for which it opens a heading if need be.
---@param id string
function Review:reveal(id)
  local key = not self:row_of(id) and outline.heading_over(self.outline, id)
  if key then
    self.opened[key] = true
    self:draw()
  end
  self:select(self:row_of(id) or 1)
end

--- Selects the change of a file, if one waits.
---@param path? string
function Review:select_path(path)
  for row, change in ipairs(self:is_open() and self.rows or {}) do
    if change.path == path and not self.outline.headings[row] then
      self:select(row)
    end
  end
end

--- Draws what depends on the session's status: the list's bar, and the notes.
function Review:draw_status()
  view.bar(self.list_win, list.bar(self.session))
  selection.draw(self)
  local proposal = self.pane.proposal
  if proposal and not self.pane:is_editing() then
    self.pane:draw_notes(notes.on(self.session, proposal.change))
  end
end

--- Writes the rows again, as they are laid out.
function Review:draw_rows()
  view.write(self.list_buf, 0, -1, list.lines(self.session, self.outline))
  self:draw_status()
end

---@package
---@param key string
---@return integer?
function Review:row_of_heading(key)
  for row, heading in pairs(self.outline.headings) do
    if heading.key == key then
      return row
    end
  end
end

--- Redraws the list. The same change stays selected, or the same row if that change is gone.
function Review:draw()
  local selected, row = self:selected(), vim.fn.line(".", self.list_win)
  local heading = self:heading()
  self.outline = outline.of(self.session, self.opened)
  self.rows = self.outline.rows
  self:draw_rows()
  -- A file can have two rows, of which the selected one stays so.
  local is_in_place = selected
    and (self.rows[row] or {}).id == selected.id
    and not self.outline.headings[row]
  if heading then
    row = self:row_of_heading(heading.key) or row
  elseif not is_in_place then
    row = self:row_of(selected and selected.id) or row
  end
  view.fit(self.list_win, math.floor(vim.o.lines / 4) + 1)
  self:select(row)
  -- Another row may now be under the cursor.
  if not vim.deep_equal({ selected, heading }, { self:selected(), self:heading() }) then
    decision_delay.start()
  end
end

return M
