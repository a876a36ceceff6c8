-- Updates the user's buffers when changes land.
local buffer_text = require("galley.editor.buffer_text")
local text = require("galley.util.text")

local M = {}

local BOM = "\239\187\191"

---@param old string
---@param request galley.EditBufferRequest
---@return string
local function edited(old, request)
  local lines = {}
  for line in old:gmatch("[^\n]*\n?") do
    table.insert(lines, line)
  end
  local pieces, next_line = {}, 1
  for _, edit in ipairs(request.edits) do
    vim.list_extend(pieces, lines, next_line, edit.start - 1)
    table.insert(pieces, edit.text)
    next_line = edit.start + edit.lines
  end
  return table.concat(vim.list_extend(pieces, lines, next_line))
end

--- Answers `_galley/editBuffer`.
---@param request galley.EditBufferRequest
---@return galley.EditBufferResponse
function M.edit_buffer(request)
  local buf = buffer_text.files()[request.path]
  if not buf or vim.api.nvim_buf_get_changedtick(buf) ~= request.version then
    return { applied = false }
  end
  buffer_text.set(buf, edited(buffer_text.get(buf), request))
  return { applied = true }
end

---@param bytes string
---@return boolean
local function is_utf8_text(bytes)
  return not bytes:find("%z") and text.to_utf8(bytes) == bytes
end

--- Converts to UTF-8, keeping any BOM. Returns nil if the conversion would be lossy.
---@param bytes string
---@param encoding string
---@return string?
local function convert(bytes, encoding)
  -- Neovim's "utf-16" is big-endian, while iconv's guesses the byte order and drops the BOM.
  if encoding == "utf-16" then
    bytes, encoding = bytes:gsub("(.)(.)", "%2%1"), "utf-16le"
  end
  local converted = vim.iconv(bytes, encoding, "utf-8")
  return converted and vim.iconv(converted, "utf-8", encoding) == bytes and converted or nil
end

--- Returns nil if the file is no longer text in that encoding.
---@param bytes string
---@param encoding string
---@return string?
local function decode(bytes, encoding)
  local is_utf8 = is_utf8_text(bytes)
  if encoding == "" or encoding == "utf-8" then
    return is_utf8 and bytes or nil
  end
  local content = convert(bytes, encoding)
  -- UTF-8 is also valid Latin-1 and often valid UTF-16, but would be garbled if read as those.
  local was_recoded = is_utf8 and content ~= bytes
  return content and not was_recoded and is_utf8_text(content) and content or nil
end

--- Marks the buffer as matching the file on disk, so that Neovim does not warn of a change. Only a
--- write or a reload does that, and a reload would leave marks on the wrong lines, so this runs
--- `:write` with a handler that writes nothing.
---@param buf integer
local function mark_saved(buf)
  local handler = vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buf,
    callback = function()
      vim.bo[buf].modified = false
    end,
  })
  local was_readonly = vim.bo[buf].readonly
  vim.api.nvim_buf_call(buf, function()
    local ignored = vim.o.eventignore
    vim.o.eventignore = ""
    pcall(vim.cmd.write, { bang = true, mods = { silent = true } })
    vim.o.eventignore = ignored
  end)
  vim.api.nvim_del_autocmd(handler)
  vim.bo[buf].readonly = was_readonly
end

--- Deletes the buffer of a removed file, and keeps its windows open.
---@param buf integer
local function delete_buffer(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_call(win, function()
      vim.cmd.enew({ bang = true })
    end)
  end
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, {})
  end
end

---@param buf integer
---@param path string
local function reload(buf, path)
  if vim.fn.filereadable(path) == 0 then
    delete_buffer(buf)
    return
  end
  local content = decode(vim.fn.readblob(path), vim.bo[buf].fileencoding)
  if not content then
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("silent edit!")
    end)
    return
  end
  local has_bom = vim.startswith(content, BOM) and not vim.bo[buf].binary
  buffer_text.set(buf, has_bom and content:sub(#BOM + 1) or content)
  if vim.bo[buf].bomb ~= has_bom then
    vim.bo[buf].bomb = has_bom
  end
  mark_saved(buf)
end

--- Handles `_galley/landed`. A modified buffer is skipped, and gets Neovim's own warning.
---@param paths string[] With links resolved
function M.reload_buffers(paths)
  local landed = {}
  for _, path in ipairs(paths) do
    landed[path] = true
  end
  for name, buf in pairs(buffer_text.files()) do
    if (landed[name] or landed[vim.fn.resolve(name)]) and not vim.bo[buf].modified then
      reload(buf, name)
    end
  end
end

return M
