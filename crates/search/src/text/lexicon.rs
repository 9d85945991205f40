//! Word lists: function words, irregular forms and words for times.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What kind of word a term is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordClass {
    Plain,
    /// A function word, numbered so that a text can note it once.
    Stop {
        number: u16,
        language: Language,
    },
    /// Says when by itself: "yesterday", "Friday", "2023".
    Time,
    /// Says when after a [`WordClass::Pointer`]: "week", "summer".
    Period,
    /// "last", "next", "past".
    Pointer,
}

impl WordClass {
    pub fn is_stop(self) -> bool {
        matches!(self, WordClass::Stop { .. })
    }

    pub fn is_stop_in_spanish(self) -> Option<bool> {
        match self {
            WordClass::Stop { language: Language::Russian, .. } => None,
            WordClass::Stop { language, .. } => Some(language == Language::Spanish),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    Spanish,
    Russian,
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

/// Without accents, and without those that are also English nouns, such as "son" and "era".
const SPANISH: &str = "al como con cual cuales cuando de del donde el ella ellos en es esa ese eso esta estan este esto
    fue las la le lo los mas mi muy nos para pero por porque que quien se sobre su sus un una unas unos y";

const RUSSIAN: &str =
    "а без бы был была были было в во вы где да для до его ее если же за и из или их к как какая какие
    какое какой когда кто ли мы на не но о об он она они оно от по почему при с со так то у что чтобы это я";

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

static CLASSES: LazyLock<FxHashMap<&str, WordClass>> = LazyLock::new(|| {
    let words = |list: &'static str| list.split_whitespace();
    let stops = [(ENGLISH, Language::English), (SPANISH, Language::Spanish), (RUSSIAN, Language::Russian)]
        .into_iter()
        .flat_map(|(list, language)| words(list).map(move |word| (word, language)))
        .zip(0..)
        .map(|((word, language), number)| (word, WordClass::Stop { number, language }));
    (words(TIMES).chain(MONTHS).map(|word| (word, WordClass::Time)))
        .chain(words(PERIODS).map(|word| (word, WordClass::Period)))
        .chain(words("last next past").map(|word| (word, WordClass::Pointer)))
        .chain(stops)
        .collect()
});

static BASE_FORMS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let families = IRREGULAR.split(',').filter_map(|family| family.trim().split_once(' '));
    families.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
});

pub(super) fn class(folded: &str) -> WordClass {
    let is_year = folded.len() == 4 && matches!(folded.parse::<u16>(), Ok(1900..2100));
    CLASSES.get(folded).copied().unwrap_or(if is_year { WordClass::Time } else { WordClass::Plain })
}

pub(super) fn base_form(folded: &str) -> &str {
    BASE_FORMS.get(folded).copied().unwrap_or(folded)
}
