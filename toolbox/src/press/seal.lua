-- Takes out all that would have pandoc open a file or an address. It runs with the reader, since
-- pandoc 2 fetches a DOCX file's images before it runs any filter.

function RawBlock() return {} end

function RawInline() return {} end

local function leave_out(image, why)
  io.stderr:write("Left out an image, since ", why, "\n")
  return image.caption
end

local ZOOM, drawings = 3, 0

-- Not every Office program shows SVG, and LibreOffice would open the files that one names. What
-- rsvg-convert reads from a pipe can name none.
local function rasterise(image)
  local is_drawn, png = pcall(function()
    local _, svg = pandoc.mediabag.fetch(image.src)
    return pandoc.pipe("rsvg-convert", { "--zoom=" .. ZOOM }, svg)
  end)
  if not is_drawn then
    return leave_out(image, "rsvg-convert is missing or failed on its SVG. Give a PNG, or ask the "
      .. "user to run `apt install librsvg2-bin` or `brew install librsvg`")
  end
  drawings = drawings + 1
  image.src = "drawing-" .. drawings .. ".png"
  assert(io.open(image.src, "wb")):write(png):close()
  if not (image.attributes.width or image.attributes.height) then
    image.attributes.width = string.unpack(">I4", png, 17) // ZOOM .. "px"
  end
  return image
end

function Image(image)
  local kind = image.src:match("^image%-%d+%.(%l+)$") or image.src:match("^data:image/(%l+)")
  if kind == "svg" then return rasterise(image) end
  if kind == "webp" then return leave_out(image, "not every Office program shows WebP. Give a PNG") end
  return kind and image or image.caption
end

-- One of them would name a slide's background.
function Header(header)
  header.attributes = {}
  return header
end
