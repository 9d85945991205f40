//! Cutting a conversation into parts that each fit one prompt.

use keepsake_model::json;

use super::super::Turn;

/// A turn's share of the JSON around it.
const TURN_OVERHEAD: usize = 32;
const EARLIER_TURNS: usize = 2;

/// A turn, or a piece of one that is longer than a part.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub turn: &'a Turn,
    pub text: &'a str,
    /// Where in the turn it ends.
    end: usize,
}

#[derive(Default)]
pub struct Part<'a> {
    /// The end of the part before, without which "yes, do that" means nothing.
    pub earlier: Vec<Excerpt<'a>>,
    pub excerpts: Vec<Excerpt<'a>>,
}

impl Part<'_> {
    /// Says that the conversation has been distilled up to this part's end.
    pub fn mark(&self) -> Option<String> {
        self.excerpts.last().map(|last| format!("{}:{}", token(last.turn), last.end))
    }
}

/// Not its id, since a checkpoint that holds an id is erased with that turn.
fn token(turn: &Turn) -> String {
    json::fingerprint(&turn.id, 8)
}

/// The turn, and the byte within it, after the last of `marks`.
fn resume_point(turns: &[Turn], marks: &[String]) -> (usize, usize) {
    let place = |mark: &String| {
        let (id, end) = mark.rsplit_once(':')?;
        Some((turns.iter().rposition(|turn| token(turn) == id)?, end.parse().ok()?))
    };
    marks.iter().filter_map(place).max().unwrap_or_default()
}

/// At most `bytes` from `start` on. It ends with a line or a word, if one ends in its second half.
fn piece(turn: &Turn, start: usize, bytes: usize) -> Excerpt<'_> {
    let rest = &turn.text[start..];
    let mut length = rest.floor_char_boundary(bytes);
    if length < rest.len() {
        let breaks = ['\n', ' '].into_iter().filter_map(|mark| rest[..length].rfind(mark));
        length = breaks.into_iter().find(|at| *at >= length / 2).map_or(length, |at| at + 1);
    }
    Excerpt { turn, text: &rest[..length], end: start + length }
}

fn ending_of<'a>(excerpt: &Excerpt<'a>, bytes: usize) -> Excerpt<'a> {
    let start = excerpt.text.ceil_char_boundary(excerpt.text.len().saturating_sub(bytes));
    Excerpt { text: &excerpt.text[start..], ..*excerpt }
}

/// The parts that no mark covers. They hold only the turns that `may_send` allows.
pub fn parts_after<'a>(
    turns: &'a [Turn],
    marks: &[String],
    bytes: usize,
    may_send: impl Fn(&Turn) -> bool,
) -> Vec<Part<'a>> {
    let (first, offset) = resume_point(turns, marks);
    let mut read = Vec::new();
    let mut parts: Vec<Part> = Vec::new();
    let mut room = 0;
    for (at, turn) in turns.iter().enumerate().filter(|(_, turn)| may_send(turn)) {
        let mut start = match at.cmp(&first) {
            std::cmp::Ordering::Less => turn.text.len(),
            std::cmp::Ordering::Equal => turn.text.floor_char_boundary(offset),
            std::cmp::Ordering::Greater => 0,
        };
        read.extend((start > 0).then(|| Excerpt { turn, text: &turn.text[..start], end: start }));
        while start < turn.text.len() {
            let excerpt = piece(turn, start, bytes);
            if excerpt.text.len() > room {
                let before = &read[read.len().saturating_sub(EARLIER_TURNS)..];
                let earlier = before.iter().map(|excerpt| ending_of(excerpt, bytes / 32)).collect();
                parts.push(Part { earlier, ..Part::default() });
                room = bytes;
            }
            room = room.saturating_sub(excerpt.text.len() + TURN_OVERHEAD);
            if let Some(part) = parts.last_mut() {
                part.excerpts.push(excerpt);
            }
            read.push(excerpt);
            start = excerpt.end;
        }
    }
    parts
}
