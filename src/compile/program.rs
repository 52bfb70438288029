//! A compiled model.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::jacobian::Jacobian;
use super::members::Members;
use super::reactions::Reactions;
use super::request::Rows;
use crate::language::Span;
use crate::table::Series;
use crate::tape::{self, Graph, Incremental, Indices, Layout, Node, Source, Tape};

/// The position of a value that is computed once for each solve, from its parameters.
#[derive(Clone, Copy, Debug)]
pub struct Fixed(pub usize);

/// Everything that a solver needs to know of a model.
#[derive(Debug)]
pub struct Program {
    pub graph: Graph,
    pub layout: Layout,
    /// The size of a file of registers that suits all the tapes.
    pub registers: usize,
    pub(super) pins: Tape,
    pub(super) pinned: Vec<f64>,

    /// Gives the [`Fixed`] values.
    pub fixed: Tape,
    pub start: Fixed,
    pub end: Fixed,
    /// The length of the model's own time span, which `--until` does not change.
    pub span: Fixed,
    /// When rows and measures begin.
    pub from: Fixed,
    /// The shortest constant delay in the equations.
    pub shortest_lag: Fixed,
    /// The longest constant delay anywhere.
    pub longest_lag: Fixed,
    /// How far back anything is read.
    pub reach: Fixed,

    /// Gives the states at the start, but for the sums, and then the stored ones just before it.
    pub initial: Tape,
    /// Gives the slopes of the states, with every switch held.
    pub rates: Tape,
    pub rate_nodes: Vec<Node>,
    /// Gives the values whose zeros are poles of those, unless they are known to have none.
    pub divisors: Tape,
    /// The channels of the history that the equations read.
    pub fed_back: Vec<u32>,
    /// Whether any stored state has an equation.
    pub stores_equations: bool,
    /// Whether the equations read slopes in the past.
    pub is_neutral: bool,
    /// The last states are sums of others, kept so that one channel of history serves for many.
    /// This gives their values.
    pub sums: Tape,
    /// The states that change in proportion to themselves, and so can come back from any smallness.
    pub proportional: Vec<Range<usize>>,
    pub bounds: Vec<Bounds>,
    pub(super) state_names: Vec<StateNames>,

    /// Those whose crossings can be foreseen come first.
    pub watches: Vec<Watch>,
    /// The number of watched values whose crossings can be foreseen.
    pub foreseen: usize,
    /// Gives every watched value, the slopes of the foreseen ones, and the conditions of events.
    pub settle: Tape,
    /// Gives the watched values that cannot be foreseen.
    pub guards: Tape,
    pub events: Vec<Event>,
    pub conditions: Vec<Node>,
    pub reactions: Option<Reactions>,
    pub processes: Vec<Process>,
    pub tables: Vec<(Series, bool, Span)>,

    /// The data files that it was made from.
    pub files: Vec<PathBuf>,

    pub rows: Rows,
    pub column_names: Arc<[String]>,
    pub column_nodes: Vec<Node>,
    /// Gives the columns from the states, or the measures from the statistics in the given bank.
    pub columns: Tape,
    pub measures: Vec<Measure>,
    /// Gives what each statistic follows, and then values whose signs change where one has a kink.
    pub signals: Tape,

    pub written: Written,
    pub(super) jacobian: OnceLock<Option<Jacobian>>,
    pub(super) series: OnceLock<Option<tape::Series>>,
}

/// The model as it stands, with no switch held, for analysis.
#[derive(Debug)]
pub struct Written {
    pub rates: Vec<Node>,
    pub initial: Vec<Node>,
    pub history: Vec<Node>,
    /// The states that change continuously.
    pub moving: Vec<usize>,
    /// The [`Fixed`] values, end to end.
    pub fixed: Vec<Node>,
    /// The sizes, indices and conditions that varied parameters have decided.
    pub choices: Vec<Node>,
}

/// States that are held between two fixed values each.
#[derive(Debug)]
pub struct Bounds {
    pub states: Indices,
    pub lower: Fixed,
    pub upper: Fixed,
}

#[derive(Debug)]
pub(super) struct StateNames {
    pub first: usize,
    pub name: String,
    pub members: Arc<Members>,
}

/// Values that lie in one piece of the number line during a step, and end it when they leave.
#[derive(Debug)]
pub struct Watch {
    pub what: Watched,
    pub value: Node,
    /// Its positions among all watched values.
    pub values: Range<usize>,
    /// The first of its registers in the held bank. Each field has one for each value.
    pub held: usize,
    /// Which derivative of the states jumps at a crossing, if the equations depend on it. For a
    /// delayed time, this adds to the order of the breakpoint that is passed.
    pub order: Option<u8>,
    /// Whether a crossing heralds a smooth pulse, which only short steps would notice.
    pub heralds: bool,
    /// Whether it serves only kinks, at which both sides give the same value.
    pub is_kink: bool,
    pub origin: Option<Span>,
}

impl Watch {
    pub fn cite(&self) -> String {
        self.origin.as_ref().map_or_else(|| "in the equations".into(), Span::cite)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Watched {
    /// Holds whether the value is above zero, or is at least zero.
    Sign { strict: bool },
    /// Holds the value's floor.
    Floor,
    /// A time at which a source is read. Holds the piece's value, slope and start.
    Time(Source),
    /// A time at which the solution is read. If `held`, holds the breakpoints on either side.
    Past { held: bool },
    /// A delay, which must not turn negative.
    Delay,
    /// The hazard, at whose end a transition fires.
    Hazard,
}

impl Watched {
    /// The number of held registers for each value.
    pub fn fields(self) -> usize {
        match self {
            Self::Sign { .. } | Self::Floor | Self::Time(Source::Process(_)) => 1,
            Self::Time(Source::Table(_)) => 3,
            Self::Past { held } => 2 * usize::from(held),
            Self::Delay | Self::Hazard => 0,
        }
    }
}

#[derive(Debug)]
pub struct Event {
    /// The number of its label's symbol.
    pub symbol: Option<usize>,
    pub trigger: Trigger,
    pub targets: Vec<u32>,
    pub value_nodes: Vec<Node>,
    /// Gives the new value of each target. An arrival's size is in the given bank.
    pub values: Tape,
    pub stops: bool,
    pub origin: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Trigger {
    At(Fixed),
    Every(Fixed),
    /// The position of its condition.
    When(usize),
    /// The number of a process.
    On(usize),
}

#[derive(Debug)]
pub struct Process {
    pub rate: Fixed,
    pub size: Size,
    /// Names its random numbers, whatever the sizes of the model's families.
    pub stream: u64,
}

/// The distribution of what one arrival brings.
#[derive(Clone, Copy, Debug)]
pub enum Size<T = Fixed> {
    Constant(T),
    Geometric { mean: T },
    Uniform(T, T),
    Exponential { mean: T },
}

impl Size {
    /// A geometric number from 1 up with this mean, made of an exponential one with the mean 1.
    pub fn geometric(mean: f64, exponential: f64) -> f64 {
        1.0 + (exponential / -(-1.0 / mean).ln_1p()).floor()
    }

    pub fn map(self, value: impl Fn(Fixed) -> f64) -> Size<f64> {
        match self {
            Self::Constant(size) => Size::Constant(value(size)),
            Self::Geometric { mean } => Size::Geometric { mean: value(mean) },
            Self::Uniform(low, high) => Size::Uniform(value(low), value(high)),
            Self::Exponential { mean } => Size::Exponential { mean: value(mean) },
        }
    }
}

/// One statistic of one signal.
#[derive(Debug)]
pub struct Measure {
    pub statistic: Statistic,
    pub signal: Node,
    /// The states that the signal is made of, whose errors set its noise.
    pub states: Vec<u32>,
    pub origin: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Statistic {
    Final,
    Min,
    Max,
    TimeOfMin,
    /// About the greatest value, as far as the samples show it.
    Size,
    /// About the lowest share that it has been of the size so far, which the measure before it gives.
    Depth,
    Mean,
    Integral,
    First,
    Period,
    Damping,
    Settling {
        band: Fixed,
    },
}

impl Program {
    /// Whether a solve depends on the seed.
    pub fn is_random(&self) -> bool {
        !self.processes.is_empty() || self.reactions.is_some()
    }

    /// Whether this program is the right one for these varied parameters.
    pub fn accepts(&self, varied: &[f64]) -> bool {
        let layout = Layout::new(varied.len(), 0, 0, 0);
        self.pinned.is_empty() || self.pins.evaluate(&layout, varied) == self.pinned
    }

    /// Whether the same program serves every point.
    pub fn is_universal(&self) -> bool {
        self.pinned.is_empty()
    }

    /// The number of states whose errors are controlled: all but the sums.
    pub fn controlled(&self) -> usize {
        self.layout.states - self.sums.outputs()
    }

    /// Whether any measure needs more than the last values.
    pub fn follows_signals(&self) -> bool {
        self.measures.iter().any(|measure| !matches!(measure.statistic, Statistic::Final))
    }

    /// The number of signals that are followed.
    pub fn followed(&self) -> usize {
        if self.follows_signals() { self.measures.len() } else { 0 }
    }

    /// The reactions and their code, if nothing changes between their firings.
    pub fn jumps(&self) -> Option<(&Reactions, &Incremental)> {
        self.reactions.as_ref().and_then(|reactions| Some((reactions, reactions.jumps.as_ref()?)))
    }

    pub fn suits_lanes(&self) -> bool {
        [&self.rates, &self.divisors, &self.guards, &self.signals]
            .iter()
            .all(|tape| tape.suits_lanes())
    }

    /// Every tape that runs on the shared registers.
    pub fn tapes(&self) -> impl Iterator<Item = &Tape> {
        let Self {
            fixed, initial, rates, divisors, sums, settle, guards, columns, signals, ..
        } = self;
        let events = self.events.iter().map(|event| &event.values);
        [fixed, initial, rates, divisors, sums, settle, guards, columns, signals]
            .into_iter()
            .chain(events)
            .chain(self.reactions.as_ref().map(|reactions| &reactions.rates))
            .chain(self.jumps().map(|(_, code)| &code.tape))
    }

    pub fn state_name(&self, state: usize) -> String {
        let names =
            &self.state_names[self.state_names.partition_point(|names| names.first <= state) - 1];
        names.members.label(&names.name, state - names.first)
    }

    /// The watch that a watched value belongs to.
    pub fn watch_of(&self, value: usize) -> &Watch {
        &self.watches[self.watches.partition_point(|watch| watch.values.end <= value)]
    }

    /// Derives the Taylor series on first use. Only smooth ordinary equations have them.
    pub fn series(&self) -> Option<&tape::Series> {
        let derive = || {
            let is_ordinary = self.layout.stored.is_empty() && self.jumps().is_none();
            let (rates, first_free) = (&self.rate_nodes, self.signals.end());
            is_ordinary.then(|| tape::Series::new(&self.graph, &self.layout, rates, first_free))?
        };
        self.series.get_or_init(derive).as_ref()
    }

    /// Derives the Jacobian on first use. There is none if it would be too dense.
    pub fn jacobian(&self) -> Option<&Jacobian> {
        let derive = || Jacobian::new(&self.graph, &self.layout, &self.rate_nodes);
        self.jacobian.get_or_init(derive).as_ref()
    }
}
