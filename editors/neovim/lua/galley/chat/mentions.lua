-- Converts a typed prompt to ACP content blocks, resolving its @-mentions.
local diagnostics = require("galley.editor.diagnostics")
local open_file = require("galley.editor.open_file")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

local IMAGE_TYPES = {
  png = "image/png",
  jpg = "image/jpeg",
  jpeg = "image/jpeg",
  gif = "image/gif",
  webp = "image/webp",
}

--- Selections and pasted images, by the name that mentions them.
---@type table<string, acp.ContentBlock>
local attached = {}
local pasted = 0

---@param name string
---@return string
function M.escape(name)
  return "@" .. name:gsub("[%s\\]", "\\%0")
end

---@param uri string
---@param content string
---@return acp.ContentBlock
local function resource(uri, content)
  return { type = "resource", resource = { uri = uri, text = content } }
end

---@param mime_type string
---@param bytes string
---@return acp.ContentBlock
local function image(mime_type, bytes)
  return { type = "image", mimeType = mime_type, data = vim.base64.encode(bytes) }
end

--- Stores a snapshot of lines of the current buffer, and returns their mention.
---@param first integer
---@param last integer
---@return string
function M.attach_lines(first, last)
  -- A buffer of the review stands for a file, and the plugin's other buffers for none.
  local path = vim.b.galley_path or (view.is_own(0) and "" or vim.api.nvim_buf_get_name(0))
  local shown = path == "" and "selection" or vim.fn.fnamemodify(path, ":~:.")
  local uri = vim.startswith(path, "/") and vim.uri_from_fname(path) or shown
  local lines = vim.api.nvim_buf_get_lines(0, first - 1, last, true)
  local name = ("%s:%d-%d"):format(shown, first, last)
  attached[name] = resource(("%s#L%d-%d"):format(uri, first, last), table.concat(lines, "\n"))
  open_file.forget_selection()
  return M.escape(name)
end

--- Stores a PNG, and returns its mention.
---@param bytes string
---@return string
function M.attach_image(bytes)
  pasted = pasted + 1
  attached["image" .. pasted] = image(IMAGE_TYPES.png, bytes)
  return M.escape("image" .. pasted)
end

---@return acp.ContentBlock
local function problems()
  local lines = vim.tbl_map(function(found)
    return ("%s:%d: %s: %s"):format(found.path, found.line, found.severity, found.message)
  end, diagnostics.collect().diagnostics)
  return resource("editor:problems", #lines > 0 and table.concat(lines, "\n") or "None.")
end

--- A file is sent as a link, so that the user's permission rules apply when the model reads it.
---@param name string
---@param root string
---@return acp.ContentBlock?
local function block_for(name, root)
  if attached[name] or name == "problems" then
    return attached[name] or problems()
  end
  local path = name:find("^[/~]") and name or vim.fs.joinpath(root, name)
  path = vim.fs.normalize(path, { expand_env = false })
  if name == "" or not vim.uv.fs_stat(path) then
    return nil
  end
  local mime_type = IMAGE_TYPES[vim.fn.fnamemodify(path, ":e"):lower()]
  if not mime_type then
    return { type = "resource_link", uri = vim.uri_from_fname(path), name = name }
  elseif vim.fn.filereadable(path) == 0 then
    task.fail("Cannot read %s.", name)
  end
  return image(mime_type, vim.fn.readblob(path))
end

--- The block that a word mentions, and its length without any punctuation that follows it.
---@param word string
---@param root string
---@return acp.ContentBlock?, integer?
local function resolve(word, root)
  for _, candidate in ipairs({ word, (word:gsub("[.,;:!?)]+$", "")) }) do
    local block = block_for(candidate:sub(2):gsub("\\(.)", "%1"), root)
    if block then
      return block, #candidate
    end
  end
end

---@param typed string
---@param root string Where relative names start
---@return acp.ContentBlock[]
function M.blocks(typed, root)
  local blocks, from = {}, 1
  -- Masking the escapes keeps the positions, and lets a pattern find where each word ends.
  for start, stop in typed:gsub("\\.", "__"):gmatch("%f[^%s%z(]()@%S+()") do
    ---@cast start +integer, -string
    ---@cast stop +integer, -string
    local block, length = resolve(typed:sub(start, stop - 1), root)
    if block then
      vim.list_extend(blocks, { { type = "text", text = typed:sub(from, start - 1) }, block })
      from = start + length
    end
  end
  table.insert(blocks, { type = "text", text = typed:sub(from) })
  return blocks
end

--- A slash command's arguments stay as typed, and the selections and images that they name follow.
---@param typed string
---@param root string
---@return acp.ContentBlock[]
function M.command_blocks(typed, root)
  local embedded = vim.tbl_filter(function(block)
    return block.type == "resource" or block.type == "image"
  end, M.blocks(typed, root))
  return { { type = "text", text = typed }, unpack(embedded) }
end

return M
