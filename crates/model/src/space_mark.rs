//! *Marks*: what a space keeps of its project and its descent, to be found by.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Stores and exports hold each as text, so its spelling is fixed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum SpaceMark {
    /// Where the project is on some machine.
    Location(Location),
    /// Its remote's address on a host.
    Hosted(RepositoryMark),
    /// The path of the repository that it was cloned from.
    Cloned(RepositoryMark),
    /// Its first commit.
    Root(RepositoryMark),
    /// A name that the space once had, or that its project has.
    Name(String),
    /// The id of a space that was imported or merged into this one.
    Origin(String),
    /// The id of this space's counterpart in another store. It is not merely a part, so they are erased together.
    Twin(String),
    /// The space is gone because it was merged into another.
    Merged,
    /// The space was forgotten, whatever copies of it remain.
    Erased,
    /// Of no form that this release writes.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Folders of one repository that ask for different names are different projects. Usually empty.
    pub suggested_name: String,
    /// When the repository was made, which tells it from a later one at the same path. 0 for a plain folder.
    pub birth: u128,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RepositoryMark {
    /// As in a [`Location`].
    pub suggested_name: String,
    pub value: String,
}

/// Which of a principal's marks to list.
pub enum MarkFilter<'a> {
    All,
    Hosted,
    Locations { suggested_name: &'a str, birth: u128 },
}

impl MarkFilter<'_> {
    /// How the text of each such mark starts.
    pub fn prefix(&self) -> String {
        match self {
            MarkFilter::All => String::new(),
            MarkFilter::Hosted => "hosted:".into(),
            MarkFilter::Locations { suggested_name, birth } => format!("place:{suggested_name}/{birth}/"),
        }
    }
}

impl SpaceMark {
    /// How the text of every mark starts for which [`SpaceMark::is_descent`] holds.
    pub const DESCENT_PREFIX: &str = "origin:";

    /// It is the same for every clone of a repository.
    pub fn is_repository(&self) -> bool {
        matches!(self, Self::Hosted(_) | Self::Cloned(_) | Self::Root(_))
    }

    /// It says where the space came from or went, and outlives the space's erasure.
    pub fn is_descent(&self) -> bool {
        matches!(self, Self::Origin(_) | Self::Twin(_) | Self::Merged | Self::Erased)
    }

    pub fn location(&self) -> Option<&Location> {
        if let Self::Location(location) = self { Some(location) } else { None }
    }

    pub fn twin(&self) -> Option<&str> {
        if let Self::Twin(id) = self { Some(id) } else { None }
    }

    fn parse(text: &str) -> Option<Self> {
        let (kind, rest) = text.split_once(':')?;
        let of_repository = || {
            let (suggested_name, value) = rest.split_once('/')?;
            Some(RepositoryMark { suggested_name: suggested_name.into(), value: value.into() })
        };
        Some(match (kind, rest) {
            ("place", _) => {
                let RepositoryMark { suggested_name, value } = of_repository()?;
                let (birth, path) = value.split_once('/')?;
                Self::Location(Location { suggested_name, birth: birth.parse().ok()?, path: path.into() })
            }
            ("hosted", _) => Self::Hosted(of_repository()?),
            ("cloned", _) => Self::Cloned(of_repository()?),
            ("root", _) => Self::Root(of_repository()?),
            ("name", name) => Self::Name(name.into()),
            ("origin", "!merged") => Self::Merged,
            ("origin", "!erased") => Self::Erased,
            ("origin", id) => match id.strip_prefix('=') {
                Some(id) => Self::Twin(id.into()),
                None => Self::Origin(id.into()),
            },
            _ => return None,
        })
    }
}

impl fmt::Display for SpaceMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Location(Location { suggested_name, birth, path }) => {
                write!(f, "place:{suggested_name}/{birth}/{path}")
            }
            Self::Hosted(mark) => write!(f, "hosted:{}/{}", mark.suggested_name, mark.value),
            Self::Cloned(mark) => write!(f, "cloned:{}/{}", mark.suggested_name, mark.value),
            Self::Root(mark) => write!(f, "root:{}/{}", mark.suggested_name, mark.value),
            Self::Name(name) => write!(f, "name:{name}"),
            Self::Origin(id) => write!(f, "origin:{id}"),
            Self::Twin(id) => write!(f, "origin:={id}"),
            Self::Merged => f.write_str("origin:!merged"),
            Self::Erased => f.write_str("origin:!erased"),
            Self::Unknown(text) => f.write_str(text),
        }
    }
}

impl From<String> for SpaceMark {
    fn from(text: String) -> Self {
        Self::parse(&text).unwrap_or(Self::Unknown(text))
    }
}

impl From<SpaceMark> for String {
    fn from(mark: SpaceMark) -> Self {
        mark.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stored_spelling_reads_as_its_kind_and_is_written_back_unchanged() {
        let repository = |value: &str| RepositoryMark { suggested_name: "api".into(), value: value.into() };
        let location = Location { suggested_name: String::new(), birth: 17, path: "/home/a:b/shop".into() };
        for (text, mark) in [
            ("place:/17//home/a:b/shop", SpaceMark::Location(location)),
            ("hosted:api/example.com/team/shop", SpaceMark::Hosted(repository("example.com/team/shop"))),
            ("cloned:api/C:/code/shop", SpaceMark::Cloned(repository("C:/code/shop"))),
            ("root:api/4b825dc6", SpaceMark::Root(repository("4b825dc6"))),
            ("name:shop: old", SpaceMark::Name("shop: old".into())),
            ("origin:38ab", SpaceMark::Origin("38ab".into())),
            ("origin:=38ab", SpaceMark::Twin("38ab".into())),
            ("origin:!merged", SpaceMark::Merged),
            ("origin:!erased", SpaceMark::Erased),
            ("place:/soon/x", SpaceMark::Unknown("place:/soon/x".into())),
        ] {
            assert_eq!(SpaceMark::from(text.to_owned()), mark);
            assert_eq!(mark.to_string(), text);
            assert_eq!(mark.is_descent(), text.starts_with(SpaceMark::DESCENT_PREFIX));
        }
    }
}
