//! Pinning a note or a document again, once someone has checked it.

use keepsake_model::{Code, Error, FilePin, Result, Statement, check};

use super::super::judge::{CallerFiles, pin_files};
use super::super::project_path::path_in_project;
use super::super::worktree::split_lines;
use crate::core::context::Context;

pub(crate) struct Repinning<'a> {
    /// Places to pin. Each takes the place of one pin, if it is clear which.
    pub files: &'a [String],
    /// Paths, or paths with lines, whose pins go.
    pub unpin: &'a [String],
    /// What is said of the code from now on.
    pub note: &'a str,
}

/// A pin that is to stay, unless a place is named for it.
struct Kept<'a> {
    was: &'a FilePin,
    now: FilePin,
    /// Its code cannot be found, so it is as it was.
    is_lost: bool,
}

fn overlap(one: &FilePin, other: &FilePin) -> bool {
    one.path == other.path && one.lines.zip(other.lines).is_none_or(|(a, b)| a.from <= b.to && b.from <= a.to)
}

impl Repinning<'_> {
    /// With no `files` to read, the pins that stay are left as they are.
    pub fn apply(&self, context: &Context, files: Option<&dyn CallerFiles>, pins: &[FilePin]) -> Result<Vec<FilePin>> {
        check::count("unpin", self.unpin, 0..=Statement::MOST_FILES)?;
        check::count("files", self.files, 0..=Statement::MOST_FILES)?;
        let named = match files {
            Some(files) if !self.files.is_empty() => files.pin(self.files, self.note)?,
            _ => pin_files(context, self.files, self.note)?,
        };
        let files = files.filter(|_| !pins.is_empty());
        let again = files.map_or_else(|| pins.to_vec(), |files| files.pin_again(pins, self.note));
        let verdicts = files.map(|files| files.judge_pins(&again, self.note)).unwrap_or_default();
        let keep = |(was, now): (_, FilePin)| {
            let mut own = verdicts.iter().filter(|verdict| verdict.path == now.path && verdict.lines == now.lines);
            Kept { was, is_lost: own.any(|verdict| verdict.state.has_changed()), now }
        };
        let mut kept: Vec<Kept> = pins.iter().zip(again).map(keep).collect();
        for place in self.unpin {
            drop_pins(context, &mut kept, place)?;
        }
        for pin in &named {
            if let Some(at) = replaced_by(&kept, pin) {
                kept.remove(at);
            }
        }
        if let Some(lost) = kept.iter().find(|kept| kept.is_lost) {
            return Err(refusal(lost.was));
        }
        let mut pins = Vec::new();
        for pin in kept.into_iter().map(|kept| kept.now).chain(named) {
            if !pins.contains(&pin) {
                pins.push(pin);
            }
        }
        check::count("files", &pins, 0..=Statement::MOST_FILES)?;
        Ok(pins)
    }
}

fn drop_pins(context: &Context, kept: &mut Vec<Kept>, place: &str) -> Result<()> {
    let (typed, lines) = split_lines(place);
    let from_here = path_in_project(context, typed).unwrap_or_default();
    let is_named = |pin: &FilePin| {
        pin.path == place
            || ([typed, &from_here].contains(&pin.path.as_str()) && (lines.is_none() || pin.lines == lines))
    };
    let places: Vec<String> = kept.iter().map(|kept| kept.was.place()).collect();
    kept.retain(|kept| !is_named(kept.was) && !is_named(&kept.now));
    if kept.len() < places.len() {
        return Ok(());
    }
    let next =
        if places.is_empty() { "Leave out unpin.".into() } else { format!("Name one of: {}.", places.join(", ")) };
    Err(Error::invalid(format!("nothing is pinned at {}", check::preview(place, 200))).with_next(next))
}

/// The pin that a named place is meant for. If none is, it is one more.
fn replaced_by(kept: &[Kept], named: &FilePin) -> Option<usize> {
    let only = |is_meant: &dyn Fn(&Kept) -> bool| {
        let mut meant = (0..kept.len()).filter(|at| is_meant(&kept[*at]));
        meant.next().filter(|_| meant.next().is_none())
    };
    let is_in_file = |kept: &Kept| kept.now.path == named.path;
    let overlaps = |kept: &Kept| !kept.is_lost && overlap(&kept.now, named);
    if kept.iter().any(overlaps) {
        return only(&overlaps);
    }
    kept.iter()
        .position(|kept| kept.is_lost && is_in_file(kept))
        .or_else(|| only(&|kept| is_in_file(kept) && kept.was.hash != kept.now.hash))
        .or_else(|| only(&is_in_file))
        .or_else(|| only(&|kept| kept.is_lost))
}

fn refusal(lost: &FilePin) -> Error {
    let place = check::preview(&lost.place(), 300);
    let message = if lost.hash.is_empty() {
        format!(
            "{place} is not there, or this clone lacks the history that says which code it meant. Nothing was changed"
        )
    } else {
        format!("the code that was pinned at {place} is gone, or has changed too much to be found. Nothing was changed")
    };
    Error::new(Code::PinLost, message).with("place", lost.place())
}
