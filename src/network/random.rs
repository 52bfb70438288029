//! Random regular networks.

use std::collections::HashSet;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::generate::regular_size;
use super::{Network, NetworkError};

/// About one try in four succeeds at worst, so only a dead end in a tiny graph uses these up.
const SWITCH_TRIES: usize = 200;

impl Network {
    /// A random network of `n` nodes with `k` neighbours each, the same for the same seed.
    ///
    /// It is drawn nearly but not exactly uniformly, and need not be connected.
    pub fn random_regular(n: usize, k: usize, seed: u64) -> Result<Self, NetworkError> {
        if n > 0 && (k >= n || n % 2 == 1 && k % 2 == 1) {
            return Err(NetworkError::ImpossibleDegree { nodes: n, degree: k });
        }
        let directed_links = regular_size(n, k)?;
        // Pairing jams in a dense graph, so draw the links that it lacks.
        let degree = k.min(n - 1 - k);
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let drawn = loop {
            if let Some(links) = draw_links(n as u32, degree, &mut rng) {
                break Self::from_links(n, &links);
            }
        };
        if degree == k {
            return Ok(drawn);
        }
        Ok(Self::from_rows(n, directed_links, |node, targets| {
            let mut lacking = drawn.neighbours(node as usize).iter().peekable();
            let is_linked = |other: &u32| lacking.next_if_eq(&other).is_none() && *other != node;
            targets.extend((0..n as u32).filter(is_linked));
        }))
    }
}

/// Pairs the ends of links at random, then mends each loop or repeat a–b by trading it and a sound
/// link c–d for a–c and b–d. Starting again at each flaw would take exp(degree²/4) attempts.
fn draw_links(nodes: u32, degree: usize, rng: &mut ChaCha8Rng) -> Option<Vec<[u32; 2]>> {
    let link = |a: u32, b: u32| [a.min(b), a.max(b)];
    let mut ends: Vec<u32> =
        (0..nodes).flat_map(|node| std::iter::repeat_n(node, degree)).collect();
    ends.shuffle(rng);
    let mut present = HashSet::with_capacity(ends.len() / 2);
    let pairs = ends.as_chunks().0.iter().map(|&[from, to]| link(from, to));
    let (mut links, flaws): (Vec<_>, Vec<_>) =
        pairs.partition(|&[a, b]| a != b && present.insert([a, b]));

    for [a, b] in flaws {
        let is_free = |new: &[u32; 2]| new[0] != new[1] && !present.contains(new);
        let (old, new) = (0..SWITCH_TRIES).find_map(|_| {
            let end = rng.random_range(0..2 * links.len().max(1));
            let (old, side) = (links.get(end / 2)?, end % 2);
            let new = [link(a, old[side]), link(b, old[1 - side])];
            (new[0] != new[1] && new.iter().all(is_free)).then_some((end / 2, new))
        })?;
        present.remove(&links.swap_remove(old));
        present.extend(new);
        links.extend(new);
    }
    Some(links)
}
