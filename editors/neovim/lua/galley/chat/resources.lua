-- What a session's commands use together, against their limits, for the chat's window bar.
local view = require("galley.ui.view")

local M = {}

---@alias galley.MeterText { text: string, share: number }

---@param bytes integer
---@return string
local function size(bytes)
  local mebibytes = bytes / 2 ^ 20
  if mebibytes < 1000 then
    return ("%.0fM"):format(mebibytes)
  end
  return (mebibytes < 10 * 1024 and "%.1fG" or "%.0fG"):format(mebibytes / 1024)
end

---@param amount integer
---@return string
local function percent(amount)
  return amount .. "%"
end

---@param name string
---@param meter galley.Meter
---@param format fun(amount: integer): string
---@return galley.MeterText
local function describe(name, meter, format)
  local used = name .. " " .. format(meter.used)
  if meter.limit == 0 then
    return { text = used, share = 0 }
  end
  return { text = used .. "/" .. format(meter.limit), share = meter.used / meter.limit }
end

---@param meters galley.MeterText[]
---@return galley.Line
local function to_line(meters)
  return vim.tbl_map(function(meter)
    return { " " .. meter.text, meter.share >= 0.8 and "GalleyWarning" or "GalleyMuted" }
  end, meters)
end

---@param meters galley.MeterText[]
local function drop_emptiest(meters)
  local emptiest = 1
  for index, meter in ipairs(meters) do
    if meter.share <= meters[emptiest].share then
      emptiest = index
    end
  end
  table.remove(meters, emptiest)
end

--- Where `width` is too little for all, those nearest to their limits are kept.
---@param resources galley.ResourcesNotification
---@param width integer
---@return galley.Line
function M.line(resources, width)
  local meters = {
    describe("mem", resources.memory, size),
    describe("proc", resources.processes, tostring),
    describe("disk", resources.disk, size),
  }
  if resources.cpu then
    table.insert(meters, 1, describe("cpu", resources.cpu, percent))
  end
  while #meters > 0 and #view.plain(to_line(meters)) > width do
    drop_emptiest(meters)
  end
  return to_line(meters)
end

return M
