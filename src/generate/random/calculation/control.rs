//! Values that come from branches, loops and calls.

use super::body::{Body, Value};
use super::types::Type;
use super::{Writer, constants};

impl Writer<'_> {
    pub(super) fn control(&mut self, ty: Type, depth: usize) -> String {
        match self.rng.below(10) {
            0..5 => self.branch(ty, depth),
            5..8 => self.repeat(ty, depth),
            _ if self.is_in_callee => self.branch(ty, depth),
            _ => self.call(ty, depth),
        }
    }

    /// Writes code that only some lanes may reach. What it makes is out of scope afterwards.
    fn nested<T>(&mut self, is_divergent: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let in_scope = self.body.in_scope.len();
        self.body.divergence += usize::from(is_divergent);
        let made = write(self);
        self.body.divergence -= usize::from(is_divergent);
        self.body.in_scope.truncate(in_scope);
        made
    }

    /// A flag for a branch, and whether it may differ between lanes.
    fn condition(&mut self) -> (String, bool) {
        if !self.is_in_callee && self.rng.percent(self.uniformity.max(30)) {
            let ty = self.rng.pick(&["i32", "i32", "i64", "i16"]);
            let ty = Type::named(ty).expect("a type");
            let (left, right) = (self.uniform_input(ty), self.uniform_input(ty));
            let predicate = self.rng.pick(&["slt", "ult", "sge", "ne"]);
            let text = self
                .body
                .compute(&format!("icmp {predicate} {ty} {left}, {right}"));
            self.body.in_scope.push(Value {
                text: text.clone(),
                ty: Type::FLAG,
            });
            return (text, false);
        }
        (self.defined_value(Type::FLAG, 1), true)
    }

    fn branch(&mut self, ty: Type, depth: usize) -> String {
        let (condition, is_divergent) = self.condition();
        let [first, second, join] = ["then", "else", "join"].map(|stem| self.body.fresh(stem));
        self.body.effect(&format!(
            "br i1 {condition}, label %{first}, label %{second}"
        ));
        let [first, second] = [first, second].map(|arm| {
            self.body.enter(&arm);
            let text = if self.rng.percent(30) {
                constants::any(ty, &mut self.rng)
            } else {
                self.nested(is_divergent, |writer| writer.value(ty, depth))
            };
            self.body.effect(&format!("br label %{join}"));
            format!("[ {text}, %{} ]", self.body.block)
        });
        self.body.enter(&join);
        self.body.compute(&format!("phi {ty} {first}, {second}"))
    }

    /// A loop of up to four trips that carries one value, and may have a second way out.
    fn repeat(&mut self, ty: Type, depth: usize) -> String {
        let start = self.value(ty, depth.saturating_sub(1));
        let is_divergent = self.is_in_callee || !self.rng.percent(self.uniformity.max(30));
        let count = if is_divergent {
            self.defined_value(Type::WORD, 0)
        } else {
            self.uniform_input(Type::WORD)
        };
        let last = self.body.compute(&format!("and i32 {count}, 3"));
        let [head, latch, after] = ["loop", "latch", "after"].map(|stem| self.body.fresh(stem));
        let [next_trip, next_value] = [(); 2].map(|()| self.body.fresh("%next") + ".");
        let before = self.body.block.clone();
        self.body.effect(&format!("br label %{head}"));
        self.body.enter(&head);
        let mut phi = |ty: Type, first: &str, next: &str| {
            let edges = format!("[ {first}, %{before} ], [ {next}, %{latch} ]");
            let text = self.body.compute(&format!("phi {ty} {edges}"));
            Value { text, ty }
        };
        let (trip, carried) = (
            phi(Type::WORD, "0", &next_trip),
            phi(ty, &start, &next_value),
        );

        let may_leave = self.rng.percent(30);
        let mut exits = Vec::new();
        let value = self.nested(is_divergent || may_leave, |writer| {
            writer.body.in_scope.extend([trip.clone(), carried.clone()]);
            let step = writer.value(ty, depth);
            let operation = if ty.is_integer() { "add" } else { "fsub" };
            let value = writer
                .body
                .compute(&format!("{operation} {ty} {step}, {}", carried.text));
            if may_leave {
                let (condition, _) = writer.condition();
                exits.push(format!("[ {step}, %{} ]", writer.body.block));
                writer.body.effect(&format!(
                    "br i1 {condition}, label %{after}, label %{latch}"
                ));
            } else {
                writer.body.effect(&format!("br label %{latch}"));
            }
            value
        });
        self.body.enter(&latch);
        let counted = self.body.compute(&format!("add i32 {}, 1", trip.text));
        let goes_on = self
            .body
            .compute(&format!("icmp ult i32 {}, {last}", trip.text));
        self.body
            .effect(&format!("br i1 {goes_on}, label %{head}, label %{after}"));
        self.body.patch(&next_trip, &counted);
        self.body.patch(&next_value, &value);
        exits.push(format!("[ {value}, %{latch} ]"));
        self.body.enter(&after);
        self.body.compute(&format!("phi {ty} {}", exits.join(", ")))
    }

    /// The leaves of the callee's tree become its parameters.
    fn call(&mut self, ty: Type, depth: usize) -> String {
        let name = self.body.fresh("@callee");
        let caller = std::mem::replace(&mut self.body, Body::new());
        self.is_in_callee = true;
        let result = self.value(ty, depth + 1);
        self.is_in_callee = false;
        let mut callee = std::mem::replace(&mut self.body, caller);
        callee.effect(&format!("ret {ty} {result}"));
        let convention = self.rng.pick(&["", "fastcc"]);
        let head = format!("define internal {convention} {ty} {name}");
        self.frame.globals += &callee.finish(&head, &[], "noinline convergent");

        let mut arguments = Vec::new();
        for (parameter, _) in &callee.parameters {
            let argument = self.defined_value(parameter.ty, 0);
            arguments.push(format!("{} {argument}", parameter.ty));
        }
        let arguments = arguments.join(", ");
        self.body
            .compute(&format!("call {convention} {ty} {name}({arguments})"))
    }

    pub(super) fn store_sometimes(&mut self, value: &Value) {
        let (condition, _) = self.condition();
        let [arm, join] = ["then", "join"].map(|stem| self.body.fresh(stem));
        let (taken, other) = self.rng.pick(&[(&arm, &join), (&join, &arm)]);
        self.body.effect(&format!(
            "br i1 {condition}, label %{taken}, label %{other}"
        ));
        self.body.enter(&arm);
        self.store(value);
        self.body.effect(&format!("br label %{join}"));
        self.body.enter(&join);
    }
}
