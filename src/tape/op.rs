//! The operations that expressions are made of.

/// A group of values that the caller of a tape supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Time,
    /// A few ulps of time, signed to say which side of a jump in the past is meant.
    Nudge,
    /// The parameters that differ between the solves that share a tape.
    Varied,
    /// States that change continuously.
    State,
    /// States that only events change. They are numbered along with the others.
    Discrete,
    /// Stands for a state's slope until its equation is known.
    Slope,
    /// The positions of switches, which stay fixed during a step.
    Held,
    /// What one particular tape is given: an arrival's size, the measures, a direction.
    Given,
    /// The variable of an integral.
    Bound(u8),
}

/// A function of time that is known in pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Table(u32),
    /// The total that a random process has brought so far.
    Process(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number.
    Constant(u64),
    /// One of the graph's arrays of numbers.
    Data(u32),
    /// Consecutive values of a bank, from this one.
    Register(Bank, u32),
    /// Hides a value from simplification and from derivatives. A parameter that is set and one that
    /// is varied then round alike.
    Parameter(u32),
    Unary(Unary),
    Binary(Binary),
    /// Of `[condition, then, otherwise]`.
    Select,
    /// Folds the elements that each row of one of the graph's patterns names.
    Gather(u32, Fold),
    Concat,
    /// A number as an array, where an exact length is needed.
    Repeat,
    /// The states that a pattern names, or a derivative of them, at `[time, anchor]`.
    /// The anchor chooses the stored step, which is then evaluated at the time.
    Past {
        states: u32,
        derivative: u8,
    },
    /// A source, or its slope, at `[time, anchor]`.
    Lookup {
        source: Source,
        slope: bool,
    },
    /// Of `[from, to, integrand]`, over this variable. Further operands change sign at its breaks.
    Integral(u8),
    /// One of the graph's Rust functions, of all its operands end to end.
    Foreign(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Abs,
    Floor,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Atan,
    Tanh,
}

/// Truth is 1 or 0. Unlike the processor's, these comparisons pass a NaN on, so that none is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Less,
    AtMost,
    Equal,
    /// `Less` of an anchor and the start. It changes only at breakpoints, so is not watched as a switch.
    Before,
    /// `Add` of a time and the nudge.
    Anchor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Min,
    Max,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Floor => x.floor(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Atan => x.atan(),
            Self::Tanh => x.tanh(),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        let ordered = |value: f64| if a.is_nan() | b.is_nan() { f64::NAN } else { value };
        let truth = |holds: bool| ordered(if holds { 1.0 } else { 0.0 });
        match self {
            Self::Add | Self::Anchor => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
            Self::Min => ordered(if a < b { a } else { b }),
            Self::Max => ordered(if a > b { a } else { b }),
            Self::Less | Self::Before => truth(a < b),
            Self::AtMost => truth(a <= b),
            Self::Equal => truth(a == b),
        }
    }
}

#[inline(always)]
pub fn select(condition: f64, then: f64, otherwise: f64) -> f64 {
    let chosen = if condition != 0.0 { then } else { otherwise };
    if condition.is_nan() { condition } else { chosen }
}

impl Fold {
    pub fn binary(self) -> Binary {
        match self {
            Self::Sum => Binary::Add,
            Self::Min => Binary::Min,
            Self::Max => Binary::Max,
        }
    }

    /// The result for no elements.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        }
    }
}
