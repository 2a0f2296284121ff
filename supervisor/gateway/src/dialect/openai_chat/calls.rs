//! Putting calls together from their streamed pieces.
//!
//! Neither `index` nor `id` can be relied on: each may be missing, or the same on all calls. Some
//! servers give the name once, and others repeat it on every piece.

use stell_proto::v1::part::Kind;
use stell_proto::v1::{Part, ToolCall};

use crate::json;
use crate::reply::sealed;
use crate::wire::chat::Call;
use crate::wire::{Arguments, OrEmpty};

#[derive(Default)]
pub(super) struct Calls(Vec<Piece>);

/// Part of a call, or all of it so far.
struct Piece {
    index: Option<u64>,
    call: ToolCall,
    /// Its seal.
    extra_content: Option<String>,
}

impl Calls {
    pub(super) fn add(&mut self, piece: &Call<'_>) {
        let mut piece = Piece::read(piece);
        let Some(known) = self.candidate(&piece).filter(|known| !known.is_other_than(&piece))
        else {
            return self.0.push(piece);
        };
        // Where nothing else tells two calls apart, a second object after a whole one does.
        if piece.call.arguments.trim_start().starts_with('{')
            && json::is_object(&known.call.arguments)
        {
            if known.call.arguments != "{}" || !piece.call.tool.is_empty() {
                piece.call.tool.clone_from(&known.call.tool);
                piece.index = known.index;
                return self.0.push(piece);
            }
            // An empty object only held the place of the arguments that now begin.
            known.call.arguments.clear();
        }
        known.extend(piece);
    }

    /// The calls from `first` on to which no more can come. Pieces may interleave and an empty
    /// object may hold a place, so it takes a later call and an object with something in it.
    pub(super) fn ended(&self, first: usize) -> impl Iterator<Item = (ToolCall, Option<String>)> {
        let followed = self.0.split_last().map_or(&[][..], |(_, earlier)| earlier);
        let is_whole = |Piece { call, .. }: &&Piece| {
            call.arguments != "{}" && json::is_object(&call.arguments)
        };
        let ended = followed.iter().skip(first).take_while(is_whole);
        ended.map(|piece| (piece.call.clone(), piece.extra_content.clone()))
    }

    pub(super) fn take(&mut self) -> impl Iterator<Item = Part> {
        let whole = self
            .0
            .drain(..)
            .filter(|Piece { call, .. }| !call.tool.is_empty() || !call.arguments.is_empty());
        whole.map(|piece| sealed(Kind::Call(piece.call), piece.extra_content))
    }

    /// The latest call at the piece's index, with preference for one that has its id.
    fn candidate(&mut self, piece: &Piece) -> Option<&mut Piece> {
        let at_index =
            self.0.iter_mut().filter(|known| piece.index.is_none() || known.index == piece.index);
        at_index.max_by_key(|known| !piece.call.id.is_empty() && known.call.id == piece.call.id)
    }
}

impl Piece {
    fn read(Call { index, id, function, extra_content, .. }: &Call<'_>) -> Self {
        let call = ToolCall {
            id: id.text().to_owned(),
            tool: function.name.text().to_owned(),
            arguments: function.arguments.as_ref().map(Arguments::to_text).unwrap_or_default(),
        };
        let extra_content = extra_content.as_ref().map(|extra| extra.get().to_owned());
        let extra_content = extra_content.filter(|extra| extra.starts_with('{'));
        Self { index: *index, call, extra_content }
    }

    /// A piece without a name opens no call, even if its server has given it a new id.
    fn is_other_than(&self, Self { call, .. }: &Self) -> bool {
        let differ = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && a != b;
        !call.tool.is_empty()
            && (differ(&self.call.tool, &call.tool) || differ(&self.call.id, &call.id))
    }

    fn extend(&mut self, Self { call, extra_content, .. }: Self) {
        for (field, value) in [(&mut self.call.id, call.id), (&mut self.call.tool, call.tool)] {
            if field.is_empty() {
                *field = value;
            }
        }
        self.call.arguments.push_str(&call.arguments);
        self.extra_content = self.extra_content.take().or(extra_content);
    }
}
