-- String and line helpers.
local M = {}

local lpeg = vim.lpeg --[[@as table]]
local CHARACTER = lpeg.utfR(0, 0xD7FF) + lpeg.utfR(0xE000, 0x10FFFF)
local AS_UTF8 = lpeg.Cs((CHARACTER ^ 1 + lpeg.P(1) / "\239\191\189") ^ 0)

--- Puts U+FFFD in place of each byte that is not UTF-8.
---@param bytes string
---@return string
function M.to_utf8(bytes)
  return AS_UTF8:match(bytes)
end

---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

--- How a process has ended, such as "status 1" or "signal 9".
---@param exit vim.SystemCompleted
---@return string
function M.exit(exit)
  return exit.signal ~= 0 and "signal " .. exit.signal or "status " .. exit.code
end

--- Splits text for display, at LF or CRLF, and drops leading and trailing empty lines.
---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub("\r\n", "\n"), "\n", { plain = true, trimempty = true })
end

---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("%c+", " "))
end

--- The start of the text, in at most `width` screen cells.
---@param text string
---@param width integer
---@return string
function M.clip(text, width)
  local clipped = vim.fn.strcharpart(text, 0, math.max(width, 0))
  while clipped ~= "" and vim.fn.strdisplaywidth(clipped) > width do
    clipped = vim.fn.strcharpart(clipped, 0, vim.fn.strchars(clipped) - 1)
  end
  return clipped
end

--- Breaks one line into several of at most `width` cells, after a space where there is one.
---@param text string
---@param width integer
---@return string[]
function M.wrap(text, width)
  local lines = {}
  while text ~= "" do
    local line = M.clip(text, math.max(width, 8))
    line = line ~= text and line:match("^.* ") or line
    table.insert(lines, line)
    text = text:sub(#line + 1)
  end
  return lines
end

--- Whether the text has line breaks, and all of them are CRLF.
---@param text string
---@return boolean
function M.is_dos(text)
  return text:find("\r\n", 1, true) ~= nil and not (" " .. text):find("[^\r]\n")
end

--- Returns a file's lines, and whether it ends with a newline. `join` is the inverse.
---@param text string
---@param ending string
---@return string[], boolean
function M.split(text, ending)
  local lines = vim.split(text, ending, { plain = true })
  local has_eol = #lines > 1 and lines[#lines] == ""
  if has_eol then
    table.remove(lines)
  end
  return lines, has_eol
end

---@param lines string[]
---@param ending string
---@param has_eol boolean
---@return string
function M.join(lines, ending, has_eol)
  return table.concat(lines, ending) .. (has_eol and ending or "")
end

--- Where two lists of lines differ, as Neovim's own diff sees it.
---@param old string[]
---@param new string[]
---@return galley.Hunk[]
function M.differences(old, new)
  ---@diagnostic disable-next-line: deprecated
  local diff = vim.text.diff or vim.diff -- Renamed in Neovim 0.12.
  local found = diff(M.join(old, "\n", true), M.join(new, "\n", true), { result_type = "indices" })
  return vim.tbl_map(function(range)
    local old_start, old_lines, new_start, new_lines = unpack(range)
    return {
      oldStart = old_lines == 0 and old_start + 1 or old_start,
      oldLines = old_lines,
      newStart = new_lines == 0 and new_start + 1 or new_start,
      newLines = new_lines,
    }
  end, found --[[@as integer[][] ]])
end

return M
