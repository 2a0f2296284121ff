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
-- In ems: what a column asks for a picture, and the least that it gets.
local PICTURE, SMALL_PICTURE = 14, 7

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

-- Calls `visit` with each cell, the column that it starts in, and whether it is in the head.
local function each_cell(grid, visit)
  local sections = pandoc.List { grid.head.rows, grid.foot.rows }
  for _, body in ipairs(grid.bodies) do sections:extend { body.head, body.body } end
  for section, rows in ipairs(sections) do
    -- For each column, the last row that a cell reaches down to.
    local taken = {}
    for number, row in ipairs(rows) do
      local column = 1
      for _, cell in ipairs(row.cells) do
        while (taken[column] or 0) >= number do column = column + 1 end
        visit(cell, column, section == 1)
        for each = column, column + cell.col_span - 1 do taken[each] = number + cell.row_span - 1 end
      end
    end
  end
end

-- A cell's text, and whether it has a picture.
local function read(cell)
  local has_picture = false
  local blocks = cell.contents:walk {
    Image = function() has_picture = true return {} end,
    CodeBlock = function(code) return pandoc.Plain(code.text) end,
  }
  return stringify(blocks), has_picture
end

-- What each column needs and what it could use, in ems, and the sums of both.
local function measure(grid)
  local columns, all = {}, { least = 0, wanted = 0 }
  for index = 1, #grid.colspecs do columns[index] = { least = 2, wanted = 2.5 } end
  each_cell(grid, function(cell, index, is_head)
    local column, text, has_picture = columns[index], read(cell)
    all.has_picture = all.has_picture or has_picture
    if not column or cell.col_span > 1 then return end
    local bold = is_head and 1.1 or 1
    local wanted = math.max(has_picture and PICTURE or 0, math.min(bold * ems(text), 10 + ems(text) / 3, 25))
    column.least = math.max(column.least, bold * least_for(text), has_picture and SMALL_PICTURE or 0)
    column.wanted = math.max(column.wanted, column.least + 0.5, wanted + 0.5)
  end)
  for _, column in ipairs(columns) do
    all.least, all.wanted = all.least + column.least, all.wanted + column.wanted
  end
  return columns, all
end

-- A filter cannot learn a picture's size, so this leaves the room for it to pictures.rs.
local function note_room(grid, margin)
  each_cell(grid, function(cell, first)
    local room = -margin
    for index = first, math.min(first + cell.col_span - 1, #grid.colspecs) do
      room = room + WIDTH * grid.colspecs[index][2]
    end
    local note = pandoc.RawInline("openxml", ("<!--room %d-->"):format(math.max(1, room // 1)))
    cell.contents = cell.contents:walk { Image = function(image) return { note, image } end }
  end)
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
  -- LibreOffice gives a picture 9 points on each side.
  if FORMAT == "docx" and all.has_picture then note_room(grid, font.margin + 18) end
  return font.style and set_in(font.style, grid) or grid
end
