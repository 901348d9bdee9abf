//! The text of one function, as it grows.

use super::types::Type;

#[derive(Clone)]
pub struct Value {
    /// A register or a constant.
    pub text: String,
    pub ty: Type,
}

pub struct Body {
    pub parameters: Vec<(Value, bool)>,
    /// What must stand at the start of the entry block.
    pub opening: String,
    lines: String,
    pub block: String,
    /// The values that may be used again here.
    pub in_scope: Vec<Value>,
    /// How many branches and loops that may be divergent enclose this place.
    pub divergence: usize,
    names: usize,
}

impl Body {
    pub fn new() -> Body {
        Body {
            parameters: Vec::new(),
            opening: String::new(),
            lines: String::new(),
            block: "entry".to_owned(),
            in_scope: Vec::new(),
            divergence: 0,
            names: 0,
        }
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Adds an instruction with no result.
    pub fn effect(&mut self, instruction: &str) {
        self.lines.extend([instruction, "\n"]);
    }

    /// Adds an instruction, and gives the name of its result.
    pub fn compute(&mut self, instruction: &str) -> String {
        let name = self.fresh("%v");
        self.effect(&format!("{name} = {instruction}"));
        name
    }

    pub fn enter(&mut self, block: &str) {
        self.effect(&format!("{block}:"));
        block.clone_into(&mut self.block);
    }

    /// Fills in a value that was not known yet when `marker` was written in its place.
    pub fn patch(&mut self, marker: &str, text: &str) {
        self.lines = self.lines.replace(marker, text);
    }

    pub fn new_parameter(&mut self, ty: Type, is_in_sgprs: bool) -> String {
        let text = self.fresh("%p");
        let value = Value {
            text: text.clone(),
            ty,
        };
        self.parameters.push((value, is_in_sgprs));
        text
    }

    /// `head` is all from `define` to the name, and `fixed` are the first parameters.
    pub fn finish(&self, head: &str, fixed: &[String], attributes: &str) -> String {
        let own = self.parameters.iter().map(|(value, is_in_sgprs)| {
            let place = if *is_in_sgprs { "inreg " } else { "" };
            format!("{} {place}{}", value.ty, value.text)
        });
        let parameters: Vec<_> = fixed.iter().cloned().chain(own).collect();
        format!(
            "{head}({}) {attributes} {{\nentry:\n{}{}}}\n",
            parameters.join(", "),
            self.opening,
            self.lines
        )
    }
}
