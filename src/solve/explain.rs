//! Traces a value that is not finite back to the operation that made it so.

use super::failure::{Cause, Failure};
use super::machine::Machine;
use crate::compile::{OUT_OF_RANGE, Watched};
use crate::table::rounded;
use crate::tape::{Bank, Binary, Node, NodeMap, Op, Source, Tape, Unary};

/// The failure of `subject`, which is element `index` of `roots`, at the machine's time and states.
#[cold]
pub fn not_finite(
    machine: &mut Machine,
    subject: String,
    roots: &[Node],
    index: usize,
) -> Box<Failure> {
    let (root, element) = machine.program.graph.pieces(roots).locate(index as u32);
    let why = trace(machine, roots[root], element as usize);
    Failure::new(machine.time(), subject, Cause::NotFinite(why))
}

fn trace(machine: &mut Machine, root: Node, mut element: usize) -> String {
    let (program, graph) = (machine.program, &machine.program.graph);
    let nodes = graph.reachable(&[root], |node| !graph.has_unbound(node));
    let tape = Tape::new(graph, &program.layout, &nodes, program.registers);
    machine.registers.resize(tape.end(), [0.0]);
    tape.prepare(&mut machine.registers);
    let (all, pieces) = (machine.run(&tape).to_vec(), graph.pieces(&nodes));
    let values: NodeMap<_> =
        nodes.iter().enumerate().map(|(at, &node)| (node, &all[pieces.range(at)])).collect();
    let value =
        |node: Node, element: usize| values.get(&node).map_or(0.0, |all| all[element % all.len()]);

    let (mut node, mut place) = (root, None);
    loop {
        place = graph.origin(node).or(place);
        let operands = graph.operands(node);
        let sources: Vec<_> = match graph.op(node) {
            Op::Parameter(_) => Vec::new(),
            Op::Gather(id, _) => graph
                .pattern(id)
                .row(element)
                .iter()
                .map(|&at| (operands[0], at as usize))
                .collect(),
            Op::Concat => {
                let (part, within) = graph.pieces(operands).locate(element as u32);
                vec![(operands[part], within as usize)]
            }
            Op::Select => {
                let taken = if value(operands[0], element) != 0.0 { 1 } else { 2 };
                vec![(operands[0], element), (operands[taken], element)]
            }
            _ => operands.iter().map(|&operand| (operand, element % graph.len(operand))).collect(),
        };
        let Some(&(source, at)) =
            sources.iter().find(|&&(source, at)| !value(source, at).is_finite())
        else {
            break;
        };
        (node, element) = (source, at % graph.len(source));
    }

    let operand = |position: usize| value(graph.operands(node)[position], element);
    let what = match graph.op(node) {
        Op::Register(Bank::Held, first) => {
            let watch = program
                .watches
                .iter()
                .filter(|watch| watch.what.fields() > 0 && watch.held <= first as usize);
            let Some(watch) = watch.max_by_key(|watch| watch.held) else { return "a NaN".into() };
            match watch.what {
                Watched::Time(source) if value(node, element).is_nan() => {
                    return exhausted(machine, source);
                }
                _ => {
                    return trace(
                        machine,
                        watch.value,
                        (first as usize + element - watch.held) % watch.values.len(),
                    );
                }
            }
        }
        Op::Lookup { source, .. } => return exhausted(machine, source),
        Op::Unary(Unary::Sqrt) => {
            format!("the square root of a negative number ({:e})", rounded(operand(0), 3))
        }
        Op::Unary(Unary::Log) if operand(0) == 0.0 => "the logarithm of 0".into(),
        Op::Unary(Unary::Log) => {
            format!("the logarithm of a negative number ({:e})", rounded(operand(0), 3))
        }
        Op::Binary(Binary::Divide) if operand(1) == 0.0 => "a division by zero".into(),
        Op::Binary(Binary::Power) if operand(0) <= 0.0 => {
            format!("a power of {:e}", rounded(operand(0), 3))
        }
        Op::Parameter(mark) if mark & OUT_OF_RANGE != 0 => "an index out of range".into(),
        Op::Integral(_) => "an integral that has no finite value".into(),
        _ if value(node, element).is_nan() => "a NaN".into(),
        _ => "an infinite value".into(),
    };
    place.map_or(what.clone(), |place| format!("{what} in {}", place.cite()))
}

fn exhausted(machine: &Machine, source: Source) -> String {
    match source {
        Source::Process(_) => "a process with millions of arrivals in one window".into(),
        Source::Table(number) => {
            let (series, _, place) = &machine.program.tables[number as usize];
            format!(
                "the end of {}, whose last time is {}",
                place.cite(),
                series.times[series.times.len() - 1]
            )
        }
    }
}
