//! Graphs in a model: how they are made, and their attributes.

use std::sync::Arc;

use super::lowering::{Lowered, Lowering};
use super::scope::Scope;
use crate::language::Symbol;
use crate::language::syntax::{Expr, Name, Reference};
use crate::network::{Network, NetworkError};
use crate::tape::{Indices, Node};

const GENERATORS: [&str; 6] = ["ring", "complete", "star", "torus", "random_regular", "file"];

impl<'a> Lowering<'a> {
    pub fn network(&mut self, name: &Name) -> Lowered<Arc<Network>> {
        let symbol = self.model.symbol(&name.key).expect("names are checked before compiling");
        self.lazily(
            symbol.id,
            |this| this.networks.entry(symbol.id).or_default(),
            |this| this.new_network(symbol).map(Arc::new),
        )
    }

    fn new_network(&mut self, symbol: &'a Symbol) -> Lowered<Network> {
        if symbol.arity() > 0 {
            return Err(symbol
                .target
                .span
                .error("a graph cannot be a family")
                .help("remove the index"));
        }
        let (expr, top) = (self.chosen(symbol, 0)?, Scope::top());
        let misuse = || {
            let forms = "ring(n), complete(n), star(n), torus(rows, columns), random_regular(n, k) or file(\"…\")";
            expr.span.error("this is not a graph").help(format!("write {forms}"))
        };
        let call = expr.reference().ok_or_else(misuse)?;
        let mut network = if let ("file", [name]) = (call.name.key.as_str(), call.arguments()) {
            self.read_file(name, &top, Network::read)?
        } else {
            let mut sizes = Vec::new();
            for argument in call.arguments() {
                let size = usize::try_from(self.integers(argument, &top)?[0]);
                sizes.push(size.map_err(|_| argument.span.error("a size cannot be negative"))?);
            }
            match (call.name.key.as_str(), sizes.as_slice()) {
                ("ring", &[n]) => Network::ring(n),
                ("complete", &[n]) => Network::complete(n),
                ("star", &[n]) => Network::star(n),
                ("torus", &[rows, columns]) => Network::torus(rows, columns),
                ("random_regular", &[n, k]) => Network::random_regular(n, k, 0),
                ("random_regular", &[n, k, seed]) => Network::random_regular(n, k, seed as u64),
                (known, _) if GENERATORS.contains(&known) => return Err(misuse()),
                (unknown, _) => return Err(misuse().suggest(unknown, GENERATORS)),
            }
            .map_err(|error| expr.span.error(error.to_string()))?
        };
        for name in &symbol.parts[0].joined {
            self.read_file(name, &top, |path| network.join(path))?;
        }
        Ok(network)
    }

    /// The node, numbered from 0, that `expr` names for each member of `scope`.
    pub fn nodes(
        &mut self,
        network: &Network,
        expr: &'a Expr,
        scope: &Scope<'a>,
    ) -> Lowered<Indices> {
        let (numbers, count) = (self.integers(expr, scope)?, network.node_count());
        if let Some(row) = numbers.iter().position(|&number| number < 1 || number as usize > count)
        {
            let cause = format!("the graph has no node {}{}", numbers[row], scope.describe(row));
            return Err(expr.span.error(cause).help(format!("its nodes are 1 to {count}")));
        }
        Ok(numbers.iter().map(|&number| number as u32 - 1).collect())
    }

    pub fn degree(&mut self, graph: &Name, node: &'a Expr, scope: &Scope<'a>) -> Lowered<Node> {
        let network = self.network(graph)?;
        let nodes = self.nodes(&network, node, scope)?;
        let degree = |node: usize| network.neighbours(node).len() as f64;
        if let [only] = *nodes {
            return Ok(self.graph.constant(degree(only as usize)));
        }
        let degrees = self.graph.data((0..network.node_count()).map(degree).collect());
        Ok(self.graph.pick(degrees, nodes))
    }

    /// `G.speed[i]` or `G.delay[i, j]`, with `default` where the graph has no value.
    pub fn attribute(
        &mut self,
        reference: &'a Reference,
        default: Option<&'a Expr>,
        scope: &Scope<'a>,
    ) -> Lowered<Node> {
        let network = self.network(&reference.name)?;
        let name = reference.attribute.as_ref().expect("names are checked before compiling");
        let from = self.nodes(&network, &reference.indices[0], scope)?;
        let to = reference.indices.get(1).map(|to| self.nodes(&network, to, scope)).transpose()?;
        let known = match &to {
            None => network.node_attribute(name.spelled()),
            Some(_) => network.link_attribute(name.spelled()),
        };
        let known = match known {
            Ok(values) => values,
            Err(NetworkError::UnknownAttribute { .. }) if default.is_some() => Default::default(),
            Err(error) => return Err(name.span.error(error.to_string())),
        };
        let mut values = Vec::new();
        for (row, &node) in from.iter().enumerate() {
            let (node, other) = (node as usize, to.as_ref().map(|to| to[row] as usize));
            let owner = || match other {
                None => format!("node `{}`", network.id(node)),
                Some(other) => {
                    format!("the link from `{}` to `{}`", network.id(node), network.id(other))
                }
            };
            let position = other.map_or(Some(node), |other| network.link(node, other));
            let value =
                position.and_then(|position| known.get(position)).copied().unwrap_or(f64::NAN);
            if value.is_nan() && default.is_none() {
                let lack = if position.is_some() {
                    format!("has no `{}`", name.spelled())
                } else {
                    "does not exist".into()
                };
                let remedy = format!(
                    "write `default({}, VALUE)`, or add it to the data",
                    reference.span.text()
                );
                return Err(reference.span.error(format!("{} {lack}", owner())).help(remedy));
            }
            values.push(value);
        }
        let is_missing =
            self.graph.data(values.iter().map(|value| f64::from(value.is_nan())).collect());
        let values = self.graph.data(values.into());
        let default = default.map(|default| self.lower(default, scope)).transpose()?;
        Ok(default.map_or(values, |default| self.graph.select(is_missing, default, values)))
    }
}
