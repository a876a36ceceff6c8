-- Renders each entry of a conversation as Markdown lines.
local text = require("galley.util.text")
local view = require("galley.ui.view")

local M = {}

local LIVE_LINES = 5
local CUT_MARK = { "… <CR>", "GalleyWarning" }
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

--- The model's question to the user, which is part of the conversation and so is never folded.
---@param call galley.Entry
---@return boolean
local function is_question(call)
  return call.tool == "other" and vim.startswith(call.title or "", "Ask: ")
end

---@param entry galley.Entry
---@return boolean
local function has_long_title(entry)
  return #text.lines(entry.title or "") > 1
end

---@param entry galley.Entry
---@return galley.Line
local function head_of(entry)
  if entry.kind == "thought" then
    return {
      { entry.is_live and "● " or "· ", "GalleyMuted" },
      { entry.is_live and "Thinking" or "Thought", "GalleyMuted" },
    }
  end
  local summary = entry.summary and entry.summary ~= "" and not is_question(entry)
  local is_cut = has_long_title(entry) and not is_question(entry)
  return {
    MARKS[entry.status],
    { is_cut and text.lines(entry.title)[1] .. " …" or text.one_line(entry.title) },
    summary and { "  " .. entry.summary, "GalleyMuted" } or nil,
  }
end

--- A step's first line, in `width` cells. If anything is left out, a mark says so.
---@param entry galley.Entry
---@param width integer
---@return galley.Line
function M.head(entry, width)
  local head = head_of(entry)
  if vim.fn.strdisplaywidth(view.plain(head)) <= width and not has_long_title(entry) then
    return head
  end
  local mark, summary = head[1], head[3]
  local title = text.one_line(entry.title and text.lines(entry.title)[1] or head[2][1])
  local room = width - vim.fn.strdisplaywidth(mark[1] .. CUT_MARK[1])
  local summary_width = summary and vim.fn.strdisplaywidth(summary[1]) or 0
  local title_width = vim.fn.strdisplaywidth(title)
  if summary_width <= math.max(room / 3, room - title_width) then
    return { mark, { text.clip(title, room - summary_width) }, CUT_MARK, summary }
  end
  local words = has_long_title(entry) and title or title .. summary[1]
  return { mark, { text.clip(words, room) }, CUT_MARK }
end

---@param call galley.Entry
---@return galley.Line[]
local function call_lines(call)
  if is_question(call) then
    local answer = call.text:gsub("^The user answers: ", "You: ")
    return vim.list_extend(
      { head_of(call) },
      vim.tbl_map(function(line)
        return { { "  " .. line, "GalleyUser" } }
      end, text.lines(answer))
    )
  end
  local is_patch = call.tool == "edit" and call.status == "completed"
  local body = is_patch and view.patch(call.text) or view.lines(call.text, "GalleyMuted")
  local command = fenced(has_long_title(call) and view.lines(call.title) or {})
  local lines = vim.list_extend({ head_of(call) }, command)
  return vim.list_extend(lines, fenced(call.is_live and tail(body) or body))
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
    return vim.list_extend({ head_of(entry) }, fenced(entry.is_live and tail(lines) or lines))
  end,
  notice = function(entry)
    return view.lines(entry.text, "GalleyMuted")
  end,
  warning = function(entry)
    return view.lines(entry.text, "GalleyWarning")
  end,
  failure = function(entry)
    local advice = view.lines(entry.advice or "", "GalleyKey")
    return vim.list_extend(view.lines(entry.text, "GalleyError"), advice)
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
---@return boolean
function M.folds(entry)
  return M.is_step(entry) and not entry.is_live and not is_question(entry)
end

---@param entry galley.Entry
---@return galley.Line[]
function M.render(entry)
  return RENDERERS[entry.kind](entry)
end

return M
