use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Late on a Wednesday, when it is Thursday in UTC. The clocks went forward on Sunday the 8th.
fn now() -> jiff::ZonedDateTime {
    let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
    jiff::civil::date(2026, 3, 11).at(22, 30, 0, 0).to_zoned_datetime(zone).unwrap()
}

/// In local time, without the present year or a midnight.
fn shown(span: Range<Millis>) -> String {
    let show = |time| now().time_zone().to_datetime(Timestamp::from_millisecond(time).unwrap()).strftime("%F %R");
    format!("{}/{}", show(span.start), show(span.end)).replace("2026-", "").replace(" 00:00", "")
}

#[test]
fn phrases_read_the_same_alone_and_in_a_question() {
    for (phrases, expected) in [
        ("today|earlier today|Wednesday|today's", "03-11/03-12"),
        ("YESTERDAY|yesterday’s|last Tuesday|on tue|a day ago|this past Tuesday", "03-10/03-11"),
        ("the day before yesterday|two days back|a couple of days ago|on Mon|2d ago", "03-09/03-10"),
        ("tomorrow|next Thursday", "03-12/03-13"),
        ("this morning", "03-11/03-11 12:00"),
        ("yesterday afternoon|Tuesday afternoon", "03-10 12:00/03-10 18:00"),
        ("tonight", "03-11 18:00/03-12 06:00"),
        ("last night", "03-10 18:00/03-11 06:00"),
        ("Sunday|3 days ago|a few days ago", "03-08/03-09"),
        ("this Friday|last fri", "03-06/03-07"),
        ("last Wednesday|a week ago", "03-04/03-05"),
        ("Tuesday last week|Tue of last week|last week on Tuesday", "03-03/03-04"),
        ("a fortnight ago|fourteen days ago", "02-25/02-26"),
        ("twenty-one days ago", "02-18/02-19"),
        ("half an hour ago|30 mins ago", "03-11 22:00/03-11 22:01"),
        ("this week|earlier this week", "03-09/03-16"),
        ("last week|Last Week's|previous week", "03-02/03-09"),
        ("the week before last", "02-23/03-02"),
        ("the past week|in the last week|in the last 7 days|past seven days", "03-04/03-12"),
        ("in the last 2 hours", "03-11 20:30/03-11 22:30"),
        ("last weekend|over the weekend|this weekend", "03-07/03-09"),
        ("last month|last February", "02-01/03-01"),
        ("last quarter", "2025-10-01/01-01"),
        ("last year", "2025-01-01/01-01"),
        ("last March|March last year", "2025-03-01/2025-04-01"),
        ("last summer", "2025-06-01/2025-09-01"),
        ("last winter", "2025-12-01/03-01"),
    ] {
        for phrase in phrases.split('|') {
            assert_eq!(parse_argument(phrase, &now()).map(shown).as_deref(), Ok(expected), "{phrase}");
            let question = format!("What broke {phrase}, and why?");
            let found: Vec<_> = relative_dates(&question).map(|(date, _)| shown(date.span(&now()).unwrap())).collect();
            assert_eq!(found, [expected], "{question}");
        }
    }
}

#[test]
fn lookalikes_are_not_dates() {
    let texts = "we sat in the sun|mon ami|they wed|where we last sat|last time|the last day of the trial|a second|\
        the last week of the trial|the last Friday of the month|every Monday|Black Friday|monday.com|this may fail|\
        this Spring bean|last_week|Date.today|today()|it came last. Week two|tokens last 30 days|at the last minute|\
        it took 3 days|1.5 days ago|300 ms ago|99999999999999999999 days ago";
    for text in texts.split('|') {
        assert_eq!(relative_dates(text).next(), None, "{text}");
    }
}

#[test]
fn arguments_are_local_and_have_short_forms() {
    for (texts, expected) in [
        ("now", "03-11 22:30/03-11 22:30"),
        ("3d|3 days|sun|2026-03-08|8 March 2026", "03-08/03-09"),
        ("2w|2.weeks.ago", "02-25/02-26"),
        ("12h", "03-11 10:30/03-11 11:30"),
        ("in 2 days|2 days from now", "03-13/03-14"),
        ("2024-05|May 2024", "2024-05-01/2024-06-01"),
        ("yesterday 15:00|tuesday at 3 pm|2026-03-10 15:00|2026-03-10T19:00Z", "03-10 15:00/03-10 15:00"),
        ("2026-03-10 19:00 UTC", "03-10 15:00/03-10 15:00"),
        ("2026-03-08 02:30", "03-08 03:30/03-08 03:30"),
    ] {
        for text in texts.split('|') {
            assert_eq!(parse_argument(text, &now()).map(shown).as_deref(), Ok(expected), "{text}");
        }
    }
    for text in ["", "soon", "1.5 days ago", "99999 years ago", "yesterday please", "2024-13", "01/02/2024", "3"] {
        assert!(parse_argument(text, &now()).is_err(), "{text}");
    }
    for text in ["friday", "2d"] {
        assert_eq!(parse_deadline(text, &now()), parse("2026-03-13T04:00Z"), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn nothing_panics_at_the_ends_of_the_calendar(
        text in "((last|next|the past|a few|[0-9]{1,6}|İ's|é) (hours|days|quarters|year|winter|sun)( ago|\\.)? ?){1,3}",
    ) {
        for moment in [Timestamp::MIN, Timestamp::UNIX_EPOCH, Timestamp::MAX] {
            let now = moment.to_zoned_datetime(now().time_zone().clone());
            let _ = (parse_argument(text.as_str(), &now), parse_deadline(&text, &now));
            for (date, bytes) in relative_dates(&text) {
                prop_assert!(text.get(bytes).is_some());
                prop_assert!(date.loose_span(&now).is_none_or(|span| !span.is_empty()));
            }
        }
    }
}
