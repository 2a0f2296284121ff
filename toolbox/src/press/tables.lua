-- Shares a table's width among its columns so that no number is broken. Where room is short, long
-- words such as addresses break first, and then the type gets smaller. Lengths are in points, and
-- follow the sizes in the reference documents.

local stringify = pandoc.utils.stringify
local WIDTH = FORMAT == "docx" and 470 or 648
-- The usual type first. `margin` is that of a cell's two sides.
local TYPES = { FORMAT == "docx" and { size = 10.5, margin = 12.5 } or { size = 13.5, margin = 15 } }
-- Pandoc has no styles for slides.
if FORMAT == "docx" then
  for size = 9, 5, -1 do table.insert(TYPES, { size = size, margin = 4, style = "Table Text " .. size }) end
end
-- In ems: a word that is wider may break, though not in a column narrower than the second.
local LONG_WORD, BROKEN_WORD = 11, 8

-- About its width in DejaVu Sans, which is wider than Arial and often stands in for it.
local function ems(text)
  local function count(pattern) return select(2, text:gsub(pattern, "")) end
  return 0.64 * utf8.len(text) - 0.32 * count("[ .,:;/ijl]") - 0.24 * count("[()frt-]") + 0.08 * count("%u")
    + 0.3 * count("[mwMW@%%+]") + 0.36 * count("[\227-\240]")
end

-- The least width in ems that `text` can do with.
local function least_for(text)
  local least = 2
  -- Lines break anywhere in CJK text.
  for word in text:gmatch("[^%s\227-\240]*") do
    word = word:gsub("^[\128-\191]+", "")
    local width = ems(word)
    local may_break = width > LONG_WORD and word:match("%a") or width > 2 * LONG_WORD
    least = math.max(least, may_break and BROKEN_WORD or width)
  end
  return least
end

-- What each column needs and what it could use, in ems, and the sums of both.
local function measure(grid)
  local rows = pandoc.List(grid.head.rows) .. grid.foot.rows
  for _, body in ipairs(grid.bodies) do rows:extend(body.head .. body.body) end
  local columns, all = {}, { least = 0, wanted = 0 }
  for index = 1, #grid.colspecs do
    local least, wanted = 2, 2
    for number, row in ipairs(rows) do
      local text = row.cells[index] and stringify(row.cells[index].contents) or ""
      local bold = number <= #grid.head.rows and 1.1 or 1
      least = math.max(least, bold * least_for(text))
      wanted = math.max(wanted, least, math.min(bold * ems(text), 10 + ems(text) / 3, 25))
    end
    columns[index] = { least = least, wanted = wanted + 0.5 }
    all.least, all.wanted = all.least + least, all.wanted + wanted + 0.5
  end
  return columns, all
end

local function set_in(style, grid)
  local function styled(block) return pandoc.Div(pandoc.Para(block.content), { ["custom-style"] = style }) end
  local caption = grid.caption
  grid = grid:walk { Plain = styled, Para = styled }
  grid.caption = caption
  return grid
end

function Table(grid)
  local columns, all = measure(grid)
  local font, spare
  for _, each in ipairs(TYPES) do
    font, spare = each, (WIDTH - #columns * each.margin) / each.size - all.least
    if spare >= 0 then break end
  end
  if spare < 0 then
    io.stderr:write("A table of ", #columns, " columns is too wide, so its words and numbers may break. Split it\n")
  end
  local share, sum = math.max(0, math.min(1, spare / (all.wanted - all.least))), 0
  for _, column in ipairs(columns) do
    column.width = font.margin + font.size * (column.least + share * (column.wanted - column.least))
    sum = sum + column.width
  end
  for index, spec in ipairs(grid.colspecs) do grid.colspecs[index] = { spec[1], columns[index].width / sum } end
  return font.style and set_in(font.style, grid) or grid
end
