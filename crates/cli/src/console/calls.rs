//! What the page asks for: any operation, or one of the few things that the command line makes of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use keepsake_engine::internal::{Access, SpaceAccess, json, parse, unified_diff};
use keepsake_engine::{Brief, Call, Error, Project, Request, Result, Target};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ask, markdown};
use crate::settings::Globals;
use crate::status::{Attention, Status, ThisMachine};

const NOTES_NAMED: usize = 3;
/// A view has a few hundred.
const MOST_TEXTS: usize = 10_000;

#[derive(Deserialize)]
pub struct PageCall {
    /// With no `space_id`, it means the project's space, or the token's own.
    pub request: Request,
    /// The project whose files are meant, if not the one that `ui` runs in. A server pays it no heed.
    folder: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Texts {
    texts: Vec<String>,
}

#[derive(Deserialize)]
struct Versions {
    before: String,
    after: String,
}

#[derive(Serialize)]
struct Place {
    #[serde(flatten)]
    access: Access,
    /// Where its files are on this machine, and that project's root.
    folder: Option<PathBuf>,
    root: Option<PathBuf>,
}

impl PageCall {
    /// Only `ui` has `globals`.
    pub fn run(self, mut call: Call, globals: Option<&Globals>) -> Result<Value> {
        let Self { mut request, folder } = self;
        if let Some(folder) = folder.filter(|folder| globals.is_some() && call.folder() != Some(folder)) {
            let project = Arc::new(Project::at(&folder)?);
            call = call.from_project(Arc::clone(&project)).to(Target::Project(project));
        }
        if let Some(space) = request.space_id.take() {
            call = call.to(Target::Existing(space));
        }
        let call = call.relayed();
        let mut input = || Value::Object(request.input.take().unwrap_or_default());
        Ok(match request.operation.as_str() {
            "place" => json::value(&place(&call, globals.is_some())?),
            "status" => {
                let machine = globals.map(|globals| ThisMachine { globals, never_given: NOTES_NAMED });
                json::value(&Status::gather(&call, machine)?)
            }
            "attention" => json::value(&Attention::gather(&call, &call.run(Brief::default())?)?),
            "ask" => json::value(&ask::answer(&call, parse(input())?)?),
            "markdown" => {
                let Texts { texts } = parse(input())?;
                if texts.len() > MOST_TEXTS {
                    return Err(Error::invalid(format!("at most {MOST_TEXTS} texts are parsed at once")));
                }
                json::value(&markdown::parse_all(&texts))
            }
            "diff" => {
                let Versions { before, after } = parse(input())?;
                let [before, after] =
                    [before, after].map(|text| text.replace("\r\n", "\n").trim_end().to_owned() + "\n");
                unified_diff(&before, &after, 2).into()
            }
            _ => call.request_any(request)?.result,
        })
    }
}

/// A space that no project has written to is about whichever project the caller is in.
fn place(call: &Call, is_local: bool) -> Result<Place> {
    let mut access = call.run(SpaceAccess {})?;
    let known = std::mem::take(&mut access.folders);
    let is_its_project = |project: &Arc<Project>| {
        let own = || call.clone().to(Target::Project(Arc::clone(project))).run(SpaceAccess {});
        known.is_empty() || own().is_ok_and(|own| own.id == access.id)
    };
    let mut folders = call.folder().into_iter().chain(known.iter().filter(|_| is_local).map(Path::new));
    let found = folders.find_map(|folder| {
        let project = Project::at(folder).ok().map(Arc::new).filter(is_its_project)?;
        Some((folder.to_owned(), project.root().to_owned()))
    });
    let (folder, root) = found.unzip();
    Ok(Place { access, folder, root })
}
