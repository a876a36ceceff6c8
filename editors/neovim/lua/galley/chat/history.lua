-- The prompts that the user has typed. Those that hold no secret are kept across restarts, in a
-- file with one JSON string a line.
local M = {}

local LIMIT = 200

local prompts ---@type string[]?
--- While the user browses: the position, and what they had typed before.
local browsing ---@type { index: integer, typed: string }?

---@return string
local function file_path()
  return vim.fs.joinpath(vim.fn.stdpath("state") --[[@as string]], "galley-prompts.jsonl")
end

--- A line that cannot be read is skipped.
---@return string[]
local function read()
  local lines = vim.fn.filereadable(file_path()) == 1 and vim.fn.readfile(file_path()) or {}
  return vim
    .iter(lines)
    :map(function(line)
      local ok, prompt = pcall(vim.json.decode, line)
      return ok and type(prompt) == "string" and prompt or nil
    end)
    :totable()
end

--- Only the user may read the file, since the server does not recognize every secret.
---@param kept string[]
local function write(kept)
  vim.fn.mkdir(vim.fs.dirname(file_path()), "p")
  local file = assert(vim.uv.fs_open(file_path(), "w", tonumber("600", 8)))
  vim.uv.fs_write(file, table.concat(vim.tbl_map(vim.json.encode, kept), "\n") .. "\n")
  vim.uv.fs_close(file)
end

---@param earlier string[]
---@param prompt string
---@return string[]
local function with_latest(earlier, prompt)
  local others = vim.tbl_filter(function(other)
    return other ~= prompt
  end, earlier)
  table.insert(others, prompt)
  return vim.list_slice(others, math.max(1, #others - LIMIT + 1))
end

--- Keeps a prompt in memory.
---@param prompt string
function M.add(prompt)
  prompts, browsing = with_latest(prompts or read(), prompt), nil
end

--- Writes a prompt in which the server has found no secret, unless it starts with a space.
---@param prompt string
function M.save(prompt)
  if not vim.startswith(prompt, " ") then
    -- The file is read again, since another Neovim may have added to it. A state folder that cannot
    -- be written must not disturb the turn.
    pcall(write, with_latest(read(), prompt))
  end
end

--- Returns the earlier or later prompt, if there is one. After the latest comes what was typed.
---@param step 1|-1
---@param shown string What the prompt holds now
---@return string?
function M.step(step, shown)
  prompts = prompts or read()
  if not browsing or shown ~= prompts[browsing.index] then
    browsing = { index = #prompts + 1, typed = shown }
  end
  local index = browsing.index + step
  if index < 1 or index > #prompts + 1 then
    return nil
  end
  browsing.index = index
  return prompts[index] or browsing.typed
end

return M
