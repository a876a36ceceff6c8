-- The files, hunks and lines that the user has marked, to check and land them together.
local M = {}

local namespace = vim.api.nvim_create_namespace("galley.selection")

---@type table<galley.Session, galley.Target[]>
local marked = setmetatable({}, { __mode = "k" })

--- A mark is for the revision that was shown, so it ends with that.
---@param session galley.Session
---@return galley.Target[]
function M.of(session)
  marked[session] = vim.tbl_filter(function(mark)
    local change = session.draft.changes[mark.change.id]
    return change ~= nil and change.revision == mark.change.revision
  end, marked[session] or {})
  return marked[session]
end

--- The mark of a whole file and those of its parts replace each other.
---@param session galley.Session
---@param target galley.Target
function M.toggle(session, target)
  local kept, was_marked = {}, false
  for _, mark in ipairs(M.of(session)) do
    local is_same_file = mark.change.id == target.change.id
    if is_same_file and vim.deep_equal(mark.part, target.part) then
      was_marked = true
    elseif not is_same_file or (mark.part and target.part) then
      table.insert(kept, mark)
    end
  end
  if not was_marked then
    table.insert(kept, target)
  end
  marked[session] = kept
end

---@param targets galley.Target[]
---@return galley.Decision[]
function M.acceptances(targets)
  return vim.tbl_map(function(target)
    local decision =
      { id = target.change.id, revision = target.change.revision, verdict = "accept" }
    return vim.tbl_extend("error", decision, target.part or {})
  end, targets)
end

---@param buf integer
---@param row integer From 1
---@param label string
local function label_row(buf, row, label)
  local last = vim.api.nvim_buf_line_count(buf)
  vim.api.nvim_buf_set_extmark(buf, namespace, math.max(math.min(row, last), 1) - 1, 0, {
    virt_text = { { label, "GalleyOk" } },
  })
end

---@param proposal galley.Proposal
---@param part? galley.Part
---@return integer[]
local function rows_of(proposal, part)
  if not part then
    return { 1 }
  elseif part.hunks then
    return { (proposal:span(part.hunks[1] + 1)) }
  end
  return part.newLines or {}
end

---@param review galley.Review
function M.draw(review)
  local pane, labels = review.pane, {}
  local proposal = not pane:is_editing() and vim.api.nvim_buf_is_valid(pane.buf) and pane.proposal
  vim.api.nvim_buf_clear_namespace(review.list_buf, namespace, 0, -1)
  if proposal then
    vim.api.nvim_buf_clear_namespace(pane.buf, namespace, 0, -1)
  end
  for _, mark in ipairs(M.of(review.session)) do
    labels[mark.change.id] = mark.part and "partly marked" or "marked"
    if proposal and proposal.change.revision == mark.change.revision then
      for _, row in ipairs(rows_of(proposal, mark.part)) do
        label_row(pane.buf, row, mark.part and "marked" or "file marked")
      end
    end
  end
  for id, label in pairs(labels) do
    local row = review:row_of(id)
    if row then
      label_row(review.list_buf, row, label)
    end
  end
end

return M
