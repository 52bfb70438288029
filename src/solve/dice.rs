//! The random numbers that time and choose firings, drawn for all lanes at once.

use rand::RngExt;

use super::arrivals::random_stream;
use crate::tape::{Row, each, log_of_normal};

/// The state of xoshiro256+ (Blackman and Vigna, 2021) in each lane. A library's generator has its
/// words side by side, where vectors cannot work on them.
#[derive(Clone, Copy)]
pub struct Dice<const L: usize>([[u64; L]; 4]);

impl Dice<1> {
    /// Seeded by the run's own stream.
    pub fn new(seed: u64, run: u64) -> Self {
        let mut stream = random_stream(seed, run, u64::MAX);
        Self(std::array::from_fn(|_| [stream.random()]))
    }
}

impl<const L: usize> Dice<L> {
    pub const IDLE: Self = Self([[0; L]; 4]);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Dice<1> {
        Dice(std::array::from_fn(|word| [self.0[word][lane]]))
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, dice: &Dice<1>) {
        self.0.iter_mut().zip(dice.0).for_each(|(words, [word])| words[lane] = word);
    }

    /// Uniform from 1 up to 2.
    #[inline(always)]
    fn roll(&mut self, lane: usize) -> f64 {
        let [a, b, c, d] = &mut self.0;
        let [a, b, c, d] = [&mut a[lane], &mut b[lane], &mut c[lane], &mut d[lane]];
        let bits = a.wrapping_add(*d);
        let (mixed_c, mixed_d) = (*c ^ *a, *d ^ *b);
        (*a, *b, *c, *d) =
            (*a ^ mixed_d, *b ^ mixed_c, mixed_c ^ *b << 17, mixed_d.rotate_left(45));
        f64::from_bits(bits >> 12 | 1.0f64.to_bits())
    }

    /// The hazard until the next firing, and the share of all rates at which to find it.
    #[inline(always)]
    pub fn draw(&mut self) -> [Row<L>; 2] {
        let [mut survivals, mut shares] = [[0.0; L]; 2];
        for lane in 0..L {
            (survivals[lane], shares[lane]) = (2.0 - self.roll(lane), self.roll(lane) - 1.0);
        }
        [each!(|i| -log_of_normal(survivals[i], 0.0)), shares]
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256Plus;

    use super::*;

    #[test]
    fn a_lane_has_the_numbers_of_the_published_generator() {
        let mut dice = Dice::<4>::IDLE;
        dice.set(2, &Dice::new(7, 3));
        let seed = dice.get(2).0.map(|[word]| word.to_le_bytes());
        let mut library = Xoshiro256Plus::from_seed(seed.as_flattened().try_into().unwrap());
        let mut uniform = || (library.next_u64() >> 12) as f64 * f64::EPSILON;
        for _ in 0..1000 {
            let [hazards, shares] = dice.draw();
            assert!((hazards[2] + (1.0 - uniform()).ln()).abs() < 1e-14);
            assert_eq!(shares[2], uniform());
        }
    }
}
