//! Formulas of the model language, worked out for named numbers.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::lowering::Lowering;
use super::request::{Request, Setting, Value};
use super::scope::Scope;
use crate::language::syntax::Expr;
use crate::language::{Diagnostics, Model, Span, canonical};
use crate::network::Network;

/// A name that nobody would choose.
const GRAPH: &str = "the_topology_in_question";

pub struct Calculator {
    /// Of a model that has the numbers as its parameters.
    request: Request,
}

impl Calculator {
    /// Whether a name may be added to these.
    pub fn accepts(name: &str, numbers: &[(String, f64)]) -> bool {
        name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && numbers.iter().all(|(known, _)| canonical(known) != canonical(name))
            && name != GRAPH
            && Model::parse(&format!("param {name} = 0")).is_ok()
    }

    /// The names must be [accepted](Self::accepts), and the numbers finite.
    pub fn new(numbers: &[(impl AsRef<str>, f64)]) -> Self {
        let mut text = format!("graph {GRAPH} = ring(1)\n");
        for (name, value) in numbers {
            _ = writeln!(text, "param {} = {value:?}", name.as_ref());
        }
        Self { request: Request::new(Model::parse(&text).expect("the names are accepted")) }
    }

    /// The model against which its formulas are checked.
    pub fn model(&self) -> Model {
        self.request.model.clone()
    }

    pub fn number(&self, text: &Span) -> Result<f64, Diagnostics> {
        self.request.number(text)
    }

    /// The value of a formula that has been checked, which need not be finite.
    pub fn value(&self, formula: &Expr) -> Result<f64, Diagnostics> {
        let mut lowering = Lowering::new(&self.request, &[]);
        let node = lowering.lower_static(formula, &Scope::top(), "this number")?;
        Ok(lowering.peek(node)[0])
    }

    /// A graph such as `ring(n)`. Adds to `files` any that it reads.
    pub fn network(
        &self,
        text: &Span,
        files: &mut Vec<PathBuf>,
    ) -> Result<Arc<Network>, Diagnostics> {
        let mut request = self.request.clone();
        let (target, symbol, _) = request.split_setting(GRAPH, &format!("{GRAPH}="))?;
        let (name, value) = (target.name.clone(), Value::Fixed(request.value_for(symbol, text)?));
        request.add(Setting { target, symbol, value })?;
        let mut lowering = Lowering::new(&request, &[]);
        let network = lowering.network(&name)?;
        files.append(&mut lowering.files);
        Ok(network)
    }
}
