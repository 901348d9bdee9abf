//! A program's inputs, its outputs, and the memory that its shapes use.

use std::fmt::Write;

use super::Writer;
use super::body::Value;
use super::types::Type;
use crate::generate::random::target::{On, Stage};
use crate::generate::random::writer::LANES;
use crate::gpu::Generation::{Gfx90a, Gfx942};

/// Few enough that the held values do not fit, and enough for any one instruction.
const SCARCE_VGPRS: [usize; 3] = [32, 40, 64];
/// With more, the arguments of a function would not fit in the SGPRs.
const MOST_PARAMETERS: usize = 6;

/// Hands out the cells of one piece of memory, one after the other.
#[derive(Default)]
struct Cells {
    bytes: u32,
}

impl Cells {
    fn take(&mut self, bytes: u32) -> u32 {
        let offset = self.bytes.next_multiple_of(bytes.min(16));
        self.bytes = offset + bytes;
        offset
    }

    /// How far the cells of two lanes lie apart.
    fn stride(&self) -> u32 {
        self.bytes.next_multiple_of(16)
    }
}

#[derive(Default)]
pub struct Frame {
    /// Helpers, LDS variables and declarations.
    pub globals: String,
    inputs: Cells,
    uniform_inputs: Cells,
    outputs: Cells,
    has_buffer: bool,
}

impl Writer<'_> {
    pub(super) fn input(&mut self, ty: Type) -> String {
        if self.rng.percent(self.uniformity) {
            return self.uniform_input(ty);
        }
        if self.target.stage == Stage::Function && self.rng.percent(40) {
            return self.body.new_parameter(ty, false);
        }
        let offset = self.frame.inputs.take(ty.bytes());
        self.load(ty, "ptr addrspace(1)", "%own.in", offset)
    }

    pub(super) fn uniform_input(&mut self, ty: Type) -> String {
        let has_room = self.body.parameters.len() < MOST_PARAMETERS && ty.bits() <= 64;
        if has_room && self.rng.percent(50) {
            return self
                .body
                .new_parameter(ty, self.target.stage != Stage::Kernel);
        }
        let offset = self.frame.uniform_inputs.take(ty.bytes());
        self.load(ty, "ptr addrspace(4)", "%table", offset)
    }

    fn alignment(&mut self, ty: Type) -> u32 {
        let most = if self.rng.percent(6) {
            self.rng.pick(&[1, 2, 4])
        } else {
            16
        };
        ty.bytes().min(most)
    }

    fn load(&mut self, ty: Type, pointer: &str, base: &str, offset: u32) -> String {
        let (stored, alignment) = (ty.in_memory(), self.alignment(ty));
        let at = self
            .body
            .compute(&format!("getelementptr i8, {pointer} {base}, i32 {offset}"));
        let loaded = self
            .body
            .compute(&format!("load {stored}, {pointer} {at}, align {alignment}"));
        if stored == ty {
            return loaded;
        }
        self.body
            .compute(&format!("trunc {stored} {loaded} to {ty}"))
    }

    pub(super) fn store(&mut self, Value { text, ty }: &Value) {
        let (stored, mut text) = (ty.in_memory(), text.clone());
        if stored != *ty {
            let extension = self.rng.pick(&["zext", "sext"]);
            text = self
                .body
                .compute(&format!("{extension} {ty} {text} to {stored}"));
        }
        let (at, alignment) = (self.output_cell(ty.bytes()), self.alignment(*ty));
        self.body.effect(&format!(
            "store {stored} {text}, ptr addrspace(1) {at}, align {alignment}"
        ));
    }

    /// A pointer to bytes that only this lane uses.
    pub(super) fn output_cell(&mut self, bytes: u32) -> String {
        let offset = self.frame.outputs.take(bytes);
        self.body.compute(&format!(
            "getelementptr i8, ptr addrspace(1) %own.out, i32 {offset}"
        ))
    }

    /// A resource for a buffer that nothing writes.
    pub(super) fn buffer(&mut self) -> String {
        self.frame.has_buffer = true;
        "%buffer".to_owned()
    }

    /// An array of four values on the stack.
    pub(super) fn stack_array(&mut self, ty: Type) -> String {
        let name = self.body.fresh("%stack");
        let _ = writeln!(
            self.body.opening,
            "{name} = alloca [4 x {ty}], addrspace(5)"
        );
        name
    }

    /// An array in LDS with one value for each work-item.
    pub(super) fn tile(&mut self, ty: Type) -> String {
        let name = self.body.fresh("@tile");
        let _ = writeln!(
            self.frame.globals,
            "{name} = internal addrspace(3) global [{LANES} x {ty}] poison, align 16"
        );
        name
    }

    /// Loads the values that press on the registers. Volatile loads stay at the start.
    pub(super) fn hold_values(&mut self) -> Vec<Value> {
        let mut held = Vec::new();
        for _ in 0..self.style.held {
            let ty = self
                .rng
                .pick(&["<4 x i32>", "<4 x i32>", "<3 x i32>", "i64"]);
            let ty = Type::named(ty).expect("a type");
            let (pointer, base, cells) = if self.rng.percent(25) {
                ("ptr addrspace(4)", "%table", &mut self.frame.uniform_inputs)
            } else {
                ("ptr addrspace(1)", "%own.in", &mut self.frame.inputs)
            };
            let offset = cells.take(ty.bytes());
            let at = self
                .body
                .compute(&format!("getelementptr i8, {pointer} {base}, i32 {offset}"));
            let text = self
                .body
                .compute(&format!("load volatile {ty}, {pointer} {at}"));
            held.push(Value { text, ty });
        }
        self.body.in_scope.extend(held.iter().cloned());
        held
    }

    fn attributes(&mut self) -> String {
        let mut attributes = "convergent".to_owned();
        let mut add = |key: &str, value: &str| attributes += &format!(" \"{key}\"=\"{value}\"");
        for (key, value) in &self.target.attributes {
            add(key, value);
        }
        if self.style.held > 0 {
            add("amdgpu-num-vgpr", &self.rng.pick(&SCARCE_VGPRS).to_string());
        }
        if self.target.is(On::between(Gfx90a, Gfx942)) && self.rng.percent(50) {
            add("amdgpu-agpr-alloc", "0");
        }
        attributes
    }

    pub(super) fn finish(mut self) -> String {
        let is_kernel = self.target.stage == Stage::Kernel;
        let head = if is_kernel {
            self.body.effect("ret void");
            "define amdgpu_kernel void @program".to_owned()
        } else {
            let Value { text, ty } = self.result();
            self.body.effect(&format!("ret {ty} {text}"));
            format!("define {ty} @program")
        };
        let place = if is_kernel { "" } else { "inreg" };
        let mut parameters = vec![
            format!("ptr addrspace(1) {place} noalias align 16 %in"),
            format!("ptr addrspace(1) {place} noalias align 16 %out"),
            format!("ptr addrspace(4) {place} noalias align 16 %table"),
        ];
        if self.frame.has_buffer {
            parameters.push(format!("ptr addrspace(8) {place} %buffer"));
        }
        let opening = &mut self.body.opening;
        *opening += "%lane = call i32 @llvm.amdgcn.workitem.id.x()\n";
        for (name, cells) in [("in", &self.frame.inputs), ("out", &self.frame.outputs)] {
            let _ = writeln!(
                opening,
                "%own.{name} = getelementptr [{} x i8], ptr addrspace(1) %{name}, i32 %lane",
                cells.stride()
            );
        }
        let attributes = self.attributes();
        self.frame.globals + &self.body.finish(&head, &parameters, &attributes)
    }
}
