//! The functions and constants that every model has, unless it declares their names itself.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Pi,
    Infinity,
    If,
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Atan,
    Tanh,
    Degree,
    Nodes,
    Default,
    Pending,
}

const MANY: usize = usize::MAX;

/// Each function's name, how many arguments it takes, and an example.
const FUNCTIONS: [(&str, Function, RangeInclusive<usize>, &str); 20] = [
    ("pi", Function::Pi, 0..=0, "pi*x"),
    ("inf", Function::Infinity, 0..=0, "within 0..inf"),
    ("if", Function::If, 3..=3, "if(x > 0, a, b)"),
    ("min", Function::Min, 2..=MANY, "min(a, b)` or `min(i in 1..n, x[i])"),
    ("max", Function::Max, 2..=MANY, "max(a, b)` or `max(i in 1..n, x[i])"),
    ("abs", Function::Abs, 1..=1, "abs(x)"),
    ("floor", Function::Floor, 1..=1, "floor(x)"),
    ("ceil", Function::Ceil, 1..=1, "ceil(x)"),
    ("sqrt", Function::Sqrt, 1..=1, "sqrt(x)"),
    ("exp", Function::Exp, 1..=1, "exp(x)"),
    ("log", Function::Log, 1..=1, "log(x)"),
    ("sin", Function::Sin, 1..=1, "sin(x)"),
    ("cos", Function::Cos, 1..=1, "cos(x)"),
    ("tan", Function::Tan, 1..=1, "tan(x)"),
    ("atan", Function::Atan, 1..=1, "atan(x)"),
    ("tanh", Function::Tanh, 1..=1, "tanh(x)"),
    ("degree", Function::Degree, 2..=2, "degree(G, i)"),
    ("nodes", Function::Nodes, 1..=1, "nodes(G)"),
    ("default", Function::Default, 2..=2, "default(G.speed[i], 1)"),
    ("pending", Function::Pending, 1..=1, "pending(join)"),
];

impl Function {
    pub fn named(key: &str) -> Option<Self> {
        FUNCTIONS.iter().find(|(name, ..)| *name == key).map(|&(_, function, ..)| function)
    }

    pub fn names<'a>() -> impl Iterator<Item = &'a str> {
        FUNCTIONS.into_iter().map(|(name, ..)| name)
    }

    pub fn takes(self, arguments: usize) -> bool {
        FUNCTIONS[self as usize].2.contains(&arguments)
    }

    pub fn example(self) -> &'static str {
        FUNCTIONS[self as usize].3
    }
}
