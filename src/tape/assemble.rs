//! Turns scheduled tasks into instructions on registers.

use super::code::{
    Call, Code, Instruction, Integral, Layout, Loop, Place, Read, Stretch, Tape, Term, Work,
};
use super::graph::{Graph, Node, NodeMap};
use super::incremental::Incremental;
use super::op::{Bank, Binary, Op, Unary};
use super::schedule::{Product, Task, captured, schedule};
use super::stencil::Stencil;

impl Tape {
    /// A tape that writes `outputs` end to end, and uses the registers from `first_free` on.
    pub fn new(graph: &Graph, layout: &Layout, outputs: &[Node], first_free: usize) -> Self {
        Self::knowing(
            graph,
            layout,
            outputs,
            first_free,
            Self::uniform_values(graph, outputs),
            false,
        )
    }

    /// The same for single numbers and plain arithmetic, in a form that can be run in part.
    pub fn incremental(
        graph: &Graph,
        layout: &Layout,
        outputs: &[Node],
        first_free: usize,
    ) -> Incremental {
        Incremental::of(Self::knowing(
            graph,
            layout,
            outputs,
            first_free,
            Self::uniform_values(graph, outputs),
            true,
        ))
    }

    fn uniform_values(graph: &Graph, outputs: &[Node]) -> NodeMap<f64> {
        let is_uniform =
            |node| graph.is_static(node) && !graph.is_varied(node) && graph.len(node) == 1;
        let mut uniform = Vec::new();
        graph.reachable(outputs, |node| {
            uniform.extend(is_uniform(node).then_some(node));
            !is_uniform(node)
        });
        let values = graph.evaluate(&uniform, &[]);
        uniform.into_iter().zip(values).collect()
    }

    /// A tape that is given the values of some nodes that are the same in every solve.
    pub(super) fn knowing(
        graph: &Graph,
        layout: &Layout,
        outputs: &[Node],
        first_free: usize,
        known: NodeMap<f64>,
        keeps_all: bool,
    ) -> Self {
        let is_bank = |node| matches!(graph.op(node), Op::Register(..));
        // A product stays with the sum that it is fused into.
        let is_timed = |node| {
            !keeps_all
                && !graph.follows_present(node)
                && !matches!(
                    graph.op(node),
                    Op::Binary(Binary::Multiply) | Op::Unary(Unary::Negate)
                )
        };
        let tasks = schedule(graph, outputs, |node| {
            is_bank(node) || graph.is_static(node) || is_timed(node)
        });
        let inputs = || tasks.iter().flat_map(|task| &task.inputs).chain(outputs);
        let shared: Vec<_> =
            inputs().copied().filter(|&node| is_timed(node) && !graph.is_static(node)).collect();
        let timed = schedule(graph, &shared, |node| is_bank(node) || graph.is_static(node));
        let inputs = inputs().chain(timed.iter().flat_map(|task| &task.inputs));
        let fixed: Vec<_> = inputs.copied().filter(|&node| graph.is_static(node)).collect();
        let prelude = schedule(graph, &fixed, |node| is_bank(node) || known.contains_key(&node));

        // Constants are written before any instruction runs, so their registers are never reused.
        let mut assembler = Assembler::new(graph, layout, first_free);
        let mut constants = Vec::new();
        for &node in prelude.iter().flat_map(|task| &task.inputs).chain(&fixed) {
            let value = known.get(&node).copied().or(graph.as_constant(node));
            if let Some(value) = value.filter(|_| !assembler.registers.of.contains_key(&node)) {
                constants.push((assembler.registers.assign(node, 1), value));
            }
        }
        (assembler.known, assembler.keeps_all) = (known, keeps_all);
        let prelude: Vec<_> =
            prelude.into_iter().filter(|task| graph.as_constant(task.node).is_none()).collect();
        let prelude = assembler.assemble(&prelude, &fixed, &[]);
        let prepared = first_free..assembler.registers.next;
        assembler.registers.spare.clear();
        let timed = assembler.assemble(&timed, &shared, &[]);
        assembler.registers.spare.clear();
        let mut foreseen: Vec<_> =
            shared.iter().map(|&node| assembler.stretch(node).first).collect();
        foreseen.sort_unstable();
        foreseen.dedup();
        let body = assembler.assemble(&tasks, &[], outputs);
        let end = assembler.registers.next;
        Self {
            constants,
            prelude,
            timed,
            foreseen,
            body,
            prepared,
            end,
            outputs: graph.total_len(outputs),
        }
    }
}

/// Hands out registers, and takes back those of numbers that are no longer needed.
#[derive(Default)]
struct Registers {
    of: NodeMap<u32>,
    next: usize,
    spare: Vec<u32>,
}

impl Registers {
    fn assign(&mut self, node: Node, len: usize) -> u32 {
        let register = if len == 1 { self.spare.pop() } else { None }.unwrap_or_else(|| {
            self.next += len;
            (self.next - len) as u32
        });
        self.of.insert(node, register);
        register
    }
}

struct Assembler<'a> {
    graph: &'a Graph,
    layout: &'a Layout,
    registers: Registers,
    /// Values that are the same in every solve.
    known: NodeMap<f64>,
    /// Whether each value keeps a register and an instruction of its own.
    keeps_all: bool,
}

/// Where the results of a list of tasks are needed.
struct Needs {
    /// The last task that reads each node.
    last_use: NodeMap<usize>,
    outputs: NodeMap<Vec<u32>>,
}

impl<'a> Assembler<'a> {
    fn new(graph: &'a Graph, layout: &'a Layout, first_free: usize) -> Self {
        Self {
            graph,
            layout,
            registers: Registers { next: first_free, ..Registers::default() },
            known: NodeMap::default(),
            keeps_all: false,
        }
    }

    /// Code that leaves `kept` in registers and writes `outputs`.
    fn assemble(&mut self, tasks: &[Task], kept: &[Node], outputs: &[Node]) -> Code {
        let graph = self.graph;
        let mut needs = Needs { last_use: NodeMap::default(), outputs: NodeMap::default() };
        for (index, task) in tasks.iter().enumerate() {
            needs.last_use.extend(task.inputs.iter().map(|&input| (input, index)));
        }
        needs.last_use.extend(kept.iter().map(|&node| (node, usize::MAX)));
        for (&node, &offset) in outputs.iter().zip(graph.pieces(outputs).starts().iter()) {
            needs.outputs.entry(node).or_default().push(offset);
        }
        let mut all = tasks.iter().flat_map(|task| task.inputs.iter().chain([&task.node]));
        let is_plain =
            |&node: &Node| graph.len(node) == 1 && !matches!(graph.op(node), Op::Foreign(_));
        let suits_lanes = all.all(is_plain) && graph.total_len(outputs) == outputs.len();
        let mut code = Code { suits_lanes, ..Code::default() };

        let computed: NodeMap<()> = tasks.iter().map(|task| (task.node, ())).collect();
        let mut done = 0;
        for group in tasks.chunk_by(|a, b| a.looped && a.group(graph) == b.group(graph)) {
            done += group.len();
            if group[0].looped {
                let call = Call::Loop(self.element_loop(group, done, &mut needs).into());
                push_call(&mut code, call, Place::Register(0));
            } else {
                self.single(&group[0], &mut needs, &mut code);
            }
            for &input in group.iter().flat_map(|task| &task.inputs) {
                let is_finished = needs.last_use.get(&input).is_some_and(|&last| last < done);
                let is_own = graph.len(input) == 1 && computed.contains_key(&input);
                if is_finished
                    && is_own
                    && !self.keeps_all
                    && needs.outputs.get(&input).is_none_or(Vec::is_empty)
                {
                    needs.last_use.remove(&input);
                    self.registers.spare.push(self.registers.of[&input]);
                }
            }
        }
        let mut copies: Vec<(u32, Stretch)> = Vec::new();
        for (&node, &offset) in outputs.iter().zip(graph.pieces(outputs).starts().iter()) {
            if needs
                .outputs
                .get(&node)
                .is_none_or(|offsets| offsets.binary_search(&offset).is_err())
            {
                continue;
            }
            let own = self.stretch(node);
            match copies.last_mut().filter(|_| !self.keeps_all) {
                Some((start, run))
                    if (*start + run.len as u32, run.first + run.len) == (offset, own.first) =>
                {
                    run.len += own.len
                }
                _ => copies.push((offset, own)),
            }
        }
        for (offset, run) in copies {
            let target = Place::Output(offset);
            match run.len {
                // As a sum, a row goes straight from register to output, and not by way of the stack.
                1 if self.keeps_all => {
                    let first = code.terms.len() as u32;
                    code.terms.push(Term::Scaled(run.first as u32, 1.0));
                    let work = Work::Sum { first, end: first + 1 };
                    code.instructions.push(Instruction { work, target, echo: None });
                }
                1 => code.instructions.push(Instruction {
                    work: Work::Copy(run.first as u32),
                    target,
                    echo: None,
                }),
                _ => push_call(&mut code, Call::Copy(run), target),
            }
        }
        code
    }

    fn register(&self, node: Node) -> u32 {
        match (self.registers.of.get(&node), self.graph.op(node)) {
            (Some(&register), _) => register,
            (None, Op::Register(bank, first)) => self.layout.bank(bank).start as u32 + first,
            (None, op) => unreachable!("{op:?} is read before it is computed"),
        }
    }

    fn stretch(&self, node: Node) -> Stretch {
        Stretch { first: self.register(node) as usize, len: self.graph.len(node) }
    }

    fn single(&mut self, task: &Task, needs: &mut Needs, code: &mut Code) {
        let node = task.node;
        let is_only_output = !needs.last_use.contains_key(&node)
            && needs.outputs.get(&node).is_some_and(|offsets| offsets.len() == 1);
        let target = match is_only_output {
            true => Place::Output(needs.outputs.remove(&node).unwrap_or_default()[0]),
            false => Place::Register(self.registers.assign(node, self.graph.len(node))),
        };
        match self.call(task) {
            Some(call) => push_call(code, call, target),
            None => {
                push_arithmetic(code, self.graph, &self.known, task, target, |input| {
                    self.register(input)
                });
                let echo = needs.outputs.get_mut(&node).and_then(Vec::pop);
                code.instructions.last_mut().into_iter().for_each(|last| last.echo = echo);
            }
        }
    }

    fn call(&self, task: &Task) -> Option<Call> {
        let (graph, node) = (self.graph, task.node);
        let input = |position: usize| self.stretch(task.inputs[position]);
        Some(match graph.op(node) {
            Op::Data(id) => Call::Data(graph.array(id).clone()),
            Op::Concat => Call::Concat((0..task.inputs.len()).map(input).collect()),
            Op::Repeat => Call::Repeat { source: input(0).first, len: graph.len(node) },
            Op::Gather(id, fold) => {
                Call::Fold { source: input(0), pattern: graph.pattern(id).clone(), fold }
            }
            Op::Past { states, derivative } => Call::Past {
                read: self.read(task, states, derivative),
                time: input(0),
                anchor: input(1),
            },
            Op::Lookup { source, slope } => {
                Call::Lookup { source, slope, time: input(0).first, anchor: input(1).first }
            }
            Op::Integral(variable) => Call::Integral(self.integral(task, variable).into()),
            Op::Foreign(id) => Call::Foreign {
                function: graph.functions[id as usize].clone(),
                operands: (0..task.inputs.len()).map(input).collect(),
                len: graph.len(node),
            },
            _ => return None,
        })
    }

    fn read(&self, task: &Task, states: u32, derivative: u8) -> Read {
        let (layout, states) = (self.layout, &self.graph.pattern(states).indices);
        Read {
            number: layout.number_of.get(&task.node).map_or(0, |&number| number as usize),
            channels: states.iter().map(|&state| layout.channel(state)).collect(),
            derivative,
            cursor: layout.cursor_of.get(&task.inputs[1]).map_or(0, |&cursor| cursor as usize),
        }
    }

    fn integral(&self, task: &Task, variable: u8) -> Integral {
        let graph = self.graph;
        let inside = &graph.operands(task.node)[2..];
        let outside = captured(graph, inside, variable);
        let (mut outputs, mut sources) = (inside.to_vec(), Vec::new());
        let mut inner = Assembler::new(graph, self.layout, Integral::VARIABLE + 1);
        for &node in &outside {
            inner.registers.assign(node, 1);
        }
        // The reads of an integral further in are cut by that integral.
        let is_direct = |node| {
            graph.uses_variable(node, variable) && !matches!(graph.op(node), Op::Integral(_))
        };
        for node in graph.reachable(inside, is_direct) {
            let source = match graph.op(node) {
                Op::Past { .. } => None,
                Op::Lookup { source, .. } => Some(source),
                _ => continue,
            };
            let read = (graph.operands(node)[0], source);
            if !outputs[inside.len()..]
                .iter()
                .copied()
                .zip(sources.iter().copied())
                .any(|known| known == read)
            {
                outputs.push(read.0);
                sources.push(read.1);
            }
        }
        let is_variable = |node| graph.op(node) == Op::Register(Bank::Bound(variable), 0);
        for node in graph.reachable(inside, |node| graph.uses_variable(node, variable)) {
            if is_variable(node) {
                inner.registers.of.insert(node, Integral::VARIABLE as u32);
            }
        }
        let tasks = schedule(graph, &outputs, |node| inner.registers.of.contains_key(&node));
        let body = inner.assemble(&tasks, &[], &outputs);
        let end = inner.registers.next;
        Integral {
            limits: [0, 1].map(|position| self.register(task.inputs[position]) as usize),
            captured: outside.iter().map(|&node| self.register(node) as usize).collect(),
            integrand: Tape { body, end, outputs: outputs.len(), ..Tape::default() },
            sources,
        }
    }

    /// One loop for `tasks`, which end at position `done` in the schedule.
    fn element_loop(&mut self, tasks: &[Task], done: usize, needs: &mut Needs) -> Loop {
        let graph = self.graph;
        let mut each = Loop { len: graph.len(tasks[0].node), ..Loop::default() };
        let mut local = Registers::default();
        for task in tasks {
            let op = graph.op(task.node);
            // A gather may write past the end of its turn.
            let own = local.assign(task.node, if matches!(op, Op::Gather(..)) { 2 } else { 1 });
            if let Op::Gather(id, fold) = op {
                let stencil = Stencil::new(graph.pattern(id), fold);
                each.gathers.push((own as usize, self.stretch(task.inputs[0]), stencil));
            } else if let Op::Past { states, derivative } = op {
                let times = [0, 1].map(|position| self.register(task.inputs[position]) as usize);
                each.reads.push((own as usize, self.read(task, states, derivative), times));
            } else {
                for &input in &task.inputs {
                    if !local.of.contains_key(&input) {
                        let loads = if graph.len(input) == 1 {
                            &mut each.numbers
                        } else {
                            &mut each.arrays
                        };
                        loads
                            .push((local.assign(input, 1) as usize, self.register(input) as usize));
                    }
                }
                push_arithmetic(
                    &mut each.body,
                    graph,
                    &self.known,
                    task,
                    Place::Register(own),
                    |x| local.of[&x],
                );
            }
            let outputs = needs.outputs.remove(&task.node).unwrap_or_default();
            each.stores
                .extend(outputs.into_iter().map(|offset| (own as usize, Place::Output(offset))));
            if needs.last_use.get(&task.node).is_some_and(|&last| last >= done) {
                let register = self.registers.assign(task.node, each.len);
                each.stores.push((own as usize, Place::Register(register)));
            }
        }
        each.registers = local.next;
        let stored: Vec<_> = each.stores.iter().map(|&(own, _)| own as u32).collect();
        each.body.chain(&stored);
        each
    }
}

fn push_call(code: &mut Code, call: Call, target: Place) {
    code.instructions.push(Instruction {
        work: Work::Call(code.calls.len() as u32),
        target,
        echo: None,
    });
    code.calls.push(call);
}

fn push_arithmetic(
    code: &mut Code,
    graph: &Graph,
    known: &NodeMap<f64>,
    task: &Task,
    target: Place,
    register: impl Fn(Node) -> u32,
) {
    let input = |position: usize| register(task.inputs[position]);
    let work = match graph.op(task.node) {
        _ if !task.products.is_empty() => {
            let first = code.terms.len() as u32;
            code.terms.extend(task.products.iter().map(|&Product { first, second, negative }| {
                let sign = if negative { -1.0 } else { 1.0 };
                match (second, known.get(&first), second.and_then(|second| known.get(&second))) {
                    (None, Some(value), _) if graph.len(task.node) > 1 => {
                        Term::Constant(sign * value)
                    }
                    (None, ..) => Term::Scaled(register(first), sign),
                    (Some(_), _, Some(factor)) => Term::Scaled(register(first), sign * factor),
                    (Some(second), Some(factor), _) => {
                        Term::Scaled(register(second), sign * factor)
                    }
                    (Some(second), ..) if negative => {
                        Term::NegatedProduct(register(first), register(second))
                    }
                    (Some(second), ..) => Term::Product(register(first), register(second)),
                }
            }));
            Work::Sum { first, end: code.terms.len() as u32 }
        }
        Op::Unary(op @ (Unary::Exp | Unary::Log | Unary::Tanh | Unary::Sin | Unary::Cos))
            if !graph.is_static(task.node) =>
        {
            Work::QuickUnary(op, input(0))
        }
        Op::Unary(op) => Work::Unary(op, input(0)),
        Op::Binary(op) => Work::Binary(op, input(0), input(1)),
        Op::Select => Work::Select(input(0), input(1), input(2)),
        _ => Work::Copy(input(0)),
    };
    code.instructions.push(Instruction { work, target, echo: None });
}
