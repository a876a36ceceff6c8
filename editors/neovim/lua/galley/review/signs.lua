-- Marks the waiting hunks in the user's own buffers.
local buffer_text = require("galley.editor.buffer_text")
local config = require("galley.config")
local debounce = require("galley.util.debounce")
local events = require("galley.util.events")
local findings = require("galley.editor.findings")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

local DELAY_MS = 100
--- Above the signs of git plugins, and below those of diagnostics.
local PRIORITY = 9
local HINT = "  see :Galley hunk"

local namespace = vim.api.nvim_create_namespace("galley.signs")

--- A change's signs, and the revision and version of the buffer that they were made for.
---@class galley.Placed: galley.SignsResponse
---@field change galley.Change
---@field version? integer

---@type table<string, galley.Placed> By the path of the user's file
local placed = {}
--- What each buffer shows: the revision, and the signs by the id of their extmark.
---@type table<integer, { revision: string, signs: table<integer, galley.Sign> }>
local drawn = {}
local lock = task.lock()

--- The loaded buffers that hold files, by their path with links resolved.
---@return table<string, integer>
local function buffers_by_path()
  local found = {}
  for name, buf in pairs(buffer_text.files()) do
    found[vim.fn.resolve(name)] = buf
  end
  return found
end

---@async
---@param session galley.Session
---@param change galley.Change
---@param buf? integer
---@return galley.Placed
function M.fetch(session, change, buf)
  local version = buf and vim.api.nvim_buf_get_changedtick(buf)
  local content = buf and vim.bo[buf].modified and buffer_text.get(buf) or nil
  local result = session:request("_galley/signs", { id = change.id, text = content })
  return { change = change, version = version, revision = result.revision, signs = result.signs }
end

--- The first and last row that a sign covers. An insertion gets the row above it, as in gitsigns.
---@param sign galley.Sign
---@return integer, integer
function M.rows(sign)
  if sign.lines == 0 then
    return math.max(1, sign.start - 1), math.max(1, sign.start - 1)
  end
  return sign.start, sign.start + sign.lines - 1
end

--- The lines that would take the place of a sign's, without their endings.
---@param sign galley.Sign
---@return string[]
function M.new_lines(sign)
  return sign.text == "" and {} or (text.split(sign.text:gsub("\r\n", "\n"), "\n"))
end

---@param sign galley.Sign
---@return string text, string group
local function look_of(sign)
  if sign.overlaps then
    return "!»", "GalleyError"
  elseif sign.lines == 0 then
    return "+»", "GalleyAdded"
  elseif sign.text == "" then
    return "-»", "GalleyRemoved"
  end
  return "~»", "GalleyChanged"
end

---@param buf integer
---@param shown? galley.Placed
local function draw(buf, shown)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  if not shown then
    return
  end
  drawn[buf] = { revision = shown.revision, signs = {} }
  local count = vim.api.nvim_buf_line_count(buf)
  for index, sign in ipairs(shown.signs) do
    local first, last = M.rows(sign)
    local sign_text, group = look_of(sign)
    local id = vim.api.nvim_buf_set_extmark(buf, namespace, math.min(first, count) - 1, 0, {
      end_row = math.min(last, count) - 1,
      sign_text = sign_text,
      sign_hl_group = group,
      priority = PRIORITY,
      virt_text = index == 1 and { { HINT, "GalleyMuted" } } or nil,
    })
    drawn[buf].signs[id] = sign
  end
end

--- Returns a test for whether a sign is among those that a buffer shows at this moment. The user's
--- own edits and decisions make new revisions too, so a hunk is compared by its place and text.
---@param buf integer
---@return fun(sign: galley.Sign, revision: string): boolean
function M.snapshot(buf)
  local shown, marks = drawn[buf], vim.api.nvim_buf_get_extmarks(buf, namespace, 0, -1, {})
  return function(sign, revision)
    if not shown then
      return false
    elseif not sign.hunk then
      -- A decision on such a sign is about the whole change.
      return revision == shown.revision
    end
    return vim.iter(marks):any(function(mark)
      local other = shown.signs[mark[1]]
      local is_same = other.text == sign.text and other.lines == sign.lines
      return is_same and mark[2] + 1 == M.rows(sign)
    end)
  end
end

--- Converts a line of the draft's text to the line that has the same code in the user's.
---@param line integer
---@param signs galley.Sign[]
---@return integer
local function users_line(line, signs)
  local shift = 0
  for _, sign in ipairs(signs) do
    local count = #M.new_lines(sign)
    if line < sign.newStart then
      break
    elseif line < sign.newStart + count then
      local first, last = M.rows(sign)
      return math.min(first + line - sign.newStart, last)
    end
    shift = (sign.start + sign.lines) - (sign.newStart + count)
  end
  return line + shift
end

--- The server places findings in the draft, but they are shown in the user's files.
local function show_findings()
  findings.show(vim.tbl_map(function(finding)
    local signs = placed[finding.path] and placed[finding.path].signs or {}
    local lines = { line = users_line(finding.line, signs) }
    lines.endLine = users_line(finding.endLine, signs)
    return vim.tbl_extend("force", finding, lines)
  end, sessions.current and sessions.current.status.findings or {}))
end

---@param session galley.Session
---@param path string
---@return boolean
local function has_finding(session, path)
  return vim.iter(session.status.findings):any(function(finding)
    return finding.path == path
  end)
end

--- Fetches the signs of each change whose file is loaded or has a finding, unless they are known.
---@async
---@param session galley.Session
---@return table<string, galley.Placed>
local function fetch_all(session)
  local found, buffers = {}, buffers_by_path()
  for _, change in ipairs(vim.tbl_values(session.draft.changes)) do
    local path = change.from or change.path
    local buf = buffers[path] and vim.api.nvim_buf_is_loaded(buffers[path]) and buffers[path] or nil
    local known = placed[path]
    local version = buf and vim.api.nvim_buf_get_changedtick(buf)
    if known and known.change == change and known.version == version then
      found[path] = known
    elseif change.hasText and (buf or has_finding(session, path)) then
      -- The change may have been decided meanwhile, and then has no signs.
      found[path] = task.try(M.fetch, session, change, buf)
    end
  end
  return found
end

---@async
local function update()
  local session = sessions.current and sessions.open[sessions.current.id]
  placed = session and fetch_all(session) or {}
  drawn = {}
  for path, buf in pairs(buffers_by_path()) do
    draw(buf, config.get().signs and placed[path] or nil)
  end
  show_findings()
end

local update_soon = debounce(DELAY_MS, function()
  task.run(lock, update)
end)

local last_findings = {} ---@type galley.Finding[]

function M.listen()
  events.on("Changes", update_soon)
  events.on("Session", update_soon)
  events.on("Status", function()
    local latest = sessions.current and sessions.current.status.findings or {}
    if not vim.deep_equal(latest, last_findings) then
      last_findings = latest
      show_findings()
      update_soon()
    end
  end)
  events.autocmd({ "BufReadPost", "BufWritePost", "TextChanged", "InsertLeave" }, {}, function(args)
    if
      vim.bo[args.buf].buftype == ""
      and sessions.current
      and next(sessions.current.draft.changes)
    then
      update_soon()
    end
  end)
end

return M
