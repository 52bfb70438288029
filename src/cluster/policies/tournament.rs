//! The least of many numbers that change.

/// A tree in which each number is the lesser of the two below it. Unlike in a heap, the way from a
/// leaf to the root is known beforehand, so a change takes no branch that could be mispredicted.
#[derive(Clone)]
pub struct Tournament(Vec<u128>);

impl Tournament {
    /// What a leaf holds that is out of the running.
    pub const ABSENT: u128 = u128::MAX;
    const ROOT: usize = 1;

    pub fn new(leaves: usize) -> Self {
        Self(vec![Self::ABSENT; 2 * leaves.max(1)])
    }

    #[inline(always)]
    pub fn set(&mut self, leaf: usize, mut least: u128) {
        let mut at = self.0.len() / 2 + leaf;
        while at > Self::ROOT {
            self.0[at] = least;
            let other = self.0[at ^ 1];
            (least, at) = (std::hint::select_unpredictable(other < least, other, least), at / 2);
        }
        self.0[Self::ROOT] = least;
    }

    /// The least that is present and passes a test.
    pub fn least_that(&self, passes: &impl Fn(u128) -> bool) -> Option<u128> {
        self.search(Self::ROOT, passes)
    }

    fn search(&self, at: usize, passes: &impl Fn(u128) -> bool) -> Option<u128> {
        let least = *self.0.get(at).filter(|&&least| least != Self::ABSENT)?;
        let below = || [2 * at, 2 * at + 1].into_iter().filter_map(|it| self.search(it, passes));
        if passes(least) { Some(least) } else { below().min() }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::Tournament;

    #[test]
    fn it_agrees_with_a_search_of_all_leaves() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for leaves in 1..12 {
            let (mut tree, mut all) = (Tournament::new(leaves), vec![Tournament::ABSENT; leaves]);
            for _ in 0..200 {
                let (leaf, value) = (random.random_range(0..leaves), random.random_range(0..50));
                tree.set(leaf, value);
                all[leaf] = value;
                let is_even = |value: u128| value.is_multiple_of(2);
                assert_eq!(
                    tree.least_that(&is_even),
                    all.iter().copied().filter(|&it| is_even(it)).min()
                );
            }
        }
    }
}
