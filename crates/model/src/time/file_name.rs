//! The date in a file's name, as daily notes, minutes and logs have.

use jiff::civil::{Date, Time};

use super::vocabulary::month_or_short;

/// Folders count only in `2026/03/08.md`: a dated folder says when a copy was made, not when each file was written.
pub(crate) fn date_in_name(path: &str) -> Option<Date> {
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next()?.to_ascii_lowercase();
    if !name.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let fields = fields(&name);
    (0..fields.len()).find_map(|at| date_at(&fields, at)).or_else(|| {
        let month = number(parts.next()?, 2)?;
        date(parts.next()?, month, number(fields.first()?.text, 2)?)
    })
}

/// A run of letters and digits, and the character after it.
#[derive(Clone, Copy, Default)]
struct Field<'a> {
    text: &'a str,
    then: Option<char>,
}

fn fields(name: &str) -> Vec<Field<'_>> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let fields = name.split_inclusive(is_separator).map(|piece| {
        let text = piece.trim_end_matches(is_separator);
        Field { text, then: piece[text.len()..].chars().next() }
    });
    fields.filter(|field| !field.text.is_empty()).collect()
}

fn date_at(fields: &[Field], at: usize) -> Option<Date> {
    let near = |offset: isize| at.checked_add_signed(offset).and_then(|at| fields.get(at)).copied().unwrap_or_default();
    let [before, first, second, third, after] = [-1, 0, 1, 2, 3].map(near);
    let ends_in_digit = |field: Field| field.text.ends_with(|c: char| c.is_ascii_digit());
    if matches!(before.text, "v" | "version") || (before.then == Some('.') && ends_in_digit(before)) {
        return None;
    }
    if let Some(date) = compact(first.text) {
        let is_hex = |field: Field| field.text.len() == 4 && field.text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let starts_uuid = is_hex(second) && is_hex(third) && is_hex(after);
        return (!starts_uuid).then_some(date);
    }
    if let Some(month) = month_or_short(first.text) {
        return date(third.text, month, ordinal(second.text)?);
    }
    if let Some(month) = month_or_short(second.text) {
        return date(third.text, month, ordinal(first.text)?);
    }
    match first.then.filter(|_| first.then == second.then)? {
        // A fourth number makes it a version.
        '.' if third.then == Some('.') && is_digits(after.text) => None,
        '.' if first.text.len() == 2 => date(third.text, number(second.text, 2)?, number(first.text, 2)?),
        '.' => date(first.text, number(second.text, 2)?, number(third.text, 2)?),
        '-' | '_' | ' ' => date(first.text, number(second.text, 1)?, number(without_clock(third.text), 1)?),
        _ => None,
    }
}

/// `20260308`, alone or with a time of day.
fn compact(text: &str) -> Option<Date> {
    let text = Some(without_clock(text)).filter(|text| is_digits(text) && matches!(text.len(), 8 | 12 | 14))?;
    let pair = |at: usize| text.get(at..at + 2).map_or(Some(0), |pair| number(pair, 2));
    Time::new(pair(8)?, pair(10)?, pair(12)?, 0).ok()?;
    date(&text[..4], pair(4)?, pair(6)?)
}

/// Drops the `t1430` of an ISO time.
fn without_clock(text: &str) -> &str {
    text.split_once('t').filter(|(_, clock)| is_digits(clock.trim_end_matches('z'))).map_or(text, |(day, _)| day)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn number(text: &str, least_digits: usize) -> Option<i8> {
    text.parse().ok().filter(|_| is_digits(text) && (least_digits..=2).contains(&text.len()))
}

fn ordinal(text: &str) -> Option<i8> {
    number(["st", "nd", "rd", "th"].iter().find_map(|ending| text.strip_suffix(ending)).unwrap_or(text), 1)
}

fn date(year: &str, month: i8, day: i8) -> Option<Date> {
    Date::new(year.parse().ok().filter(|number| year.len() == 4 && (1970..2100).contains(number))?, month, day).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_hold_a_date() {
        let names = "Daily/2026-03-08.md|2026_03_08|20260308.txt|2026-03-08 standup.md|notes-2026-03-08.txt|\
            log/2026/03/08.md|8 March 2026.md|March 8, 2026.md|Mar 8th, 2026.md|08.03.2026.md|journal.2026.03.08.md|\
            2026-3-8.md|2026-03-08T14-30.log|202603081430 idea.md|日記2026-03-08.md|2025-01-01/2026-03-08.md";
        for name in names.split('|') {
            assert_eq!(date_in_name(name), Some(jiff::civil::date(2026, 3, 8)), "{name}");
        }
    }

    #[test]
    fn names_that_only_seem_to() {
        let names = "03-08-2026.md|v2026.03.08.md|app-2026.03.08.1.txt|lib-1.10.11.2026.js|1.2.2026.md|a20260308f.js|\
            20260308-1a2b-4c3d-8e4f-0123456789ab.json|2026-02-30.md|12345678.txt|202603089999.txt|2026-03.md|\
            backup/2026-03-08/README.md|CVE-2026-0308.md|03/08.md|";
        for name in names.split('|') {
            assert_eq!(date_in_name(name), None, "{name}");
        }
    }
}
