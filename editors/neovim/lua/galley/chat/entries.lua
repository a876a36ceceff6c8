-- Renders each entry of a conversation as Markdown lines.
local text = require("galley.util.text")
local view = require("galley.ui.view")

local M = {}

local LIVE_LINES = 5
local MARKS = {
  pending = { "○ ", "GalleyMuted" },
  in_progress = { "● ", "GalleyWarning" },
  completed = { "✓ ", "GalleyOk" },
  failed = { "✗ ", "GalleyError" },
}

---@param lines galley.Line[]
---@return galley.Line[]
local function tail(lines)
  return vim.list_slice(lines, math.max(1, #lines - LIVE_LINES + 1))
end

--- Puts plain text in a fence that nothing in it can close.
---@param lines galley.Line[]
---@return galley.Line[]
local function fenced(lines)
  if #lines == 0 then
    return lines
  end
  local length = 3
  for _, line in ipairs(lines) do
    length = math.max(length, #line[1][1]:match("^%s*(`*)") + 1)
  end
  local fence = { { ("`"):rep(length), "GalleyMuted" } }
  return vim.list_extend(vim.list_extend({ fence }, lines), { fence })
end

--- Closes a fence that the text leaves open, which would swallow all that follows.
---@param content string
---@return galley.Line[]
local function markdown(content)
  local lines, open = view.lines(content), nil
  for _, line in ipairs(lines) do
    local fence, rest = line[1][1]:match("^([`~][`~][`~]+)(.*)")
    if fence and not open and not rest:find("`") then
      open = fence
    elseif fence and open and vim.startswith(fence, open) and vim.trim(rest) == "" then
      open = nil
    end
  end
  return vim.list_extend(lines, { open and { { open } } })
end

---@param call galley.Entry
---@return galley.Line[]
local function call_lines(call)
  local title = text.lines(call.title)
  local head = { MARKS[call.status], { (title[1] or "") .. (#title > 1 and " …" or "") } }
  if call.summary then
    table.insert(head, { "  " .. call.summary, "GalleyMuted" })
  end
  local is_patch = call.tool == "edit" and call.status == "completed"
  local body = is_patch and view.patch(call.text) or view.lines(call.text, "GalleyMuted")
  if call.is_live then
    body = tail(body)
  elseif #title > 1 then
    body = vim.list_extend(view.lines(call.title), body)
  end
  return vim.list_extend({ head }, fenced(body))
end

---@type table<string, fun(entry: galley.Entry): galley.Line[]>
local RENDERERS = {
  call = call_lines,
  model = function(entry)
    return markdown(entry.text)
  end,
  user = function(entry)
    local lines = vim.tbl_map(function(line)
      return { { "> " .. line, "GalleyUser" } }
    end, text.lines(entry.text))
    if entry.open_file and #lines > 0 then
      table.insert(lines[#lines], { "  with " .. entry.open_file, "GalleyMuted" })
    end
    return lines
  end,
  thought = function(entry)
    local lines = view.lines(entry.text, "GalleyMuted")
    local head = { { entry.is_live and "● Thinking" or "· Thought", "GalleyMuted" } }
    return vim.list_extend({ head }, fenced(entry.is_live and tail(lines) or lines))
  end,
  notice = function(entry)
    return view.lines(entry.text, "GalleyMuted")
  end,
  failure = function(entry)
    return view.lines(entry.text, "GalleyError")
  end,
  listing = function(entry)
    return fenced(view.lines(entry.text, "Normal"))
  end,
  todos = function(entry)
    return vim.tbl_map(function(todo)
      return { { "  " }, MARKS[todo.status], { todo.content } }
    end, entry.todos)
  end,
}

--- A step is a tool call or a thought. Steps have no blank lines between them, and fold when done.
---@param entry? galley.Entry
---@return boolean
function M.is_step(entry)
  return entry ~= nil and (entry.kind == "call" or entry.kind == "thought")
end

---@param entry galley.Entry
---@return galley.Line[]
function M.render(entry)
  return RENDERERS[entry.kind](entry)
end

return M
