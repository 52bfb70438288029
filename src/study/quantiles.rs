//! Quantiles of a stream of numbers, in bounded memory.
//!
//! They are exact until a buffer fills. Then it is sorted, and every other number moves up to a
//! buffer where it counts double (Manku, Rajagopalan and Lindsay, 1998).

#[derive(Clone)]
pub struct Quantiles {
    capacity: usize,
    /// A number at level k stands for 2^k.
    levels: Vec<Vec<f64>>,
    /// For each level, as a bit, whether its next halving keeps the odd places.
    parities: u64,
}

impl Quantiles {
    /// `capacity` must be even.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, levels: vec![Vec::new()], parities: 0 }
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        if self.levels[0].len() == self.capacity {
            self.halve(0);
        }
        self.levels[0].push(value);
    }

    fn halve(&mut self, level: usize) {
        if level + 1 == self.levels.len() {
            self.levels.push(Vec::new());
        }
        if self.levels[level + 1].len() == self.capacity {
            self.halve(level + 1);
        }
        let [full, above] = &mut self.levels[level..=level + 1] else { unreachable!() };
        full.sort_unstable_by(f64::total_cmp);
        above.extend(full.drain(..).skip((self.parities >> level & 1) as usize).step_by(2));
        self.parities ^= 1 << level;
    }

    /// Interpolates between the two nearest numbers, as NumPy and R do.
    pub fn at<const N: usize>(&self, shares: [f64; N]) -> [f64; N] {
        let weighted =
            self.levels.iter().zip(0..).flat_map(|(values, level)| {
                values.iter().map(move |&value| (value, 1u64 << level))
            });
        let mut sorted: Vec<_> = weighted.collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = 0;
        for (_, weight) in &mut sorted {
            total += *weight;
            *weight = total;
        }
        let ranked = |rank: f64| {
            sorted
                .get(sorted.partition_point(|&(_, upto)| upto <= rank as u64))
                .map_or(f64::NAN, |found| found.0)
        };
        shares.map(|share| {
            let rank = share * total.saturating_sub(1) as f64;
            let (below, above) = (ranked(rank.floor()), ranked(rank.ceil()));
            below + rank.fract() * (above - below)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(count: u32, capacity: usize) -> [f64; 3] {
        let mut quantiles = Quantiles::new(capacity);
        (0..count).for_each(|index| quantiles.add(f64::from(index * 7919 % count)));
        quantiles.at([0.05, 0.5, 0.95])
    }

    #[test]
    fn exact_until_the_buffer_fills() {
        assert_eq!(of(101, 128), [5.0, 50.0, 95.0]);
        assert_eq!(of(4, 128)[1], 1.5);
    }

    #[test]
    fn ranks_stay_close_after_many_halvings() {
        for (got, share) in of(100_000, 512).into_iter().zip([0.05, 0.5, 0.95]) {
            assert!((got / 1e5 - share).abs() < 0.003, "{got} for {share}");
        }
    }
}
