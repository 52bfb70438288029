//! A word for each of a few reactions, by which all lanes choose and fire on vectors.
//!
//! Lanes fire different reactions, and so change different counts. If a word holds all the changes
//! of its reaction, each count can take its own part of every lane's word at once.

use super::clock::SHIFT;
use crate::compile::Reactions;
use crate::tape::{Row, each};

/// The low bits are the reaction's number. Then each count has a field for its change plus `BIAS`.
const NUMBER_BITS: u32 = 8;
const FIELD_BITS: u32 = 4;
const BIAS: f64 = (1 << (FIELD_BITS - 1)) as f64;
const FIELDS: usize = ((u64::BITS - NUMBER_BITS) / FIELD_BITS) as usize;

/// The words are in the bits of numbers, which keeps their loops on vectors.
pub struct Tickets {
    words: Vec<f64>,
    /// The word that changes nothing.
    blank: f64,
    /// The state of each field, if all changes fit and none can fall short.
    states: Option<Vec<u32>>,
}

impl Tickets {
    pub fn new(reactions: &Reactions) -> Self {
        assert!(reactions.len() <= 1 << NUMBER_BITS, "many reactions do not share lanes");
        let changes =
            |reaction: usize| reactions.steps[2 * reaction].changes().filter(|it| it.delta != 0.0);
        let all = || (0..reactions.len()).flat_map(changes);
        let mut states: Vec<_> = all().map(|change| change.state).collect();
        states.sort_unstable();
        states.dedup();
        let fits = all().all(|change| change.delta.fract() == 0.0 && change.delta.abs() < BIAS);
        let states = (fits && reactions.is_supplied && states.len() <= FIELDS).then_some(states);
        let word = |number: usize, delta: &dyn Fn(u32) -> f64| {
            let fields = states.iter().flatten().rev().map(|&state| (delta(state) + BIAS) as u64);
            let packed = fields.fold(0, |word, field| word << FIELD_BITS | field);
            f64::from_bits(packed << NUMBER_BITS | number as u64)
        };
        let of_reaction = |reaction: usize| {
            let own = |state: u32| changes(reaction).find(|change| change.state == state);
            word(reaction, &|state| own(state).map_or(0.0, |change| change.delta))
        };
        let words = (0..reactions.len()).map(of_reaction).collect();
        Self { words, blank: word(0, &|_| 0.0), states }
    }

    /// In each lane, the word of the reaction after the last whose running sum is up to the level.
    #[inline(always)]
    pub fn choose<const L: usize>(&self, sums: &[Row<L>], levels: &Row<L>) -> Row<L> {
        let Some((&first, later)) = self.words.split_first() else { return [self.blank; L] };
        let mut chosen = [first; L];
        for (sum, &word) in sums.iter().zip(later) {
            chosen = each!(|i| if sum[i] <= levels[i] { word } else { chosen[i] });
        }
        chosen
    }

    /// A single lane may have many reactions, and its word is just the number.
    #[inline(always)]
    pub fn reaction<const L: usize>(words: &Row<L>, lane: usize) -> usize {
        let bits = words[lane].to_bits() as usize;
        if L == 1 { bits } else { bits % (1 << NUMBER_BITS) }
    }

    /// Makes the changes in the lanes whose bits are set. Gives false if the words do not hold them.
    #[inline(always)]
    pub fn apply<const L: usize>(&self, words: &Row<L>, lanes: u32, counts: &mut [Row<L>]) -> bool {
        let Some(states) = &self.states else { return false };
        let words: Row<L> = each!(|i| if lanes >> i & 1 != 0 { words[i] } else { self.blank });
        for (field, &state) in (0..).zip(states) {
            let (shift, count) = (NUMBER_BITS + FIELD_BITS * field, &mut counts[state as usize]);
            let biased: Row<L> = each!(|i| f64::from_bits(
                ((words[i].to_bits() >> shift) % (1 << FIELD_BITS)) | SHIFT.to_bits()
            ));
            *count = each!(|i| count[i] + (biased[i] - (SHIFT + BIAS)));
        }
        true
    }
}
