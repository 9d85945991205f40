//! JSON Lines: one source a line, and only the difference when a file is added again.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{BufRead, Read};

use keepsake_model::{Body, Code, Error, Result, SourceState, StoredSource, time};
use keepsake_store::{SpaceWriter, StoredFile};
use serde_json::{Map, Value};

use super::Added;
use super::credentials::CredentialScan;
use super::store::Name;
use super::versions::{CitedSources, retire};
use crate::core::context::Context;
use crate::core::turns::Turns;
use crate::core::writing::Writing;
use crate::memory::sources::Capture;
use crate::support::text::{decode, each_line, json_fault};

const LINE_TOMBSTONE: &str = "line:";
const MAX_LINE_BYTES: usize = 2 * Body::MAX_BYTES;
const SHAPE: &str = "Give each line one JSON object with \"text\". Nothing of this file was stored.";

/// The id under which a forgotten line is remembered.
pub(crate) fn line_tombstone(source: &StoredSource) -> String {
    format!("{LINE_TOMBSTONE}{}", hex::encode(&source.fingerprint()[..16]))
}

/// Whether the first line is something other than a turn, as in a log or a data set.
pub(super) fn is_foreign(bytes: impl Read) -> Result<bool> {
    for line in decode(bytes).take(MAX_LINE_BYTES as u64).split(b'\n') {
        let line = line?;
        let Ok(line) = str::from_utf8(&line) else { return Ok(true) };
        if let Some(first) =
            line.trim_start_matches('\u{feff}').split('\r').map(str::trim).find(|part| !part.is_empty())
        {
            return Ok(parse_turn(first).is_err());
        }
    }
    Ok(false)
}

fn parse_turn(line: &str) -> Result<Capture> {
    let fault = |message: String| Error::new(Code::InvalidFile, message).with_next(SHAPE);
    let value = serde_json::from_str(line).map_err(|error| json_fault(&error).with_next(SHAPE))?;
    let Value::Object(mut fields) = value else { return Err(fault("it is not a JSON object".into())) };
    let Some(content @ Value::String(_)) = take(&mut fields, "text") else {
        return Err(fault("it has no \"text\" that is a string".into()));
    };
    let mut label = |name: &str| match take(&mut fields, name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        Some(Value::Number(number)) => Ok(Some(keepsake_model::json::compact(&number))),
        Some(_) => Err(fault(format!("its \"{name}\" is neither a string nor a number"))),
    };
    Ok(Capture {
        content,
        reference: label("id")?,
        session_id: label("session")?,
        author: label("author")?,
        time: label("time")?.map(|text| time::parse(&text)).transpose()?,
        metadata: (!fields.is_empty()).then_some(fields),
    })
}

/// Spreadsheets capitalise and pad column names.
fn take(fields: &mut Map<String, Value>, name: &str) -> Option<Value> {
    fields.shift_remove(name).or_else(|| {
        let spelled = fields.keys().find(|key| key.trim().eq_ignore_ascii_case(name))?.clone();
        fields.shift_remove(&spelled)
    })
}

/// The lines of a file that are stored already.
#[derive(Default)]
struct StoredLines {
    /// Each line's place in the file and its id, by fingerprint.
    lines: HashMap<[u8; 32], VecDeque<(usize, String)>>,
    /// For each session, the place of the last line left where it was; `usize::MAX` once one has been added.
    kept_up_to: HashMap<String, usize>,
}

impl StoredLines {
    fn load(writer: &SpaceWriter, file: i64) -> Result<Self> {
        let mut earlier = Self::default();
        let mut place = 0;
        writer.each_source_of(file, |source| {
            place += 1;
            if source.state == SourceState::Current {
                earlier.lines.entry(source.fingerprint()).or_default().push_back((place, source.id));
            }
            Ok(())
        })?;
        Ok(earlier)
    }

    /// Whether the line needs no new source. It keeps its id, and moves only if it would be out of turn.
    fn keeps(&mut self, writer: &mut SpaceWriter, line: &StoredSource, is_forgotten: bool) -> Result<bool> {
        let known = self.lines.get_mut(&line.fingerprint()).and_then(VecDeque::pop_front);
        if known.is_none() && is_forgotten {
            return Ok(true);
        }
        if let Some(session) = &line.session_id {
            let kept_up_to = self.kept_up_to.entry(session.clone()).or_default();
            match &known {
                Some((place, _)) if place > kept_up_to => *kept_up_to = *place,
                Some((_, id)) => {
                    writer.move_source_last(id)?;
                    *kept_up_to = usize::MAX;
                }
                None => *kept_up_to = usize::MAX,
            }
        }
        Ok(known.is_some())
    }
}

/// Fails at the first line that could not be stored.
pub(super) fn check_lines(context: &Context, bytes: impl Read) -> Result<()> {
    each_line(bytes, MAX_LINE_BYTES, |line, _| parse_turn(line)?.into_source(context).map(drop))
}

/// Stands in for the hash of a file that is partly stored: sixteen zeroes, a random number, and the lines read so far.
fn unfinished_hash(lines: u64) -> [u8; 32] {
    let mut hash = [0; 32];
    hash[16..24].copy_from_slice(&rand::random::<[u8; 8]>());
    hash[24..].copy_from_slice(&lines.to_be_bytes());
    hash
}

fn lines_read(hash: &[u8; 32]) -> Option<u64> {
    hash.last_chunk().filter(|_| hash.starts_with(&[0; 16])).map(|lines| u64::from_be_bytes(*lines))
}

pub(super) struct TurnWriter<'a> {
    pub writing: &'a Writing<'a>,
    pub turns: &'a Turns,
    pub name: &'a Name,
    pub file: i64,
    pub hash: [u8; 32],
    pub before: Option<StoredFile>,
    /// Told how many bytes have been read.
    pub progress: &'a dyn Fn(u64),
}

impl TurnWriter<'_> {
    /// Returns whether any line seems to hold a credential.
    pub fn store(&self, writer: &mut SpaceWriter, bytes: impl Read, added: &mut Added) -> Result<bool> {
        let mut cited = CitedSources::of(writer, self.file)?;
        let mut earlier = if self.before.is_some() { Some(StoredLines::load(writer, self.file)?) } else { None };
        // A file whose last line was forgotten is new again, so new files are checked too.
        let forgotten: HashSet<String> = writer.forgotten_under(LINE_TOMBSTONE)?.into_iter().collect();
        // Piped lines belong to no file, so that their sessions can go on in a later call. So they are known by their count.
        let is_piped = self.name.cited.is_none();
        let done = self.before.as_ref().filter(|_| is_piped).and_then(|file| lines_read(&file.hash?)).unwrap_or(0);
        let mut scan = CredentialScan::default();
        let mut lines = 0;
        let mut have_others_written = false;
        each_line(bytes, MAX_LINE_BYTES, |line, read| {
            lines += 1;
            if lines <= done {
                return Ok(());
            }
            let source = parse_turn(line)?.into_source(self.writing.context)?;
            let source = StoredSource { file: (!is_piped).then_some(self.file), ..source };
            let is_forgotten = !is_piped && !forgotten.is_empty() && forgotten.contains(&line_tombstone(&source));
            let is_settled = match &mut earlier {
                Some(earlier) => earlier.keeps(writer, &source, is_forgotten)?,
                None => is_forgotten,
            };
            if !is_settled {
                writer.capture(&source)?;
                scan.push(source.body.text);
                added.sources_added += 1;
            }
            (self.progress)(read);
            have_others_written |= self.give_way_if_due(writer, lines)?;
            Ok(())
        })?;

        let mut gone: Vec<_> = earlier.into_iter().flat_map(|earlier| earlier.lines.into_values().flatten()).collect();
        gone.sort();
        for (_, id) in gone {
            if std::mem::take(&mut have_others_written) {
                cited.add_missing(writer, self.file)?;
            }
            retire(writer, &id, added)?;
            // Lines must go in the same commit that marks what rests on them.
            have_others_written = cited.is_empty() && self.give_way_if_due(writer, lines)?;
        }
        added.records_stale += cited.follow(writer)?;
        Ok(scan.finish())
    }

    /// Returns whether others wrote to the space. While they may, the file stands as unfinished.
    fn give_way_if_due(&self, writer: &mut SpaceWriter, lines: u64) -> Result<bool> {
        if !self.turns.is_due() {
            return Ok(false);
        }
        let Name { stored, added_as, .. } = self.name;
        let unfinished = Some(unfinished_hash(lines));
        writer.put_file(stored, added_as, unfinished)?;
        let changed = self.turns.give_way(self.writing, writer)?;
        if writer.file(stored)?.and_then(|file| file.hash) != unfinished {
            return Err(Error::new(Code::VersionConflict, "another command has taken over adding this file"));
        }
        writer.put_file(stored, added_as, Some(self.hash))?;
        Ok(!changed.is_empty())
    }
}
