//! Trees of integer operations that may fuse, and floating-point work for the other pipelines.

use anyhow::Result;
use inkwell::values::{InstructionOpcode, IntValue};

use super::Writer;
use crate::generate::random::types::Type;

/// Inline constants, those just beyond them, and literals.
const CONSTANTS: [i64; 10] = [1, 3, 64, 65, -1, -16, -17, 0xff, 0x1234_5678, -0x8000_0000];

impl<'c> Writer<'_, 'c> {
    pub fn integer_tree(&mut self) -> Result<()> {
        let (depth, is_uniform) = (self.rng.within(1..=3), self.rng.percent(15));
        let tree = self.tree(depth, is_uniform)?;
        if is_uniform {
            self.keep_uniform(tree);
            return Ok(());
        }
        self.keep(tree)
    }

    fn tree(&mut self, depth: usize, is_uniform: bool) -> Result<IntValue<'c>> {
        use InstructionOpcode::{Add, And, LShr, Mul, Or, Shl, Sub, Xor};
        if depth == 0 {
            let is_divergent = !is_uniform && self.rng.percent(75);
            return Ok(self.either(is_divergent));
        }
        let operation = self.rng.weighted(&[
            (5, Add),
            (3, Or),
            (3, Xor),
            (2, And),
            (3, Shl),
            (1, LShr),
            (1, Sub),
            (1, Mul),
        ]);
        let left = self.tree(depth - 1, is_uniform)?;
        let right = match (matches!(operation, Shl | LShr), self.rng.percent(30)) {
            (true, true) => self.masked(!is_uniform, 31)?,
            (true, false) => self.ir.i32(self.rng.within(1..=31) as i64),
            (false, true) => self.ir.i32(self.rng.pick(&CONSTANTS)),
            (false, false) => {
                let depth = self.rng.below(depth);
                self.tree(depth, is_uniform)?
            }
        };
        let result = if self.rng.percent(50) && !matches!(operation, Shl | LShr) {
            self.code.build_binop(operation, right, left, "")?
        } else {
            self.code.build_binop(operation, left, right, "")?
        };
        // A second use of an inner node must stop a fusion.
        if !is_uniform && self.rng.percent(8) {
            self.keep(result)?;
        }
        Ok(result.into_int_value())
    }

    pub fn float(&mut self) -> Result<()> {
        use InstructionOpcode::{FAdd, FMul};
        let ty = self.rng.weighted(&[
            (5, Type::F32),
            (2, Type::F16),
            (1, Type::Halves(2)),
            (2, Type::F64),
        ]);
        let (left, right) = (
            self.value(ty.of(self.context))?,
            self.value(ty.of(self.context))?,
        );
        let result = self
            .code
            .build_binop(self.rng.pick(&[FAdd, FMul]), left, right, "")?;
        self.keep(result)
    }
}
