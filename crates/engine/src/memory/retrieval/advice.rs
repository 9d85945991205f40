//! What a retrieval suggests doing next.

use serde::{Deserialize, Serialize};

use super::{Diagnostics, RetrievalStatus, Retrieve};

/// One of a retrieval's `next_actions`. Its JSON is its sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Advice {
    FillSpace,
    DropFilters,
    Reword,
    SeeOutOfDate,
    RaiseBudget,
    ReadAround,
    SeeConflicts,
    /// From another release.
    Other(String),
}

impl Advice {
    pub fn text(&self) -> &str {
        match self {
            Advice::FillSpace => "This space is empty: add files or remember a note, or check the space.",
            Advice::DropFilters => "Try again without the filters.",
            Advice::Reword => "Try the words that the text itself would use, such as a name or an error code.",
            Advice::SeeOutOfDate => "Some matching records are out of date; list shows them.",
            Advice::RaiseBudget => "Raise max_bytes or max_results, or narrow the question.",
            Advice::ReadAround => "Read around a partial source with source_range.",
            Advice::SeeConflicts => "Some claims disagree; see known_conflicts.",
            Advice::Other(text) => text,
        }
    }

    /// It is another way to ask, for when nothing matched.
    pub fn is_for_a_miss(&self) -> bool {
        matches!(self, Advice::DropFilters | Advice::Reword)
    }
}

impl From<String> for Advice {
    fn from(text: String) -> Self {
        use Advice::{DropFilters, FillSpace, RaiseBudget, ReadAround, Reword, SeeConflicts, SeeOutOfDate};
        let known = [FillSpace, DropFilters, Reword, SeeOutOfDate, RaiseBudget, ReadAround, SeeConflicts];
        known.into_iter().find(|advice| advice.text() == text).unwrap_or(Advice::Other(text))
    }
}

impl From<Advice> for String {
    fn from(advice: Advice) -> Self {
        advice.text().to_owned()
    }
}

pub(super) fn advise(
    request: &Retrieve,
    status: RetrievalStatus,
    diagnostics: &Diagnostics,
    has_conflicts: bool,
) -> Vec<Advice> {
    let mut advice = Vec::new();
    if diagnostics.searched.units == 0 {
        advice.push(Advice::FillSpace);
    } else if status == RetrievalStatus::Empty {
        if request.is_filtered() {
            advice.push(Advice::DropFilters);
        }
        advice.push(Advice::Reword);
    }
    if diagnostics.filtered_records > 0 {
        advice.push(Advice::SeeOutOfDate);
    }
    if diagnostics.budget_limited {
        advice.push(Advice::RaiseBudget);
    }
    if diagnostics.partial_sources > 0 {
        advice.push(Advice::ReadAround);
    }
    if has_conflicts {
        advice.push(Advice::SeeConflicts);
    }
    advice
}
