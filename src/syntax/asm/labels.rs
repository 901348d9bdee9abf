//! Gives disassembled code the labels that its author saw.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::Symbols;
use super::operand::parse_operands;
use super::{Body, ENTRY_LABEL, Function, Statement, Target, Targets};

impl Function<'_> {
    /// Puts a label at each address that the code jumps to or works out, and makes each branch name
    /// its label. `symbols` has the names that an object kept, in the order of their addresses.
    pub fn add_labels(&mut self, symbols: &[(u64, String)]) {
        let statements = &self.statements;
        let targets = Targets::new(statements);
        let mut branches = FxHashMap::default();
        for (index, statement) in statements.iter().enumerate() {
            if statement.is_direct()
                && let Some(target @ Target::Address(_)) = targets.of(index)
                && let Some(place) = targets.position(target, index)
                && !(place == 0 && statement.is_call())
            {
                branches.insert(index, place);
            }
        }
        let computed = targets.computed().filter_map(|target| match target {
            Target::Address(_) => targets.position(target, 0),
            Target::Label(_) => None,
        });

        // For each place: its label, and before which statement that is yet to be put.
        let mut labels = FxHashMap::<usize, String>::default();
        let (mut missing, mut taken) = (FxHashMap::default(), FxHashSet::default());
        let mut places: Vec<_> = branches.values().copied().chain(computed).collect();
        places.sort_unstable();
        places.dedup();
        for place in places {
            let Some(first) =
                (place..statements.len()).find(|at| statements[*at].address.is_some())
            else {
                continue;
            };
            let name = match statements[place..first].iter().rfind(|it| has_own_name(it)) {
                Some(label) => label.text.to_string(),
                None => {
                    let address = statements[first].address.unwrap_or_default();
                    let kept = symbols.binary_search_by_key(&address, |(at, _)| *at).ok();
                    let name = match kept.map(|index| &symbols[index].1) {
                        Some(name) if taken.insert(name) => name.clone(),
                        _ => format!(".L{address:x}"),
                    };
                    missing.insert(first, name.clone());
                    name
                }
            };
            labels.insert(place, name);
        }

        let mut labelled = Vec::with_capacity(self.statements.len() + missing.len());
        for (index, mut statement) in self.statements.drain(..).enumerate() {
            if let Some(name) = missing.remove(&index) {
                labelled.push(Statement::label(name.into(), statement.line));
            }
            if let Some(label) = branches.get(&index).and_then(|place| labels.get(place)) {
                statement.jump_to(label);
            }
            labelled.push(statement);
        }
        self.statements = labelled;
    }
}

/// A numeric label may repeat, and so does the one that starts each disassembled symbol.
fn has_own_name(statement: &Statement) -> bool {
    let name = &statement.text;
    matches!(statement.body, Body::Label)
        && name != ENTRY_LABEL
        && !name.starts_with(|c: char| c.is_ascii_digit())
}

impl Statement<'_> {
    /// Replaces the last operand, unless the label would not be read as one.
    fn jump_to(&mut self, label: &str) {
        let Some(last) = self.operands().last() else {
            return;
        };
        let text = format!("{}{label}", &self.text[..last.start as usize]);
        if let Ok(operands) = parse_operands(&text, &Symbols::default())
            && operands.len() == self.operands().len()
            && operands[operands.len() - 1].value == super::Value::Symbolic
        {
            (self.text, self.body) = (text.into(), Body::Instruction(operands));
        }
    }
}
