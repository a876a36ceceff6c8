-- `:Galley hunk`: moves among the waiting hunks of the user's own buffer, shows and decides them.
local decision_delay = require("galley.ui.decision_delay")
local decisions = require("galley.review.decisions")
local notes = require("galley.review.notes")
local preview = require("galley.review.preview")
local review = require("galley.review")
local sessions = require("galley.session.sessions")
local signs = require("galley.review.signs")
local target = require("galley.review.target")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

M.VERBS = { "accept", "next", "note", "preview", "previous", "reject" }

--- The waiting hunks of the current buffer, as it is now.
---@class galley.Waiting
---@field session galley.Session
---@field change galley.Change At the revision of the signs
---@field signs galley.Sign[]
---@field was_drawn fun(sign: galley.Sign, revision: string): boolean When the user gave the command

--- What the last preview showed.
local previewed ---@type { waiting: galley.Waiting, sign: galley.Sign }

---@async
---@return galley.Waiting
local function waiting_here()
  local buf, session = vim.api.nvim_get_current_buf(), sessions.get()
  local path = vim.fn.resolve(vim.api.nvim_buf_get_name(buf))
  local change = session.draft:change_of(path) or task.fail("No change to this file is pending.")
  local was_drawn = signs.snapshot(buf)
  local placed = signs.fetch(session, change, buf)
  local is_same = vim.api.nvim_get_current_buf() == buf and vim.b.changedtick == placed.version
  if not is_same then
    task.fail("The buffer has changed meanwhile.")
  elseif #placed.signs == 0 then
    task.fail("This change has no hunks here. :Galley changes %% shows it.")
  end
  change = vim.tbl_extend("force", change, { revision = placed.revision })
  return { session = session, change = change, signs = placed.signs, was_drawn = was_drawn }
end

--- Fails for a hunk that the agent has added or changed since the signs were drawn.
---@param waiting galley.Waiting
---@param sign galley.Sign
local function require_drawn(waiting, sign)
  if not waiting.was_drawn(sign, waiting.change.revision) then
    task.fail("This hunk has not been shown as it is now. :Galley hunk shows it.")
  end
end

---@param waiting galley.Waiting
---@param row integer
---@return integer?
local function index_at(waiting, row)
  for index, sign in ipairs(waiting.signs) do
    local first, last = signs.rows(sign)
    if first <= row and row <= last then
      return index
    end
  end
end

--- The hunk after or before a row. From the last one, that is the first.
---@param waiting galley.Waiting
---@param row integer
---@param step 1|-1
---@return integer
local function index_from(waiting, row, step)
  local count = #waiting.signs
  for index = step == 1 and 1 or count, step == 1 and count or 1, step do
    local first, last = signs.rows(waiting.signs[index])
    if (step == 1 and first > row) or (step == -1 and last < row) then
      return index
    end
  end
  return step == 1 and 1 or count
end

---@param waiting galley.Waiting
---@param index integer
local function go_to(waiting, index)
  vim.cmd("normal! m'")
  vim.fn.cursor(signs.rows(waiting.signs[index]), 1)
  vim.cmd("normal! zv")
end

---@param waiting galley.Waiting
---@param sign galley.Sign
---@return galley.Target
local function target_of(waiting, sign)
  if sign.hunk then
    return { change = waiting.change, part = { hunks = { sign.hunk } } }
  end
  return { change = waiting.change, extent = target.all_of(waiting.change) }
end

--- The server's hunks, whose line numbers a decision on lines must use.
---@async
---@param waiting galley.Waiting
---@return galley.Hunk[]
local function hunks_of(waiting)
  ---@type galley.ChangeResponse
  local content = waiting.session:request("_galley/change", { id = waiting.change.id })
  if content.change.revision ~= waiting.change.revision then
    task.fail("The change is no longer the one that was shown.")
  end
  return content.byLines and content.hunks or task.fail("This change is decided whole.")
end

---@param hunks galley.Hunk[]
---@param sign galley.Sign
---@return galley.Hunk
local function hunk_of(hunks, sign)
  local hunk = sign.hunk and not sign.overlaps and hunks[sign.hunk + 1]
  return hunk or task.fail("You have edited these lines too. :Galley changes %% shows both.")
end

--- Returns what to decide on for lines that are selected in the user's buffer.
---@async
---@param waiting galley.Waiting
---@param range galley.Range
---@return galley.Target
local function target_of_lines(waiting, range)
  local hunks, part = hunks_of(waiting), { oldLines = {}, newLines = {} }
  for _, sign in ipairs(waiting.signs) do
    local first, last = signs.rows(sign)
    if first <= range.last and range.first <= last then
      require_drawn(waiting, sign)
      local hunk = hunk_of(hunks, sign)
      local shift = hunk.oldStart - sign.start
      local shifted = { first = range.first + shift, last = range.last + shift }
      target.add_lines(part, hunk, shifted, "old", first + shift)
    end
  end
  if #part.oldLines + #part.newLines == 0 then
    task.fail("No changed line is selected.")
  end
  return { change = waiting.change, part = part }
end

--- Returns what to decide on for rows that are selected in the preview, where the old lines come
--- first.
---@async
---@param waiting galley.Waiting
---@param sign galley.Sign
---@param range galley.Range
---@return galley.Target
local function target_of_preview_rows(waiting, sign, range)
  local hunk = hunk_of(hunks_of(waiting), sign)
  local function lines(rows_above, start, count)
    local shift = start - 1 - rows_above
    local shifted = { first = range.first + shift, last = range.last + shift }
    return target.shared_lines(shifted, start, count)
  end
  local part = {
    oldLines = lines(0, hunk.oldStart, hunk.oldLines),
    newLines = lines(hunk.oldLines, hunk.newStart, hunk.newLines),
  }
  return { change = waiting.change, part = part }
end

---@param waiting galley.Waiting
---@param sign galley.Sign
---@return galley.Note[]
local function notes_on(waiting, sign)
  return vim.tbl_filter(function(note)
    return note.hunk == sign.hunk
  end, notes.on(waiting.session, waiting.change))
end

---@async
---@param waiting galley.Waiting
---@param sign galley.Sign
---@param verb string "accept", "reject", "note" or "reject_with_note"
local function decide(waiting, sign, verb)
  local session, chosen, note =
    waiting.session, target_of(waiting, sign), notes_on(waiting, sign)[1]
  if verb == "accept" or verb == "reject" then
    decisions[verb](session, chosen)
  elseif verb == "note" and note then
    notes.edit(session, note)
  else
    decisions.with_note(session, chosen, verb == "note" and "wait" or "reject")
  end
end

---@param waiting galley.Waiting
---@param sign galley.Sign
---@return galley.Line[]
local function preview_lines(waiting, sign)
  local lines = {}
  for _, line in
    ipairs(vim.api.nvim_buf_get_lines(0, sign.start - 1, sign.start - 1 + sign.lines, false))
  do
    table.insert(lines, { { "-" .. line, "GalleyRemoved" } })
  end
  for _, line in ipairs(signs.new_lines(sign)) do
    table.insert(lines, { { "+" .. line, "GalleyAdded" } })
  end
  if sign.overlaps then
    local warning = "You have edited these lines too. :Galley changes % resolves it."
    table.insert(lines, { { warning, "GalleyError" } })
  end
  for _, note in ipairs(notes_on(waiting, sign)) do
    vim.list_extend(lines, notes.lines(note, preview.width()))
  end
  return lines
end

local show ---@type fun(waiting: galley.Waiting, index: integer)

---@param waiting galley.Waiting
---@param index integer
---@return galley.Key[]
local function preview_keys(waiting, index)
  local sign = waiting.signs[index]
  ---@async
  local function on_hunk(verb)
    decision_delay.require_elapsed()
    preview.close()
    decide(waiting, sign, verb)
  end
  ---@async
  local function on_lines(verb)
    local range = target.take_selection()
    decision_delay.require_elapsed()
    preview.close()
    decisions[verb](waiting.session, target_of_preview_rows(waiting, sign, range))
  end
  local function move(step)
    preview.close()
    show(waiting, (index - 1 + step) % #waiting.signs + 1)
  end
  return {
    { "a", "Accept the hunk", on_hunk, "accept" },
    { "r", "Reject the hunk", on_hunk, "reject" },
    { "x", "Reject it, with a note", on_hunk, "reject_with_note" },
    { "c", "Add a note, or edit or remove the one here", on_hunk, "note" },
    { "a", "Accept the selected lines", on_lines, "accept", mode = "x" },
    { "r", "Reject the selected lines", on_lines, "reject", mode = "x" },
    { "]c", "Next hunk", move, 1 },
    { "[c", "Previous hunk", move, -1 },
    { "q", "Close the preview", preview.close },
    { "<Esc>", "Close the preview", preview.close },
  }
end

function show(waiting, index)
  go_to(waiting, index)
  local title = ("%s: hunk %d/%d"):format(waiting.change.title, index, #waiting.signs)
  local lines = preview_lines(waiting, waiting.signs[index])
  preview.open(text.one_line(title), lines, preview_keys(waiting, index))
  previewed = { waiting = waiting, sign = waiting.signs[index] }
end

---@async
---@param word string One of `VERBS`, or nothing for the preview
function M.run(word)
  local verb = word == "" and "preview" or word
  if not vim.list_contains(M.VERBS, verb) then
    task.fail("Write :Galley hunk, and then one of %s.", table.concat(M.VERBS, ", "))
  end
  local is_verdict = verb == "accept" or verb == "reject"
  if
    is_verdict and review.decide_here(verb --[[@as "accept"|"reject"]], "hunk")
  then
    return
  end
  local is_in_preview = preview.has_focus()
  preview.close()
  if is_verdict and is_in_preview then
    review.require_no_edit()
    decide(previewed.waiting, previewed.sign, verb)
    return
  end
  local row = vim.fn.line(".")
  local waiting = waiting_here()
  local index = index_at(waiting, row)
  if verb == "next" or verb == "previous" then
    go_to(waiting, index_from(waiting, row, verb == "next" and 1 or -1))
  elseif verb == "preview" then
    show(waiting, index or index_from(waiting, row, 1))
  else
    review.require_no_edit()
    local sign = waiting.signs[index] or task.fail("The cursor is in no hunk.")
    if is_verdict then
      require_drawn(waiting, sign)
    end
    decide(waiting, sign, verb)
  end
end

---@async
---@param verb string
---@param range galley.Range
function M.run_on_lines(verb, range)
  if verb ~= "accept" and verb ~= "reject" then
    task.fail("Only :Galley hunk accept and :Galley hunk reject take a range.")
  elseif not review.decide_here(verb, range) then
    review.require_no_edit()
    local waiting = waiting_here()
    decisions[verb](waiting.session, target_of_lines(waiting, range))
  end
end

return M
