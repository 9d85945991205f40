//! Word lists: function words, irregular forms and words for times.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold;
use super::languages::{LANGUAGES, Languages};

/// What kind of word a term is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordClass {
    Plain,
    /// A function word of English or of another alphabet, numbered so that a text can note it once.
    Stop(u16),
    /// A function word of one of the [`Languages`]. It is indexed as any word is, since it may be someone's name.
    Foreign,
    /// Says when by itself: "yesterday", "Friday", "2023".
    Time,
    /// Says when after a [`WordClass::Pointer`]: "week", "summer".
    Period,
    /// "last", "next", "past".
    Pointer,
}

impl WordClass {
    pub fn is_stop(self) -> bool {
        matches!(self, WordClass::Stop(_))
    }

    pub fn is_function_word(self) -> bool {
        matches!(self, WordClass::Stop(_) | WordClass::Foreign)
    }
}

pub(crate) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

const ENGLISH: &str = "a about above after again against all also am an and any are as at be because been before being
    below between both but by can could did do does doing done down during each few for from further had has have
    having he her here hers herself him himself his how i if in into is it its itself just may me might more most
    must my myself no nor not now of off on once only or other our ours ourselves out over own same shall she should
    so some such than that the their theirs them themselves then there these they this those through to too under
    until up us very was we were what when where whether which while who whom whose why will with would you your yours
    yourself yourselves";

/// Function words of other languages, without accents, that are also English words, names or terms of programming.
/// They are dropped only from a question that is plainly in such a language.
const HOMOGRAPHS: &str = "ad ai al allen ante ate aura az ben bin biz ce ci coi col com come con contra da dal dan
    dat del den die dies dir door dos dove du ed em er era eu faro fora fur ge ha han hat hay hem ho hun im ins io kim
    li ma man meme men met mia mir mit mon mu nada ne ni non num numa nun ob ons op os par pas per pour sa sara sea sean
    seas ser sin son soy sta su sue sui ta tera ti todo todos ton tot tu uber um van vi von want war wo ya yo";
/// Forms of "to be" and "to feel" that are far more often nouns.
const NOUNS: [&str; 7] = ["estado", "estados", "sentido", "sentidos", "avions", "sommes", "fumes"];
/// The library's Arabic list goes on from here with months, numbers and other nouns.
const FIRST_ARABIC_NOUN: &str = "أبٌ";
/// Short words that French and Italian join to the next with an apostrophe.
const ELISIONS: &str = "c d j l m n s t qu jusqu lorsqu puisqu un all dall dell nell sull coll quest quell cos dov com";

const TIMES: &str =
    "yesterday today tomorrow tonight ago recently monday tuesday wednesday thursday friday saturday sunday";
const PERIODS: &str = "week weekend month year night morning summer winter spring fall autumn";

/// A base form, then the forms that no stemmer would bring back to it.
const IRREGULAR: &str = "become became,begin began begun,bite bitten,blow blew blown,break broke broken,bring brought,
    build built,buy bought,catch caught,child children,choose chose chosen,come came,deal dealt,dig dug,draw drew drawn,
    drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,find found,
    fly flew flown,foot feet,forbid forbade forbidden,forget forgot forgotten,freeze froze frozen,get got gotten,
    give gave given,go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,
    keep kept,knife knives,know knew known,lead led,learn learnt,leave left,lend lent,lose lost,make made,man men,
    matrix matrices,mean meant,meet met,mouse mice,override overrode overridden,pay paid,person people,
    rebuild rebuilt,rewrite rewrote rewritten,ride rode ridden,rise risen,run ran,say said,see saw seen,seek sought,
    sell sold,send sent,shake shook shaken,shoot shot,show shown,sing sang sung,sit sat,sleep slept,speak spoke spoken,
    spend spent,stand stood,steal stole stolen,stick stuck,strike struck,swim swam swum,take took taken,teach taught,
    tear tore torn,tell told,think thought,throw threw thrown,tooth teeth,understand understood,wake woke woken,
    wear wore worn,wife wives,win won,woman women,write wrote written";

fn function_words(code: &str) -> impl Iterator<Item = String> {
    let words = stop_words::lookup(code).unwrap_or_default().iter();
    words.take_while(|word| **word != FIRST_ARABIC_NOUN).map(|word| fold(word))
}

/// Each listed word's class, and the languages in which it is a function word.
type WordList = FxHashMap<String, (WordClass, Languages)>;

static LATIN_WORDS: LazyLock<WordList> = LazyLock::new(|| {
    let homographs: FxHashSet<&str> = HOMOGRAPHS.split_whitespace().collect();
    let mut list = WordList::with_capacity_and_hasher(1500, Default::default());
    for (language, member) in LANGUAGES.iter().zip(Languages::each()) {
        for word in function_words(language.code).filter(|word| !NOUNS.contains(&word.as_str())) {
            let is_homograph = word.len() == 1 || homographs.contains(word.as_str());
            let class = if is_homograph { WordClass::Plain } else { WordClass::Foreign };
            let (_, languages) = list.entry(word).or_insert((class, Languages::NONE));
            *languages = languages.with(member);
        }
    }
    let words = |list: &'static str| list.split_whitespace();
    let english = (words(TIMES).chain(MONTHS).map(|word| (word, WordClass::Time)))
        .chain(words(PERIODS).map(|word| (word, WordClass::Period)))
        .chain(words("last next past").map(|word| (word, WordClass::Pointer)))
        .chain(words(ENGLISH).zip((0..).map(WordClass::Stop)));
    for (word, class) in english {
        list.entry(word.to_owned()).or_insert((class, Languages::NONE)).0 = class;
    }
    list
});

static OTHER_WORDS: LazyLock<WordList> = LazyLock::new(|| {
    let numbers = ENGLISH.split_whitespace().count() as u16..;
    let words = function_words("ru").chain(function_words("ar"));
    words.zip(numbers).map(|(word, number)| (word, (WordClass::Stop(number), Languages::NONE))).collect()
});

static BASE_FORMS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let families = IRREGULAR.split(',').filter_map(|family| family.trim().split_once(' '));
    families.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
});

/// A word's class, and the languages in which it is a function word.
pub(super) fn look_up(folded: &str) -> (WordClass, Languages) {
    let is_year = folded.len() == 4 && matches!(folded.parse::<u16>(), Ok(1900..2100));
    let list = if folded.is_ascii() { &LATIN_WORDS } else { &OTHER_WORDS };
    list.get(folded).copied().unwrap_or((if is_year { WordClass::Time } else { WordClass::Plain }, Languages::NONE))
}

pub(super) fn is_elision(word: &str) -> bool {
    ELISIONS.split(' ').any(|elision| elision.eq_ignore_ascii_case(word))
}

/// The languages that write this, if it is an elision such as `l'` or a suffix such as `'nin`.
pub(super) fn clitic_languages(folded: &str) -> Option<Languages> {
    if folded.ends_with('\'') {
        Some(Languages::matching(|language| matches!(language.code, "fr" | "it")))
    } else if folded.starts_with('\'') {
        Some(Languages::matching(|language| language.code == "tr"))
    } else {
        None
    }
}

pub(super) fn base_form(folded: &str) -> &str {
    BASE_FORMS.get(folded).copied().unwrap_or(folded)
}
