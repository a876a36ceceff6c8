-- The folders that the agent may work in.
local M = {}

--- The folders that the user has added, with symlinks resolved.
---@type string[]
M.added = {}

--- The global working directory: `:lcd` and `:tcd` do not move the agent.
---@return string
function M.cwd()
  return vim.fn.getcwd(-1, -1)
end

---@param first string The folder at which relative paths start
---@return string[]
function M.list(first)
  local others = vim.tbl_filter(function(folder)
    return folder ~= first
  end, M.added)
  return { first, unpack(others) }
end

--- The language servers' workspace folders that no root covers.
---@param first string
---@return string[]
function M.suggested(first)
  local roots, found = M.list(first), {}
  for _, client in ipairs(vim.lsp.get_clients()) do
    for _, workspace in ipairs(client.workspace_folders or {}) do
      local folder = vim.fn.resolve(vim.uri_to_fname(workspace.uri))
      found[folder] = not vim.iter(roots):any(function(root)
        return vim.fs.relpath(root, folder) ~= nil
      end) or nil
    end
  end
  return vim.fn.sort(vim.tbl_keys(found))
end

return M
