//! The rates of all reactions in each lane, and the choice of the one that fires.

use super::clock::smaller;
use super::tickets::Tickets;
use crate::compile::Reactions;
use crate::tape::{Incremental, Nowhere, Row, Rows, Summing, Update, each};

/// Up to this many reactions are summed in order. More are summed in a tree.
pub const FEW: usize = 64;

/// Instructions that the remembered updates may have between them.
const MOST_REMEMBERED: usize = 1 << 24;

pub struct Propensities<'a, const L: usize> {
    reactions: &'a Reactions,
    code: &'a Incremental,
    /// With several lanes, all rates are worked out after each firing, and summed as they come.
    summing: Option<Summing>,
    pub tickets: Option<Tickets>,
    first_state: usize,
    pub registers: Rows<L>,
    /// The rates, the signals and the conditions.
    pub values: Rows<L>,
    /// The running sums of few reactions, or the tree of many with its leaves last.
    sums: Rows<L>,
    /// With one lane, what each step makes out of date, once it has been seen.
    updates: Vec<Option<Box<Update>>>,
    remembered: usize,
    /// The step that has been taken since the values were computed, if that is all that has changed.
    pub last_step: Option<usize>,
}

impl<'a, const L: usize> Propensities<'a, L> {
    pub fn new(reactions: &'a Reactions, code: &'a Incremental, first_state: usize) -> Self {
        let count = reactions.len();
        Self {
            reactions,
            code,
            summing: (L > 1).then(|| code.summing(count, &reactions.doubtful)),
            tickets: (L > 1).then(|| Tickets::new(reactions)),
            first_state,
            registers: Rows::zeros(code.tape.end()),
            values: Rows::zeros(code.tape.outputs()),
            sums: Rows::zeros(if count <= FEW { count } else { 2 * count }),
            updates: vec![None; if L == 1 { 2 * count } else { 0 }],
            remembered: 0,
            last_step: None,
        }
    }

    /// Brings the values up to date. Gives the sum of the rates, and a negative number if any is.
    #[inline(always)]
    pub fn refresh(&mut self) -> [Row<L>; 2] {
        let count = self.reactions.len();
        match (self.last_step.take(), &self.summing) {
            (_, Some(summing)) if L > 1 => {
                self.code.run_summing(
                    summing,
                    &mut self.registers,
                    &mut self.values,
                    &mut self.sums,
                );
            }
            (Some(step), _) if L == 1 => {
                let lowest = self.follow(step);
                if count > FEW {
                    return [self.sums[1], [lowest; L]];
                }
            }
            _ if L == 1 => self.code.tape.run(&mut self.registers, &mut self.values, &mut Nowhere),
            _ => unreachable!("several lanes always sum"),
        }
        let (rates, mut total, mut lowest) = (&self.values[..count], [0.0; L], [0.0; L]);
        for &doubtful in &self.reactions.doubtful {
            let rate = &rates[doubtful as usize];
            lowest = each!(|i| smaller(rate[i], lowest[i]));
        }
        if L > 1 {
            return [self.sums.last().copied().unwrap_or(total), lowest];
        } else if count > FEW {
            self.sums[count..].copy_from_slice(rates);
            let tree = self.sums.as_flattened_mut();
            (1..count).rev().for_each(|node| tree[node] = tree[2 * node] + tree[2 * node + 1]);
            return [self.sums[1], lowest];
        }
        for (rate, sum) in rates.iter().zip(self.sums.iter_mut()) {
            total = each!(|i| total[i] + rate[i]);
            *sum = total;
        }
        [total, lowest]
    }

    /// Recomputes only what one step affects. Gives the lowest of the new rates, or zero.
    #[inline(always)]
    fn follow(&mut self, step: usize) -> f64 {
        let update = self.updates[step].take().unwrap_or_else(|| {
            let changed = self.reactions.steps[step].changes().filter(|change| change.delta != 0.0);
            let update = self
                .code
                .update_for(changed.map(|change| self.first_state + change.state as usize));
            self.remembered += update.size();
            update.into()
        });
        let (registers, values) =
            (self.registers.as_flattened_mut(), self.values.as_flattened_mut());
        self.code.apply(&update, registers.as_chunks_mut().0, values.as_chunks_mut().0);
        let (count, tree, mut lowest) = (self.reactions.len(), self.sums.as_flattened_mut(), 0.0);
        for &reaction in update
            .outputs
            .iter()
            .take_while(|_| count > FEW)
            .filter(|&&output| (output as usize) < count)
        {
            // Each sum is made afresh from its two parts, so no rounding piles up.
            let mut node = count + reaction as usize;
            let mut sum = values[reaction as usize];
            lowest = smaller(sum, lowest);
            while node > 1 {
                tree[node] = sum;
                (sum, node) = (sum + tree[node ^ 1], node / 2);
            }
            tree[1] = sum;
        }
        if self.remembered <= MOST_REMEMBERED {
            self.updates[step] = Some(update);
        }
        lowest
    }

    /// In each lane, the [word](Tickets) of the reaction in whose stretch of the sum of the rates
    /// `levels` lies.
    #[inline(always)]
    pub fn choose(&self, levels: &Row<L>) -> Row<L> {
        if let (2.., Some(tickets)) = (L, &self.tickets) {
            return tickets.choose(&self.sums, levels);
        }
        let count = self.reactions.len();
        if count > FEW {
            let (tree, mut node, mut level) = (self.sums.as_flattened(), 1, levels[0]);
            while node < count {
                let (left, right) = (tree[2 * node], tree[2 * node + 1]);
                let goes_right = (level >= left) & (right > 0.0);
                level -= std::hint::select_unpredictable(goes_right, left, 0.0);
                node = 2 * node + usize::from(goes_right);
            }
            return [f64::from_bits((node - count) as u64); L];
        }
        let passed = self.sums[..count.saturating_sub(1)].iter().filter(|sum| sum[0] <= levels[0]);
        [f64::from_bits(passed.count() as u64); L]
    }
}
