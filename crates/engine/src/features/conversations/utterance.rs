//! What a prompt amounts to. Hosts send their own notices as prompts, and people say "thanks" and "go on".

use keepsake_model::check::preview;

use crate::features::learning::strip_boilerplate;

const GREETINGS: &str = "\
    thanks thank thankyou thx ty tysm tnx cheers appreciate appreciated bye goodbye goodnight night
    tomorrow today hi hello hey morning danke tschüss hallo merci bonjour salut gracias hola adiós
    obrigado obrigada grazie ciao bedankt teşekkürler спасибо привет пока شكرا 谢谢 謝謝 谢谢你 多谢 你好 ありがとう
    ありがとうございます ありがとうございました 감사합니다 고마워";
const ANSWERS: &str = "\
    yes y yeah yep yup sure no nope n go ahead continue proceed resume carry keep going do try retry
    option b c d both ja nein weiter oui non sí si sim continúa continua continuez sigue adelante да нет
    продолжай 继续 是 はい";
/// These go with either.
const PADDING: &str = "\
    ok okay k kk alright right please pls great good nice cool perfect excellent awesome amazing fine
    lovely wonderful brilliant lgtm sounds looks makes sense got it that thats this its is was all for now
    done the your you u so very much many a lot and on then lets i we me job work works worked well help
    helps helped helpful really to again be will tonight later soon claude codex gemini cursor opencode
    copilot mate man buddy friend see have day there with where left off were vielen dank schön sehr
    beaucoup muchas mucho muito mille vale por favor bitte большое 好 好的";
/// A longer prompt says something, whatever its words.
const MOST_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Utterance {
    /// The user's own words, without what the host or Keepsake added.
    Request(String),
    /// "Yes", "no", "go on": the last request stands, and work on it goes on.
    Answer(String),
    /// "Thanks", "hello": neither it nor its reply is about the work.
    Courtesy,
    /// The host's own message, such as that a subagent has finished.
    Notice,
}

impl Utterance {
    pub fn of(prompt: &str) -> Self {
        let own = strip_boilerplate(prompt, false).own;
        if own.is_empty() {
            return Self::Notice;
        }
        let plain = own[..own.floor_char_boundary(MOST_BYTES)].to_lowercase().replace(['\'', '’'], "");
        let words: Vec<&str> = plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let is_in = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
        // A number picks one of the options that the agent gave.
        let is_answer = |word: &&str| is_in(ANSWERS, word) || word.parse::<u8>().is_ok_and(|number| number < 10);
        let is_greeting = |word: &&str| is_in(GREETINGS, word);
        let is_small_talk = |word: &&str| is_answer(word) || is_greeting(word) || is_in(PADDING, word);
        if own.len() > MOST_BYTES || own.contains('?') || !words.iter().all(is_small_talk) {
            Self::Request(own)
        } else if words.iter().any(is_greeting) && !words.iter().any(is_answer) {
            Self::Courtesy
        } else {
            Self::Answer(preview(&own, MOST_BYTES))
        }
    }

    /// Words that amount to the same. None if the work is not touched.
    pub fn words(&self) -> Option<&str> {
        match self {
            Self::Request(words) | Self::Answer(words) => Some(words),
            Self::Courtesy | Self::Notice => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_request_is_taken_for_one() {
        for prompt in [
            "thanks",
            "Thank you so much!",
            "Thanks again, Claude",
            "ok, that's all for today",
            "Merci beaucoup",
            "谢谢",
            "hi",
        ] {
            assert_eq!(Utterance::of(prompt), Utterance::Courtesy, "{prompt}");
        }
        for prompt in [
            "yes",
            "Go ahead.",
            "yes please, thanks",
            "continue where you left off",
            "2",
            "yes do option 1",
            "c)",
            "👍",
            "LGTM",
        ] {
            assert_eq!(Utterance::of(prompt), Utterance::Answer(prompt.into()));
        }
        for prompt in ["", "<task-notification>\n<summary>Done</summary>\n</task-notification>"] {
            assert_eq!(Utterance::of(prompt), Utterance::Notice, "{prompt}");
        }
        for prompt in ["thanks, now fix the linter", "commit", "is it done?", "no, use pnpm", "修复测试"] {
            assert_eq!(Utterance::of(prompt), Utterance::Request(prompt.into()));
        }
        let briefed = "<hook_context>Keepsake's memory of shop.\n> Old words</hook_context>\n\nFix the build";
        assert_eq!(Utterance::of(briefed), Utterance::Request("Fix the build".into()));
    }
}
