-- Highlights a proposal's buffer. This diff is only for display: decisions use the server's hunks.
local notes = require("galley.review.notes")
local text = require("galley.util.text")

local M = {}

local namespace = vim.api.nvim_create_namespace("galley.review")
local notes_namespace = vim.api.nvim_create_namespace("galley.notes")

---@param buf integer
---@param first integer
---@param last integer
---@param mark vim.api.keyset.set_extmark
local function mark_rows(buf, first, last, mark)
  mark.end_row = last - 1
  vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, mark)
end

---@param buf integer
---@param proposal galley.Proposal
---@param difference galley.Hunk
local function show_removed(buf, proposal, difference)
  local lines, padding = {}, (" "):rep(vim.o.columns)
  local gutter = "-" .. (" "):rep(math.max(vim.o.numberwidth, #tostring(#proposal.new) + 1) + 1)
  for row = difference.oldStart, difference.oldStart + difference.oldLines - 1 do
    local line = proposal.old[row]:gsub("%z", "^@")
    table.insert(lines, { { gutter, "GalleyRemoved" }, { line .. padding, "GalleyRemovedLine" } })
  end
  local row = math.min(difference.newStart, #proposal.new) - 1
  vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, {
    virt_lines = lines,
    virt_lines_above = difference.newStart <= #proposal.new,
    virt_lines_leftcol = true,
    virt_lines_overflow = "scroll",
  })
end

---@param buf integer
---@param proposal galley.Proposal
local function show_inline(buf, proposal)
  for _, difference in ipairs(text.differences(proposal.old, proposal.new)) do
    show_removed(buf, proposal, difference)
    if difference.newLines > 0 then
      local last = difference.newStart + difference.newLines - 1
      mark_rows(buf, difference.newStart, last, { line_hl_group = "GalleyAddedLine" })
    end
  end
end

---@param buf integer
---@param lines string[]
local function show_markers(buf, lines)
  for row, line in ipairs(lines) do
    if line:find("^<<<<<<< ") or line == "=======" or line:find("^>>>>>>> ") then
      mark_rows(buf, row, row, { line_hl_group = "GalleyError" })
    end
  end
end

--- In the listing of ignored output, highlights the user's own files that would be lost.
---@param buf integer
---@param proposal galley.Proposal
local function show_losses(buf, proposal)
  for row, line in ipairs(proposal:lines()) do
    local is_lost = vim.iter(proposal.files or {}):any(function(file)
      return file.action ~= "create" and vim.endswith(line, " " .. file.name)
    end)
    if is_lost then
      mark_rows(buf, row, row, { line_hl_group = "GalleyError" })
    end
  end
end

---@param buf integer
---@param proposal galley.Proposal
---@param shown galley.Note[]
---@param width integer
function M.draw_notes(buf, proposal, shown, width)
  vim.api.nvim_buf_clear_namespace(buf, notes_namespace, 0, -1)
  for _, note in ipairs(shown) do
    local mark = { virt_lines = notes.lines(note, width) }
    vim.api.nvim_buf_set_extmark(buf, notes_namespace, proposal:row_of(note) - 1, 0, mark)
  end
end

---@param buf integer
---@param proposal galley.Proposal
---@param is_inline boolean
function M.draw(buf, proposal, is_inline)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  if not proposal.change.hasText then
    show_losses(buf, proposal)
    return
  elseif proposal.change.conflict then
    show_markers(buf, proposal:lines())
    return
  elseif not proposal:has_two_sides() then
    local sign = proposal.after == "" and { "-", "GalleyRemoved" } or { "+", "GalleyAdded" }
    mark_rows(buf, 1, #proposal:lines(), { sign_text = sign[1], sign_hl_group = sign[2] })
    return
  end
  for index in ipairs(proposal.hunks) do
    local first, last = proposal:span(index)
    local group = proposal:was_seen(index) and "GalleyMuted" or "GalleyChanged"
    mark_rows(buf, first, last, { sign_text = "▌", sign_hl_group = group })
  end
  if is_inline then
    show_inline(buf, proposal)
  end
end

return M
