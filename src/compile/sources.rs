//! Measured series and random processes.

use rustc_hash::FxHashMap;

use super::lowering::{Lowered, Lowering};
use super::program::{Process, Size};
use super::scope::Scope;
use crate::language::syntax::{Expr, Reference};
use crate::language::{Span, Symbol, built_in_file};
use crate::table::Series;
use crate::tape::{Bank, Binary, Node, Op, Source};

const ANY: (f64, bool) = (f64::MIN, false);
const NONNEGATIVE: (f64, bool) = (0.0, false);

#[derive(Default)]
pub struct Sources {
    /// Each series, whether it is read in steps, and its declaration.
    pub tables: Vec<(Series, bool, Span)>,
    pub processes: Vec<Process>,
    /// By symbol number and member. A process whose rate is zero is no source.
    known: FxHashMap<(usize, u32), Option<Source>>,
}

impl<'a> Lowering<'a> {
    /// The present values of some members of an `input`.
    pub fn input(&mut self, symbol: &'a Symbol, positions: &[u32]) -> Lowered<Node> {
        let (now, mut values) = (self.graph.time(), Vec::new());
        for &position in positions {
            let source = self.source(symbol, position)?;
            let value = self.lookup(source, now);
            self.graph.credit(value, &symbol.target.span);
            values.push(value);
        }
        let is_uniform = values.iter().all(|&value| value == values[0]);
        Ok(if is_uniform { values[0] } else { self.graph.concat(&values) })
    }

    /// `J(a, b)`
    pub fn arrived(&mut self, reference: &'a Reference, scope: &Scope<'a>) -> Lowered<Node> {
        self.each_member(scope, |this, scope| {
            let (symbol, positions) = this.resolve(reference, scope)?;
            let (source, mut totals) = (this.source(symbol, positions[0])?, Vec::new());
            for argument in reference.arguments() {
                let time = this.lower(argument, scope)?;
                this.checked_lag(time, &argument.span)?;
                totals.push(this.lookup(source, time));
            }
            Ok(this.graph.subtract(totals[1], totals[0]))
        })
    }

    fn lookup(&mut self, source: Option<Source>, time: Node) -> Node {
        let Some(source) = source else { return self.graph.constant(0.0) };
        let nudge = self.graph.register(Bank::Nudge, 0, 1);
        let anchor = self.graph.add(time, nudge);
        self.graph.insert(Op::Lookup { source, slope: false }, &[time, anchor], 1)
    }

    pub fn source(&mut self, symbol: &'a Symbol, position: u32) -> Lowered<Option<Source>> {
        if let Some(&known) = self.sources.known.get(&(symbol.id, position)) {
            return Ok(known);
        }
        let family = self.family(symbol)?;
        let batch = &family.batches[family.locate(position).0];
        let (definition, scope) = (&symbol.parts[batch.part].value, &batch.scope);
        // A definition that reads its own process finds no source, and is then refused as not static.
        self.sources.known.insert((symbol.id, position), Some(Source::Process(u32::MAX)));
        let source = match symbol.kind {
            crate::language::Kind::Input => self.table(definition, scope).map(Some),
            _ => self.process(definition, scope, (symbol.id as u64) << 32 | u64::from(position)),
        };
        self.sources.known.remove(&(symbol.id, position));
        source.inspect(|&source| _ = self.sources.known.insert((symbol.id, position), source))
    }

    fn table(&mut self, definition: &'a Expr, scope: &Scope<'a>) -> Lowered<Source> {
        let misuse = || {
            let remedy = "write `table(\"file.csv\", \"column\")`, with `, steps` if it is not to be interpolated";
            definition.span.error("this is not a table").help(remedy)
        };
        let call =
            definition.reference().filter(|call| call.name.key == "table").ok_or_else(misuse)?;
        let is_steps = |last: &Expr| last.reference().is_some_and(|word| word.name.key == "steps");
        let steps = call.arguments().last().is_some_and(is_steps);
        let (file, column) = match &call.arguments()[..call.arguments().len() - usize::from(steps)]
        {
            [file] => (file, None),
            [file, column] => (file, Some(self.text(column, scope)?.0)),
            _ => return Err(misuse()),
        };
        let (name, place) = self.text(file, scope)?;
        let series = match built_in_file(name).filter(|_| place.is_built_in()) {
            Some(text) => Series::parse(name.as_ref(), text, column)?,
            None => self.read_file(file, scope, |path| Series::read(path, column))?,
        };
        self.sources.tables.push((series, steps, definition.span.clone()));
        Ok(Source::Table(self.sources.tables.len() as u32 - 1))
    }

    fn process(
        &mut self,
        definition: &'a Expr,
        scope: &Scope<'a>,
        stream: u64,
    ) -> Lowered<Option<Source>> {
        let call = definition.reference().filter(|call| call.name.key == "poisson");
        let Some([rate, size @ ..]) =
            call.map(Reference::arguments).filter(|arguments| arguments.len() <= 2)
        else {
            let remedy = "write `poisson(RATE)` or `poisson(RATE, SIZE)`";
            return Err(definition.span.error("this is not a process").help(remedy));
        };
        let rate = self.lower_above(rate, scope, "the rate of a process", NONNEGATIVE)?;
        let size = match size {
            [size] => self.size(size, scope)?,
            _ => {
                let one = self.graph.constant(1.0);
                Size::Constant(self.fix(one))
            }
        };
        let is_silent = self.graph.with(Binary::Equal, rate, 0.0);
        if self.pin(is_silent)[0] == 1.0 {
            return Ok(None);
        }
        let rate = self.fix(rate);
        self.sources.processes.push(Process { rate, size, stream });
        Ok(Some(Source::Process(self.sources.processes.len() as u32 - 1)))
    }

    fn size(&mut self, size: &'a Expr, scope: &Scope<'a>) -> Lowered<Size> {
        let mut fix = |expr, what, lowest| {
            let node = self.lower_above(expr, scope, what, lowest)?;
            Lowered::Ok((node, self.fix(node)))
        };
        let call = size.reference().filter(|call| call.arguments.is_some());
        Ok(match call.map(|call| (call.name.key.as_str(), call.arguments())) {
            Some(("geometric", [mean])) => {
                Size::Geometric { mean: fix(mean, "the mean of a geometric size", (1.0, false))?.1 }
            }
            Some(("exponential", [mean])) => Size::Exponential {
                mean: fix(mean, "the mean of an exponential size", NONNEGATIVE)?.1,
            },
            Some(("uniform", [low, high])) => {
                let ((low, first), (high, last)) =
                    (fix(low, "a size", ANY)?, fix(high, "a size", ANY)?);
                self.require(
                    low,
                    |graph, low| graph.binary(Binary::AtMost, low, high),
                    |_| size.span.error("this range is reversed").help("put the smaller end first"),
                )?;
                Size::Uniform(first, last)
            }
            Some((name, _)) if crate::language::Function::named(name).is_none() => {
                let remedy =
                    "write a number, `geometric(MEAN)`, `uniform(A, B)` or `exponential(MEAN)`";
                return Err(size.span.error("this is not a size").help(remedy));
            }
            _ => Size::Constant(fix(size, "a size", ANY)?.1),
        })
    }
}
