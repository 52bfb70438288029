//! MPIAB's measure of a host's load.

use crate::cluster::scenario::{Bound, Keys, Read};
use crate::cluster::{Kernel, NodeClass, Task};

/// What a check finds on a host, agents and outside load together.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    processes: f64,
    memory: f64,
    pages: f64,
    disk: f64,
}

impl Usage {
    pub fn of(node: usize, kernel: &Kernel) -> Self {
        let (processes, memory) = kernel.demand(node);
        let own = Self { processes, memory, ..Self::default() };
        kernel.outside_load(node).map_or(own, |outside| Self {
            processes: processes + outside.processes,
            memory: memory + outside.memory,
            pages: outside.pages,
            disk: outside.disk,
        })
    }

    /// The usage with so many more such agents.
    pub fn with(self, task: &Task, count: f64) -> Self {
        Self {
            processes: (self.processes + count * f64::from(task.cores)).max(0.0),
            memory: (self.memory + count * task.memory).max(0.0),
            ..self
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct LoadIndex {
    /// Of processor, memory and disk.
    weights: [f64; 3],
    /// The paper's D: the value that counts as 50%.
    half_load: f64,
    is_as_printed: bool,
}

impl LoadIndex {
    pub fn read(keys: &Keys) -> Read<Self> {
        let weights = keys.numbers("load_weights", Bound::Share)?.unwrap_or([0.6, 0.3, 0.1]);
        if (weights.iter().sum::<f64>() - 1.0).abs() > 1e-6 {
            return Err(keys.error("load_weights", "the three weights must add up to 1"));
        }
        Ok(Self {
            weights,
            half_load: keys.number("half_load", Bound::Positive)?.unwrap_or(50.0),
            is_as_printed: keys
                .choice("index", &[("pressure", false), ("printed", true)])?
                .unwrap_or(false),
        })
    }

    pub fn percent(&self, usage: Usage, class: &NodeClass) -> f64 {
        let Usage { processes, memory, pages, disk } = usage;
        let cores = f64::from(class.cores);
        let terms = if self.is_as_printed {
            let processor_time = 100.0 * (processes / cores).min(1.0);
            let available = Some(class.memory - memory).filter(|free| free.is_finite());
            [processor_time / processes.max(1.0), available.unwrap_or(0.0).max(0.0) + pages, disk]
        } else {
            [100.0 * processes / cores, 100.0 * memory / class.memory + pages, 100.0 * disk]
        };
        let value: f64 = terms.iter().zip(self.weights).map(|(term, weight)| term * weight).sum();
        100.0 * value / (self.half_load + value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_index_rises_with_each_pressure_and_the_printed_one_falls_with_two() {
        let class = NodeClass { nodes: 0..1, cores: 1, speed: 1.0, memory: 1000.0, offers: 0 };
        let ours = LoadIndex { weights: [0.6, 0.3, 0.1], half_load: 50.0, is_as_printed: false };
        let printed = LoadIndex { is_as_printed: true, ..ours };
        let usage = Usage { processes: 1.0, memory: 500.0, pages: 0.0, disk: 0.0 };
        // L = 0.6·100 + 0.3·50, and 0.6·100 + 0.3·500.
        assert!((ours.percent(usage, &class) - 60.0).abs() < 1e-12);
        assert!((printed.percent(usage, &class) - 21_000.0 / 260.0).abs() < 1e-12);
        for (more, printed_rises) in [
            (Usage { processes: 2.0, ..usage }, false),
            (Usage { memory: 900.0, ..usage }, false),
            (Usage { pages: 10.0, ..usage }, true),
            (Usage { disk: 1.0, ..usage }, true),
        ] {
            let rises =
                |index: LoadIndex| index.percent(more, &class) > index.percent(usage, &class);
            assert_eq!((rises(ours), rises(printed)), (true, printed_rises));
        }
    }
}
