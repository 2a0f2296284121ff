//! A place in a long text, of which only the blocks in sight are ever laid out.

use ratatui::text::Line;

pub(crate) struct Document<'a> {
    pub(crate) blocks: usize,
    pub(crate) lay_out: Box<dyn Fn(usize) -> Vec<Line<'static>> + 'a>,
    /// How many lines are in sight.
    pub(crate) height: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scroll {
    /// The first line in sight: a block, and a line of it.
    At(usize, usize),
    /// It follows the text as that grows.
    End,
}

impl Scroll {
    pub(crate) const START: Self = Self::At(0, 0);
}

impl Document<'_> {
    pub(crate) fn first(&self, scroll: Scroll) -> (usize, usize) {
        match scroll {
            Scroll::At(block, line) => (block, line),
            Scroll::End => self.back((self.blocks, 0), self.height),
        }
    }

    pub(crate) fn window(&self, scroll: Scroll) -> Vec<Line<'static>> {
        let (block, line) = self.first(scroll);
        (block..self.blocks).flat_map(&self.lay_out).skip(line).take(self.height).collect()
    }

    pub(super) fn up(&self, scroll: Scroll, lines: usize) -> Scroll {
        let (block, line) = self.back(self.first(scroll), lines);
        Scroll::At(block, line)
    }

    pub(super) fn down(&self, scroll: Scroll, lines: usize) -> Scroll {
        let (mut block, mut line) = self.first(scroll);
        line += lines;
        while block < self.blocks
            && let Some(beyond) = line.checked_sub((self.lay_out)(block).len())
        {
            (block, line) = (block + 1, beyond);
        }
        if (block, line) < self.first(Scroll::End) { Scroll::At(block, line) } else { Scroll::End }
    }

    fn back(&self, (mut block, mut line): (usize, usize), lines: usize) -> (usize, usize) {
        while line < lines && block > 0 {
            block -= 1;
            line += (self.lay_out)(block).len();
        }
        (block, line.saturating_sub(lines))
    }
}
