-- The errors, hovers and definitions of the draft's language servers, in the proposed text.
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

local POLL_MS = 500

local namespace = vim.api.nvim_create_namespace("galley.language")

--- The protocol counts UTF-16 code units, and Neovim counts bytes.
---@param line string?
---@param character integer
---@return integer
local function column_of(line, character)
  local column = vim.fn.byteidxcomp(line or "", character, true)
  return column < 0 and #(line or "") or column
end

---@param lines string[]
---@param found galley.ProblemsResponse
---@return vim.Diagnostic[]
local function diagnostics_of(lines, found)
  return vim.tbl_map(function(problem)
    local first, last = problem.start, problem["end"]
    return {
      lnum = math.min(first.line, #lines - 1),
      col = column_of(lines[first.line + 1], first.character),
      end_lnum = math.min(last.line, #lines - 1),
      end_col = column_of(lines[last.line + 1], last.character),
      message = problem.message,
      severity = vim.diagnostic.severity.ERROR,
      source = found.source,
    }
  end, found.problems)
end

--- Asks until the check has ended, or the pane shows another text.
---@async
---@param review galley.Review
---@param proposal galley.Proposal
local function follow_problems(review, proposal)
  local session, pane, buf = review.session, review.pane, review.pane.buf
  local params = { id = proposal.change.id, recheck = true }
  while view.exists(buf) do
    local found = task.try(session.request, session, "_galley/problems", params)
    if not found or not view.exists(buf) or pane.proposal ~= proposal or pane:is_editing() then
      return
    end
    if found.revision == proposal.change.revision then
      ---@cast buf integer
      vim.diagnostic.set(namespace, buf, diagnostics_of(proposal.new, found), {
        virtual_text = true,
      })
    end
    if not found.pending then
      return
    end
    params.recheck = false
    task.await(function(done)
      vim.defer_fn(done, POLL_MS)
    end)
  end
end

---@param review galley.Review
function M.attach(review)
  local proposal = review.pane.proposal
  if proposal and proposal.change.hasText and proposal.after ~= "" then
    task.run(follow_problems, review, proposal)
  end
end

--- Returns nothing if the cursor has left the text meanwhile.
---@async
---@param review galley.Review
---@param want "hover"|"definition"
---@return galley.SymbolResponse?
local function ask(review, want)
  local buf, proposal = vim.api.nvim_get_current_buf(), review.pane.proposal
  if not proposal or buf ~= review.pane.buf then
    return task.fail("Language servers know only the proposed text.")
  end
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local character = vim.fn.strutf16len(vim.api.nvim_get_current_line():sub(1, column), 1)
  local answer = review.session:request("_galley/symbol", {
    id = proposal.change.id,
    position = { line = row - 1, character = character },
    want = want,
  })
  if answer.failure then
    task.fail("%s", answer.failure)
  end
  return buf == vim.api.nvim_get_current_buf() and answer or nil
end

---@async
---@param review galley.Review
function M.hover(review)
  local answer = ask(review, "hover")
  if not answer then
    return
  elseif answer.hover == "" then
    task.fail("The language server knows nothing about this.")
  end
  local lines = vim.split(answer.hover, "\r?\n")
  vim.lsp.util.open_floating_preview(lines, "markdown", { border = "rounded", focus_id = "galley" })
end

--- The position is the draft's, so a changed file opens as its proposal.
---@async
---@param review galley.Review
function M.definition(review)
  local answer = ask(review, "definition")
  if not answer then
    return
  end
  local target = answer.definitions[1] or task.fail("The language server finds no definition.")
  local line = target.position.line + 1
  local changed = vim.iter(review.session.draft:sorted_changes()):find(function(change)
    return change.path == target.path and change.hasText
  end)
  if changed then
    review:reveal(changed.id)
    -- `reveal` loads the change in the background, whereas `reload` can be waited for.
    review:reload()
    if not review.pane.proposal or review.pane.proposal.change.path ~= target.path then
      return
    end
    review.pane:go_to(line)
  else
    -- The file's name is never put in a command, where it could run code.
    local buf = vim.fn.bufadd(target.path)
    vim.bo[buf].buflisted = true
    vim.cmd.sbuffer({ buf, mods = { tab = vim.fn.tabpagenr() } })
  end
  vim.fn.cursor(line, column_of(vim.fn.getline(line), target.position.character) + 1)
end

return M
