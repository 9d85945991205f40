//! A real project's history: notes among its conversations, and its prompts replayed to the hook in order of time.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use keepsake_engine::{Capture, Engine, Options, RecordInput, Remember, Target};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::agent::TestProject;
use crate::data::Turn;
use crate::timing::Times;

pub const TUNING: &str = include_str!("history/tuning.json");
pub const HELD_OUT: &str = include_str!("history/held-out.json");
const SPACE: &str = "history";
const SAMPLE: usize = 150;

#[derive(Deserialize)]
pub struct Labels {
    pub notes: Vec<Note>,
    /// A turn answers each, and no note does.
    pub conversation_questions: Vec<ConversationQuestion>,
    /// The ids of the users' turns that are replayed.
    pub prompts: Vec<String>,
    /// For some prompts, the verdict on each note, by its key, and on each pointer, by its turn.
    pub judged: BTreeMap<String, BTreeMap<String, Verdict>>,
}

#[derive(Deserialize)]
pub struct Note {
    pub key: String,
    pub title: Option<String>,
    pub content: String,
    /// A turn of the conversation that it sums up.
    pub after: String,
    /// In the project's own words.
    pub question: String,
    /// In other words than the note's.
    pub paraphrase: String,
}

#[derive(Deserialize)]
pub struct ConversationQuestion {
    pub question: String,
    pub evidence: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Useful,
    Noise,
    Misleading,
}

/// The project into which the transcripts were learned, and their turns in order of time.
pub struct History {
    project: TestProject,
    pub turns: Vec<Turn>,
}

pub enum Event<'a> {
    Said(&'a Turn),
    Saved(&'a Note),
}

impl History {
    pub fn learn(transcripts: &Path, folder: &Path) -> Result<Self> {
        let project = TestProject::new(folder.to_owned(), None)?;
        let learn = project.keepsake().args(["--space", SPACE, "learn"]).arg(transcripts.canonicalize()?).output()?;
        if !learn.status.success() {
            return Err(String::from_utf8_lossy(&learn.stderr).into());
        }
        let store = rusqlite::Connection::open(project.store())?;
        let mut select =
            store.prepare("SELECT id, session_id, author, said_at, body FROM sources ORDER BY said_at, position")?;
        let turns = select.query_map([], |row| {
            let time = row.get::<_, Option<i64>>(3)?.map(Into::into);
            Ok(Turn {
                id: row.get(0)?,
                session: row.get(1)?,
                author: row.get(2)?,
                time,
                text: row.get(4)?,
                ..Turn::default()
            })
        })?;
        Ok(Self { project, turns: turns.collect::<rusqlite::Result<_>>()? })
    }

    fn sessions(&self) -> HashMap<&str, &Option<String>> {
        self.turns.iter().map(|turn| (turn.id.as_str(), &turn.session)).collect()
    }

    /// Every turn, with each note after the end of its conversation.
    pub fn events<'a>(&'a self, notes: &[&'a Note]) -> Result<Vec<Event<'a>>> {
        let sessions = self.sessions();
        let ends: HashMap<_, _> = self.turns.iter().map(|turn| (&turn.session, turn.id.as_str())).collect();
        let mut saved_after = HashMap::<&str, Vec<&Note>>::new();
        for note in notes {
            let session = sessions.get(note.after.as_str()).ok_or("these are not the transcripts of entireio/cli")?;
            saved_after.entry(ends[session]).or_default().push(note);
        }
        let mut events = Vec::new();
        for turn in &self.turns {
            events.push(Event::Said(turn));
            events.extend(saved_after.remove(turn.id.as_str()).into_iter().flatten().map(Event::Saved));
        }
        Ok(events)
    }

    /// The place, in the default reply, of the first citation that holds one of `marks`.
    fn place(&self, question: &str, marks: &[String]) -> Result<Option<usize>> {
        let reply = self.project.run(&["--space", SPACE, "retrieve", "--", question], "")?;
        let mut citations = reply.lines().filter(|line| line.starts_with('['));
        Ok(citations.position(|citation| marks.iter().any(|mark| citation.contains(mark))))
    }

    fn print_places<'a>(&self, label: &str, asked: impl Iterator<Item = (&'a String, Vec<String>)>) -> Result<()> {
        let places = asked.map(|(question, marks)| self.place(question, &marks)).collect::<Result<Vec<_>>>()?;
        let first = places.iter().filter(|place| **place == Some(0)).count();
        println!("| {label} | {} | {first} | {} |", places.len(), places.iter().flatten().count());
        Ok(())
    }
}

fn remember(note: &Note) -> Remember {
    let record =
        RecordInput { key: Some(note.key.clone()), title: note.title.clone(), ..RecordInput::text(&note.content) };
    Remember { record, ..Remember::default() }
}

fn notes_first(history: &History, labels: &Labels) -> Result<()> {
    println!("\n| Questions | Asked | The answer is first | It is in the default reply |\n|---|---|---|---|");
    let of_turns = || labels.conversation_questions.iter().map(|one| (&one.question, one.evidence.clone()));
    history.print_places("Only a turn answers; no notes saved", of_turns())?;
    let engine = Engine::open(Options::sqlite(history.project.store()));
    for note in &labels.notes {
        engine.call(Target::Name(SPACE.into())).run(remember(note))?;
    }
    history.print_places("Only a turn answers; notes saved", of_turns())?;
    let mark = |note: &Note| vec![format!(", {},", note.key)];
    history.print_places("A note answers", labels.notes.iter().map(|note| (&note.question, mark(note))))?;
    history
        .print_places("A note answers, in other words", labels.notes.iter().map(|note| (&note.paraphrase, mark(note))))
}

/// What the hook said to one prompt.
#[derive(Serialize)]
struct Reply<'a> {
    prompt: &'a str,
    /// Notes' keys, and the ids of the turns that it points to.
    offers: Vec<&'a str>,
    text: String,
}

/// What a hook's answer adds to the conversation.
fn context(answer: &str) -> Result<String> {
    if answer.is_empty() {
        return Ok(String::new());
    }
    let answer: Value = serde_json::from_str(answer)?;
    Ok(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned())
}

fn replay<'a>(history: &'a History, notes: &[&'a Note], prompts: &[String], folder: &Path) -> Result<Vec<Reply<'a>>> {
    let project = TestProject::new(folder.join("replay"), None)?;
    let engine = Engine::open(Options::sqlite(project.store()));
    let space = engine.call(Target::Name(SPACE.into()));
    let mut names = HashMap::new();
    let mut replies = Vec::new();
    for event in history.events(notes)? {
        let turn = match event {
            Event::Said(turn) => turn,
            Event::Saved(note) => {
                names.insert(space.run(remember(note))?.receipt.id, note.key.as_str());
                continue;
            }
        };
        if prompts.contains(&turn.id) {
            let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": turn.session, "prompt": turn.text});
            let text = context(&project.run(&["--space", SPACE, "hook", "claude-code"], &event.to_string())?)?;
            let cited =
                text.lines().filter_map(|line| line.trim_start_matches("> ").strip_prefix('[')?.split_once(']'));
            let offers = cited.filter_map(|(id, _)| names.get(id).copied()).collect();
            replies.push(Reply { prompt: &turn.id, offers, text });
        }
        let capture = Capture {
            content: turn.text.clone().into(),
            session_id: turn.session.clone(),
            author: turn.author.clone(),
            time: turn.time.as_ref().and_then(|time| time.as_i64()),
            ..Capture::default()
        };
        names.insert(space.run(capture)?.id, turn.id.as_str());
    }
    Ok(replies)
}

fn print_replay(history: &History, labels: &Labels, replies: &[&Reply]) {
    let sessions = history.sessions();
    // A verdict on a pointer holds for any turn of that conversation.
    let verdict = |prompt: &str, offer: &str| {
        let is_same =
            |judged: &str| judged == offer || sessions.get(judged).is_some_and(|one| sessions.get(offer) == Some(one));
        labels.judged.get(prompt)?.iter().find(|(judged, _)| is_same(judged)).map(|(_, verdict)| *verdict)
    };
    let spoken: Vec<_> = replies.iter().filter(|reply| !reply.text.is_empty()).collect();
    let with = |wanted: Option<Verdict>| {
        spoken.iter().filter(|reply| reply.offers.iter().any(|offer| verdict(reply.prompt, offer) == wanted)).count()
    };
    let [useful, misleading, unjudged] = [Some(Verdict::Useful), Some(Verdict::Misleading), None].map(with);
    let bytes = Times(spoken.iter().map(|reply| reply.text.len() as f64).collect());
    let median = if spoken.is_empty() { 0.0 } else { bytes.median() };
    println!("| {} | {} | {useful} | {misleading} | {unjudged} | {median:.0} |", replies.len(), spoken.len());
}

pub fn run(transcripts: &Path, folder: &Path) -> Result<()> {
    let tuning: Labels = serde_json::from_str(TUNING)?;
    let labels: Labels = serde_json::from_str(HELD_OUT)?;
    let history = History::learn(transcripts, &folder.join("history"))?;
    notes_first(&history, &labels)?;

    let notes: Vec<&Note> = tuning.notes.iter().chain(&labels.notes).collect();
    let replies = replay(&history, &notes, &labels.prompts, folder)?;
    println!("\n| Prompts | Speaks | Useful | Misleading | Not judged | Median bytes |\n|---|---|---|---|---|---|");
    let sample: Vec<&Reply> = (0..SAMPLE).filter_map(|at| replies.get(at * replies.len() / SAMPLE)).collect();
    print_replay(&history, &labels, &sample);
    print_replay(&history, &labels, &replies.iter().collect::<Vec<_>>());
    // For judging what has not been.
    let mut file = std::fs::File::create(folder.join("replies.jsonl"))?;
    for reply in replies.iter().filter(|reply| !reply.text.is_empty()) {
        writeln!(file, "{}", json!(reply))?;
    }
    Ok(())
}
