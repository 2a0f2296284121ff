-- Deals blocks onto slides so that none overflows, which pandoc leaves to the author. Lengths are
-- in points, and follow the sizes in the reference document.

local stringify = pandoc.utils.stringify
local HEIGHT, WIDTH, LINE, GAP = 258, 630, 21.6, 7
local CODE_LINE, CELL_LINE = 14.4, 16.5

local function lines(text, size, width)
  local ems = 0
  for _, code in utf8.codes(text) do ems = ems + (code >= 0x1100 and 1 or 0.52) end
  return math.max(1, math.ceil(ems * size / width))
end

local function is_list(block) return block.t == "BulletList" or block.t == "OrderedList" end

local function is_picture(block)
  local only = (block.t == "Para" or block.t == "Plain") and #block.content == 1 and block.content[1]
  return block.t == "Figure" or only and only.t == "Image"
end

-- Past twice a slide's, it is only a lower bound.
local function height(blocks, width)
  local sum = 0
  for _, block in ipairs(blocks) do
    if is_list(block) then
      for _, item in ipairs(block.content) do
        sum = sum + height(item, width - 27)
        if sum > 2 * HEIGHT then return sum end
      end
    else
      sum = sum + lines(stringify(block), 18, width) * LINE + GAP
    end
  end
  return sum
end

-- Pandoc sets code as large as prose, where few lines of it fit.
local function code(rows)
  local runs = {}
  for index, row in ipairs(rows) do
    local text = row:gsub("[&<>]", { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" })
    runs[index] = '<a:r><a:rPr sz="1200"><a:solidFill><a:schemeClr val="tx2"/></a:solidFill>'
      .. '<a:latin typeface="Courier New"/></a:rPr><a:t>' .. text:gsub("[\0-\31]", "") .. "</a:t></a:r>"
  end
  local xml = table.concat(runs, '<a:br><a:rPr sz="1200"/></a:br>')
  return pandoc.Para { pandoc.RawInline("openxml", xml) }
end

local function row_height(row, columns)
  local most = 1
  for index, cell in ipairs(row.cells) do
    -- Pandoc 2 makes all columns equal.
    local share = PANDOC_VERSION[1] > 2 and columns[index] and columns[index][2] or 1 / #row.cells
    most = math.max(most, lines(stringify(cell.contents), 13.5, WIDTH * share - 15))
  end
  return most * CELL_LINE + 8
end

local deck, title = pandoc.List(), {}
-- The slide being filled, if there is one: its blocks, its speaker's notes and the height in use.
local slide

local function finish()
  if not slide then return end
  if slide.used > HEIGHT + 2 * LINE then
    io.stderr:write('Text runs off the slide "', stringify(title), '". Shorten its longest paragraph\n')
  end
  deck:insert(#title > 0 and pandoc.Header(2, title) or pandoc.HorizontalRule())
  deck:extend(slide.blocks)
  deck:extend(slide.notes)
  slide = nil
end

local function open()
  slide = slide or { blocks = pandoc.List(), notes = pandoc.List(), used = 0 }
end

-- Goes on to another slide with the same title, unless this one is empty or has that much room.
local function make_room(needed)
  if slide and slide.used > 0 and slide.used + needed > HEIGHT then finish() end
  open()
end

local function put(block, needed)
  slide.blocks:insert(block)
  slide.used = slide.used + needed
end

-- Puts `items` in as few blocks as fit. `make` gets those of one block.
local function deal(items, measure, extra, make)
  local taken, needed = {}, extra
  for index, item in ipairs(items) do
    local own = measure(item)
    if index == 1 then make_room(needed + own) end
    if #taken > 0 and slide.used + needed + own > HEIGHT then
      put(make(taken), needed)
      finish()
      open()
      taken, needed = {}, extra
    end
    taken[#taken + 1], needed = item, needed + own
  end
  make_room(#taken == 0 and needed or 0)
  put(make(taken), needed)
end

-- A list like `list`, of `items`, before which it had so many.
local function relist(list, items, before)
  if #items == 0 then return nil end
  if list.t == "BulletList" then return pandoc.BulletList(items) end
  return pandoc.OrderedList(items, pandoc.ListAttributes(list.start + before, "Decimal", "Period"))
end

-- Takes from the front of `items` those that fit in `room`, and says how much of that is left.
local function take(items, room, measure)
  local taken = pandoc.List()
  -- Without the slack, rounding could let the parts of an item fit where the whole does not.
  while items[1] and measure(items[1]) <= room + 0.01 do
    room = room - measure(items[1])
    taken:insert(items:remove(1))
  end
  return taken, room
end

-- The part of a list that fits in `room`, and the rest; either may be nil. A long item is cut too,
-- and both parts start with its first block, so that what is under that keeps its heading.
local function cut(list, room, width)
  width = width - 27
  local items = pandoc.List { table.unpack(list.content) }
  local taken, left = take(items, room, function(item) return height(item, width) end)
  local whole = #taken
  if items[1] and height(items[1], width) > HEIGHT / 2 then
    local rest = pandoc.List { table.unpack(items[1]) }
    local start, below = take(rest, left, function(block) return height({ block }, width) end)
    if is_list(rest[1]) then
      local fitting, others = cut(rest[1], below, width)
      start[#start + 1], rest[1] = fitting, others
    end
    if #start > 1 then
      taken:insert(start)
      items[1] = pandoc.List { start[1] } .. rest
    end
  end
  return relist(list, taken, 0), relist(list, items, whole)
end

local function place_list(list)
  open()
  while list do
    local part, rest = cut(list, HEIGHT - slide.used, WIDTH)
    if not part and slide.used == 0 then
      -- No slide has room for the first item.
      part = relist(list, { list.content[1] }, 0)
      rest = relist(list, { table.unpack(list.content, 2) }, 1)
    end
    if part then put(part, height({ part }, WIDTH)) end
    if rest then make_room(HEIGHT) end
    list = rest
  end
end

-- The layout for a table or a picture has room for two lines above it.
local function clear_for_exhibit()
  if slide and slide.used > 2 * (LINE + GAP) then finish() end
  open()
  if slide.used > 0 then slide.used = 2 * (LINE + GAP) end
end

local function place_table(grid)
  local rows, head = pandoc.List(), 0
  for _, body in ipairs(grid.bodies) do rows:extend(body.head .. body.body) end
  rows:extend(grid.foot.rows)
  local function measure(row) return row_height(row, grid.colspecs) end
  for _, row in ipairs(grid.head.rows) do head = head + measure(row) end
  clear_for_exhibit()
  deal(rows, measure, head, function(taken)
    local body = { attr = pandoc.Attr(), body = taken, head = {}, row_head_columns = 0 }
    return pandoc.Table(grid.caption, grid.colspecs, grid.head, { body }, pandoc.TableFoot())
  end)
  slide.used = HEIGHT
end

local function place_picture(picture)
  local has_prose = slide and slide.used > 2 * (LINE + GAP) and slide.used < HEIGHT / 1.5
  if has_prose and height(slide.blocks, WIDTH / 2 - 15) <= HEIGHT then
    local column = function(blocks) return pandoc.Div(blocks, { class = "column" }) end
    local columns = { column(slide.blocks), column { picture } }
    slide.blocks = pandoc.List { pandoc.Div(columns, { class = "columns" }) }
  else
    clear_for_exhibit()
    slide.blocks:insert(picture)
  end
  slide.used = HEIGHT
end

-- A slide cannot have a picture within a line, so those of a paragraph go after its words.
local function part_pictures(block)
  if block.t ~= "Para" and block.t ~= "Plain" then return { block } end
  local parts = pandoc.List()
  local words = block:walk { Image = function(image)
    parts:insert(pandoc.Para { image })
    return {}
  end }
  if stringify(words):match("%S") then parts:insert(1, words) end
  return parts
end

local function place(block, level)
  if block.t == "Header" and block.level <= level then
    finish()
    title = block.content
    if block.level == level then open() else deck:insert(pandoc.Header(1, title)) end
  elseif block.t == "Header" then
    make_room(2 * (LINE + GAP))
    put(pandoc.Para { pandoc.Strong(block.content) }, LINE + GAP)
  elseif block.t == "HorizontalRule" then
    finish()
    title = {}
  elseif block.t == "Div" and block.classes:includes("notes") then
    open()
    slide.notes:insert(block)
  elseif block.t == "Div" and block.classes:includes("columns") then
    make_room(HEIGHT)
    put(block, HEIGHT)
  elseif block.t == "Table" then
    place_table(block)
  elseif is_picture(block) then
    place_picture(block)
  elseif block.t == "CodeBlock" then
    local rows = {}
    for row in (block.text .. "\n"):gmatch("(.-)\n") do rows[#rows + 1] = row end
    deal(rows, function(row) return lines(row, 14, WIDTH) * CODE_LINE end, GAP, code)
  elseif is_list(block) then
    place_list(block)
  else
    local needed = height({ block }, WIDTH)
    make_room(needed)
    put(block, needed)
  end
end

local function unwrap(div)
  local kept = div.classes:find_if(function(class)
    return class == "notes" or class == "columns" or class == "column"
  end)
  return kept and div or div.content
end

-- Pandoc would set it larger than the rest, and far to the right.
local function quotation(quote)
  return quote.content:walk { Para = function(words) return pandoc.Para { pandoc.Emph(words.content) } end }
end

-- Pandoc makes a picture's title its alternative text.
local function describe(image)
  image.title = stringify(image.caption)
  return image
end

local function lay_out(document)
  local blocks, meta, counts = document.blocks, document.meta, { 0, 0 }
  for _, block in ipairs(blocks) do
    if block.t == "Header" and block.level <= 2 then counts[block.level] = counts[block.level] + 1 end
  end
  local level = counts[2] > 0 and 2 or 1
  if level == 2 and not meta.title and blocks[1].t == "Header" and blocks[1].level == 1 then
    meta.title = blocks:remove(1).content
    if blocks[1] and blocks[1].t == "Para" and not is_picture(blocks[1]) and height({ blocks[1] }, WIDTH) < 60 then
      meta.subtitle = blocks:remove(1).content
    end
  end
  for _, block in ipairs(blocks) do
    for _, part in ipairs(part_pictures(block)) do place(part, level) end
  end
  finish()
  return pandoc.Pandoc(deck, meta)
end

return { { Div = unwrap, BlockQuote = quotation, Image = describe }, { Pandoc = lay_out } }
