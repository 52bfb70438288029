//! What the present states do not affect, worked out for several stages of one solve at once.
//!
//! A single solve has no other lanes to fill its vectors with. But in a delay equation much of the
//! work depends on the time and the past alone, and the times of all stages are known in advance.

use super::machine::Machine;
use super::past::Past;
use crate::compile::Program;
use crate::tape::{Bank, Layout, Row, Tape, each};

pub const TIMES: usize = 8;

pub struct Foresight<'a> {
    rates: &'a Tape,
    registers: Vec<Row<TIMES>>,
    /// The different places of the stages in a step, in groups.
    nodes: Vec<Row<TIMES>>,
    /// For each stage, the position of its place among those.
    positions: Vec<usize>,
}

impl<'a> Foresight<'a> {
    /// For stages at these `nodes`, if there is anything to foresee.
    pub fn new(program: &'a Program, nodes: &[f64]) -> Option<Self> {
        if !program.rates.can_foresee() {
            return None;
        }
        let (mut distinct, mut positions) = (Vec::new(), vec![0]);
        for &node in &nodes[1..] {
            distinct.extend((distinct.last() != Some(&node)).then_some(node));
            positions.push(distinct.len() - 1);
        }
        let padded = |group: &[f64]| each!(|i| group[i.min(group.len() - 1)]);
        let (rates, nodes) = (&program.rates, distinct.chunks(TIMES).map(padded).collect());
        Some(Self { rates, registers: vec![[0.0; TIMES]; rates.end()], nodes, positions })
    }

    /// Takes over all that stands still during a step.
    pub fn restart(&mut self, machine: &Machine) {
        let banks = 0..machine.program.layout.bank(Bank::State).end;
        for register in banks.chain(self.rates.prepared()) {
            self.registers[register] = [machine.registers[register][0]; TIMES];
        }
    }

    /// Puts into `registers` what a stage of the step from `start` to `end` needs besides its
    /// states. The stages must come in order.
    #[inline(always)]
    pub fn supply(
        &mut self,
        stage: usize,
        [start, end]: [f64; 2],
        registers: &mut [f64],
        past: &mut Past,
    ) {
        let position = self.positions[stage];
        if position.is_multiple_of(TIMES) {
            let nodes = &self.nodes[position / TIMES];
            self.registers[Layout::TIME] =
                each!(|i| if nodes[i] == 1.0 { end } else { start + nodes[i] * (end - start) });
            self.registers[Layout::NUDGE] = [registers[Layout::NUDGE]; TIMES];
            self.rates.foresee(&mut self.registers, past);
        }
        for &register in self.rates.foreseen() {
            registers[register] = self.registers[register][position % TIMES];
        }
    }
}
