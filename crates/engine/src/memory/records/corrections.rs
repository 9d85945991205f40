//! Saving a note in the place of one that is wrong.

use keepsake_model::rules::{self, Draft, Lookup};
use keepsake_model::{Result, StoredRecord};
use keepsake_store::SpaceWriter;

use super::remember::update_in_place;
use super::{mark, repeats};
use crate::core::context::Context;
use crate::core::lookup::existing_record;
use crate::core::operation::Receipt;
use crate::core::place::FileJudge;

/// The draft may have been saved already, as a note of its own. Only one of the two is left.
pub(super) fn correct(
    context: &Context,
    writer: &mut SpaceWriter,
    name: &str,
    mut draft: Draft,
    names_files: bool,
) -> Result<Receipt> {
    let wrong = existing_record(writer, name)?;
    let id = wrong.id.clone();
    let is_another = |other: &StoredRecord| other.id != id && other.retraction.is_none();

    // A key says which note is meant from now on.
    if let Some(holder) = writer.holder_of_key(&draft.statement)?.filter(is_another) {
        let was_pinned = wrong.marks.pinned;
        retire(writer, wrong, &holder.id)?;
        let holder = writer.existing_record(&holder.id)?;
        let receipt = update_in_place(writer, holder, draft)?;
        if !was_pinned {
            return Ok(receipt);
        }
        let holder = writer.existing_record(&receipt.id)?;
        let marks = holder.marks.clone().with_pin(true);
        return mark(writer, holder, marks);
    }

    if let Some(twin) = repeats::duplicate_of(writer, &draft.statement)?.filter(is_another) {
        retire(writer, twin, &id)?;
    }
    writer.apply(rules::restore(&**writer, writer.existing_record(&id)?)?)?;
    let wrong = writer.existing_record(&id)?;
    let old = wrong.statement();
    let new = &mut draft.statement;
    new.key = new.key.take().or_else(|| old.key.clone());
    if !names_files {
        new.file_pins = FileJudge::new(context, writer).pin_again(&old.file_pins, &new.words());
    }
    update_in_place(writer, wrong, draft)
}

fn retire(writer: &mut SpaceWriter, record: StoredRecord, successor: &str) -> Result<()> {
    let reason = format!("Replaced by {successor}");
    writer.apply(rules::retract(&**writer, record, Some(reason), writer.stamp())?)?;
    Ok(())
}
