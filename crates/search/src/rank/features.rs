//! What is measured of each candidate, and the weights that make one score of it.

use std::ops::{Index, IndexMut};

/// Defines an enum of measures, and an array that holds a number for each.
macro_rules! measures {
    ($(#[$about:meta])* $measure:ident, $values:ident { $($(#[$doc:meta])* $name:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $measure { $($(#[$doc])* $name,)* }

        impl $measure {
            pub const ALL: &[$measure] = &[$($measure::$name,)*];
        }

        #[derive(Clone, Copy, Debug)]
        pub struct $values(pub [f32; $measure::ALL.len()]);

        impl Default for $values {
            fn default() -> Self {
                Self([0.0; $measure::ALL.len()])
            }
        }

        impl Index<$measure> for $values {
            type Output = f32;

            fn index(&self, measure: $measure) -> &f32 {
                &self.0[measure as usize]
            }
        }

        impl IndexMut<$measure> for $values {
            fn index_mut(&mut self, measure: $measure) -> &mut f32 {
                &mut self.0[measure as usize]
            }
        }

        impl $values {
            /// The weights for a question of this [length](crate::Question::length).
            pub(super) fn for_length(rows: impl Iterator<Item = ($measure, WeightRange)>, length: f32) -> Self {
                let mut weights = Self::default();
                for (measure, [short, long]) in rows {
                    weights[measure] = short + length * (long - short);
                }
                weights
            }

            pub(super) fn dot(&self, weights: &Self) -> f32 {
                self.0.iter().zip(weights.0).map(|(value, weight)| value * weight).sum()
            }
        }
    };
}

measures! {
    /// What orders the candidates. Those that are sums over terms are divided by the highest among the candidates.
    Feature, Features {
        /// BM25, in which a turn borrows its neighbours' words.
        Context,
        /// The rarity of the terms that it or its neighbours hold.
        Coverage,
        /// How many of the terms it holds.
        Terms,
        /// BM25 that counts a term as often as the question repeats it.
        Repeated,
        /// The BM25 of its whole conversation or file.
        Thread,
        /// The BM25 of its best 50 words.
        Window,
        /// The BM25 of its title or first line.
        Title,
        /// The rarity of the terms among its first 25 words.
        Lead,
        /// Terms that are adjacent in the question, and adjacent or close in it.
        Pairs,
        /// BM25 for the words that mark out the best few candidates.
        Feedback,
        /// It holds an identifier of the question, or the question holds its key or path.
        Identifier,
        /// The question names its author.
        Author,
        /// The question says "I" or "my", and the user wrote it.
        FirstPerson,
        /// Otherwise: an agent wrote it, at some length.
        Reply,
        /// A person asks something in it.
        Asks,
        /// The logarithm of its length.
        Length,
        /// It is from a date that the question names.
        Date,
        /// The question asks when, and it mentions a time.
        TimeCue,
        /// Its vector's nearness to the question's.
        Meaning,
        /// The same, with its neighbours' vectors added to its own.
        MeaningInContext,
    }
}

measures! {
    /// What tells whether a note answers the question.
    Clue, Clues {
        Constant,
        /// The summed rarity, in the space, of the question's words that it holds.
        Rarity,
        /// The rarest of them, among notes and in general.
        RarestWord,
        /// The rarity of those that it repeats, or has in its title.
        Stressed,
        /// The share of its title that they are.
        TitleShare,
        /// The share of the question's words that it holds.
        WordShare,
        /// The share of the question that no note holds.
        UnknownShare,
        /// In how many ways as many of the question's words can be chosen. Some note holds one such set by luck.
        Choices,
        /// As [`Feature::Feedback`]: a note is like the conversation that it sums up.
        Feedback,
        /// The logarithm of its length.
        Length,
        /// The logarithm of the number of notes.
        Notes,
    }
}

/// A weight for the shortest question and for the longest.
pub type WeightRange = [f32; 2];

/// A feature's weight in a text that stands alone, and in a turn of a conversation.
pub type FeatureWeights = (Feature, WeightRange, WeightRange);

#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    pub by_words: &'a [FeatureWeights],
    /// In place of those, when there are vectors.
    pub with_meaning: &'a [FeatureWeights],
    /// These give the log-odds that a note answers the question.
    pub notes: &'a [(Clue, WeightRange)],
}
