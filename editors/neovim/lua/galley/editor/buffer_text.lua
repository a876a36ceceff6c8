-- Reads a file's buffer as one string, and updates it with minimal edits.
local text = require("galley.util.text")

local M = {}

local ENDINGS = { unix = "\n", dos = "\r\n", mac = "\r" }

--- The loaded buffers that hold files, by name.
---@return table<string, integer>
function M.files()
  local found = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local name = vim.api.nvim_buf_get_name(buf)
    if vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == "" and name:sub(1, 1) == "/" then
      found[name] = buf
    end
  end
  return found
end

---@param buf integer
---@return string
function M.ending(buf)
  return ENDINGS[vim.bo[buf].fileformat]
end

--- Returns the text in UTF-8, with the file's line endings and no BOM.
---@param buf integer
---@return string
function M.get(buf)
  local lines = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  local is_empty = #lines == 1 and lines[1] == ""
  return is_empty and "" or text.join(lines, M.ending(buf), vim.bo[buf].endofline)
end

--- Writes the buffers with unsaved edits whose name ends in `suffix`.
---@param suffix string
function M.save(suffix)
  for name, buf in pairs(M.files()) do
    if vim.endswith(name, suffix) then
      vim.api.nvim_buf_call(buf, function()
        vim.cmd("silent update")
      end)
    end
  end
end

--- Setting 'undolevels' ends the undo step, even in the middle of an insert.
---@param buf integer
function M.end_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("noautocmd let &g:undolevels = &g:undolevels")
  end)
end

--- Overwrites lines in place where it can, because deleting a line would delete its marks.
---@param buf integer
---@param new string[]
---@param hunk galley.Hunk
local function apply(buf, new, hunk)
  local paired = math.min(hunk.oldLines, hunk.newLines)
  local row = hunk.oldStart - 1
  if hunk.oldLines ~= hunk.newLines then
    local rest = vim.list_slice(new, hunk.newStart + paired, hunk.newStart + hunk.newLines - 1)
    vim.api.nvim_buf_set_lines(buf, row + paired, row + hunk.oldLines, true, rest)
  end
  for offset = 0, paired - 1 do
    -- Vimscript represents a NUL as a newline.
    local line = new[hunk.newStart + offset]:gsub("%z", "\n")
    vim.fn.setbufline(buf, hunk.oldStart + offset, line)
  end
end

--- Sets 'fileformat' to match the line endings of `content`.
---@param buf integer
---@param content string
local function adopt_endings(buf, content)
  local options = vim.bo[buf]
  if options.fileformat ~= "mac" and not options.binary and content:find("\n", 1, true) then
    options.fileformat = text.is_dos(content) and "dos" or "unix"
  end
end

--- Makes a buffer hold `content`, in one undo step. Marks and cursors stay with their lines.
---@param buf integer
---@param content string
function M.set(buf, content)
  local was_modifiable = vim.bo[buf].modifiable
  vim.bo[buf].modifiable = true
  adopt_endings(buf, content)
  local old = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  local new, has_eol = text.split(content, M.ending(buf))
  M.end_undo_step(buf)
  for hunk in vim.iter(text.differences(old, new)):rev() do
    apply(buf, new, hunk)
  end
  M.end_undo_step(buf)
  vim.bo[buf].endofline = has_eol or content == ""
  vim.bo[buf].modifiable = was_modifiable
end

return M
