//! The state of a cluster at one time, as the queue-length equations count it.

use super::kernel::Kernel;

/// One column of a time series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gauge {
    /// The jobs that are on no node: y.
    Unplaced,
    /// The jobs on all nodes together.
    Placed,
    /// The nodes that hold so many jobs: y_s.
    Queues(usize),
    /// The nodes that hold more than so many.
    Longer(usize),
    /// The jobs on one node.
    Load(usize),
}

impl Gauge {
    /// Every column for so many nodes, with queues counted up to the `longest`.
    pub fn all(nodes: usize, longest: usize) -> impl Iterator<Item = Self> {
        let queues = (1..=longest).map(Self::Queues).chain([Self::Longer(longest)]);
        [Self::Unplaced, Self::Placed].into_iter().chain(queues).chain((0..nodes).map(Self::Load))
    }

    pub fn name(self) -> String {
        match self {
            Self::Unplaced => "y".into(),
            Self::Placed => "placed".into(),
            Self::Queues(length) => format!("q[{length}]"),
            Self::Longer(_) => "longer".into(),
            Self::Load(node) => format!("load[{}]", node + 1),
        }
    }

    /// Adds the present value of each gauge to a row.
    pub fn read(gauges: &[Self], kernel: &Kernel, row: &mut Vec<f64>) {
        let mut queues = Vec::new();
        for node in 0..kernel.nodes() {
            let length = kernel.load(node);
            queues.resize(queues.len().max(length + 1), 0_usize);
            queues[length] += 1;
        }
        row.extend(gauges.iter().map(|gauge| match *gauge {
            Self::Unplaced => kernel.unplaced() as f64,
            Self::Placed => {
                queues.iter().zip(0..).map(|(nodes, length)| nodes * length).sum::<usize>() as f64
            }
            Self::Queues(length) => queues.get(length).map_or(0.0, |&count| count as f64),
            Self::Longer(length) => queues.iter().skip(length + 1).sum::<usize>() as f64,
            Self::Load(node) if node < kernel.nodes() => kernel.load(node) as f64,
            Self::Load(_) => f64::NAN,
        }));
    }
}
