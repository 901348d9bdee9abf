//! Fits three sources to the constant bus, which carries each distinct SGPR and literal.

use super::graph::Graph;
use crate::gpu::{Feature, Subtarget};
use crate::syntax::mir::{Instr, Operand, Reg, RegFlags, RegOperand};

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Vector(Reg),
    Scalar(Reg),
    Inline(i32),
    Literal(i32),
    /// A scalar for which the bus has no room.
    Copied(Reg),
}

pub struct Sources([Source; 3]);

impl Sources {
    pub fn within_bus(
        graph: &Graph,
        registers: [Reg; 3],
        subtarget: &Subtarget,
    ) -> Option<Sources> {
        let sources = Sources::with_copies(graph, registers, subtarget);
        (!sources
            .0
            .iter()
            .any(|source| matches!(source, Source::Copied(_))))
        .then_some(sources)
    }

    pub fn with_copies(graph: &Graph, registers: [Reg; 3], subtarget: &Subtarget) -> Sources {
        let width = if subtarget.has(Feature::Gfx10Insts) {
            2
        } else {
            1
        };
        let mut bus = Vec::new();
        Sources(registers.map(|reg| {
            let has_room_for = |literal| {
                let is_another =
                    |source: &Source| matches!(source, Source::Literal(other) if *other != literal);
                subtarget.has(Feature::Vop3Literal) && !bus.iter().any(is_another)
            };
            let source = match graph.constant(reg) {
                _ if graph.is_vector(reg) => return Source::Vector(reg),
                Some(value) if is_inline(value) => return Source::Inline(value),
                Some(value) if has_room_for(value) => Source::Literal(value),
                _ => Source::Scalar(reg),
            };
            if !bus.contains(&source) && bus.len() < width {
                bus.push(source);
            }
            if bus.contains(&source) {
                source
            } else {
                Source::Copied(reg)
            }
        }))
    }

    pub fn registers(&self) -> impl Iterator<Item = Reg> {
        self.0.iter().filter_map(|source| match *source {
            Source::Vector(reg) | Source::Scalar(reg) | Source::Copied(reg) => Some(reg),
            Source::Inline(_) | Source::Literal(_) => None,
        })
    }

    /// Also returns the copies that must come first.
    pub fn into_operands(self, graph: &mut Graph) -> (Vec<Instr>, [Operand; 3]) {
        let mut copies = Vec::new();
        let operands = self.0.map(|source| match source {
            Source::Vector(reg) | Source::Scalar(reg) => graph.read(reg),
            Source::Inline(value) | Source::Literal(value) => Operand::Imm(value.into()),
            Source::Copied(reg) => {
                let copy = graph.new_register();
                let result = RegOperand {
                    class: Some("vgpr_32"),
                    ..RegOperand::new(copy, RegFlags::DEF)
                };
                copies.push(Instr::new("COPY", [Operand::Reg(result), graph.read(reg)]));
                graph.read(copy)
            }
        });
        (copies, operands)
    }
}

/// Small integers; 0.5, 1, 2 and 4 of either sign as floats; and 1/(2 pi).
fn is_inline(value: i32) -> bool {
    matches!(value, -16..=64 | 0x3e22_f983)
        || matches!(
            value & i32::MAX,
            0x3f00_0000 | 0x3f80_0000 | 0x4000_0000 | 0x4080_0000
        )
}
